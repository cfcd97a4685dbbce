#include "compare/ranking.h"

#include <math.h>

const char *verdict_name(enum rank_verdict verdict)
{
    static const char *const names[] = { "best",  "the same", "within noise",
                                         "worse", "behind",   "no value" };

    return names[verdict];
}

static enum measure_id fitting_measure(const struct cells *cells)
{
    for (guint i = 0; i < cells->count; i++)
        if (isnan(cells->items[i].figures[MEASURE_DEADLINES]))
            return MEASURE_MEAN_WAIT;
    return MEASURE_DEADLINES;
}

/* Less is better. */
static double cost_of(enum measure_id id, double value)
{
    return measures[id].more_is_better ? -value : value;
}

static int compare_on(enum measure_id id, const struct variant_standing *a,
                      const struct variant_standing *b)
{
    const double x = cost_of(id, a->figures[id].mean);
    const double y = cost_of(id, b->figures[id].mean);

    return isnan(x) || isnan(y) ? (isnan(x) != 0) - (isnan(y) != 0) : (x > y) - (x < y);
}

static int compare_standings(const void *a, const void *b, void *context)
{
    const int order = compare_on(((const struct ranking *)context)->measure, a, b);

    return order ? order : compare_on(MEASURE_MEAN_WAIT, a, b);
}

/* values is room for one from each seed. */
static void estimate_figures(const struct ranking *ranking, struct variant_standing *standing,
                             double *values, double t)
{
    for (enum measure_id id = 0; id < MEASURE_COUNT; id++) {
        for (int32_t seed = 0; seed < ranking->seeds; seed++)
            values[seed] = standing->cells[seed].figures[id];
        standing->figures[id] = estimate_mean(values, ranking->seeds, t);
    }
}

static enum rank_verdict judge(struct estimate gap)
{
    if (isnan(gap.mean))
        return VERDICT_NO_VALUE;
    if (gap.mean == 0 && !(gap.margin > 0))
        return VERDICT_SAME;
    if (isnan(gap.margin))
        return VERDICT_BEHIND;
    return gap.mean > gap.margin ? VERDICT_WORSE : VERDICT_NOISE;
}

static void measure_gap(const struct ranking *ranking, struct variant_standing *standing,
                        double *values, double t)
{
    const enum measure_id id = ranking->measure;
    const struct variant_standing *first = ranking->standings;

    for (int32_t seed = 0; seed < ranking->seeds; seed++)
        values[seed] = cost_of(id, standing->cells[seed].figures[id]) -
                       cost_of(id, first->cells[seed].figures[id]);
    standing->gap = estimate_mean(values, ranking->seeds, t);
    /* Rounding may leave a tie just below zero. */
    if (standing->gap.mean < 0)
        standing->gap.mean = 0;
    standing->verdict = judge(standing->gap);
    if (standing == first && standing->verdict == VERDICT_SAME)
        standing->verdict = VERDICT_BEST;
}

struct ranking *ranking_create(const struct cells *cells, enum measure_id measure)
{
    const struct variants *variants = cells->variants;
    struct ranking *ranking = g_new(struct ranking, 1);
    g_autofree double *values = g_new(double, variants->seeds->len);
    const double t = student_t95((int32_t)variants->seeds->len - 1);

    *ranking =
        (struct ranking){ .cells = cells,
                          .measure = measure == MEASURE_COUNT ? fitting_measure(cells) : measure,
                          .standings = g_new0(struct variant_standing, variants->allowed->len),
                          .count = (int32_t)variants->allowed->len,
                          .seeds = (int32_t)variants->seeds->len };
    for (int32_t i = 0; i < ranking->count; i++) {
        struct variant_standing *standing = &ranking->standings[i];

        standing->variant = variants->allowed->pdata[i];
        standing->cells = &cells->items[(ptrdiff_t)i * ranking->seeds];
        estimate_figures(ranking, standing, values, t);
        ranking->seeds_matter |= standing->figures[ranking->measure].margin > 0;
    }
    /* This sort is stable, so full ties stay in the order given. */
    g_qsort_with_data(ranking->standings, ranking->count, sizeof(struct variant_standing),
                      compare_standings, ranking);
    for (int32_t i = 0; i < ranking->count; i++) {
        struct variant_standing *standing = &ranking->standings[i];

        standing->rank = i > 0 && compare_on(ranking->measure, standing - 1, standing) == 0
                             ? standing[-1].rank
                             : i + 1;
        measure_gap(ranking, standing, values, t);
    }
    return ranking;
}

void ranking_destroy(struct ranking *ranking)
{
    if (!ranking)
        return;
    g_free(ranking->standings);
    g_free(ranking);
}

bool ranking_shows(const struct ranking *ranking, enum measure_id id)
{
    if (id == ranking->measure || id == MEASURE_P90_WAIT || id == MEASURE_SLOWDOWN ||
        id == MEASURE_MAKESPAN || id == MEASURE_WAIT_ERROR || id == MEASURE_TURNAROUND ||
        id == MEASURE_NETWORK_USAGE || id >= MEASURE_HIT_RATIO)
        return false;
    for (int32_t i = 0; i < ranking->count; i++) {
        const struct estimate *figures = ranking->standings[i].figures;

        if (id == MEASURE_WINDOW_WAIT
                ? fabs(figures[id].mean - figures[MEASURE_MEAN_WAIT].mean) >= 1
                : figures[id].mean > 0)
            return true;
    }
    return false;
}
