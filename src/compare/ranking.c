#include "compare/ranking.h"

#include <math.h>

const char *verdict_name(enum rank_verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_BEST] = "best",
        [VERDICT_SAME] = "the same",
        [VERDICT_NOISE] = "within noise",
        [VERDICT_WORSE] = "worse",
        [VERDICT_BEHIND] = "behind",
        [VERDICT_NO_VALUE] = "no value",
        [VERDICT_FEWER] = "finishes fewer jobs",
        [VERDICT_BASELINE] = "baseline",
        [VERDICT_BETTER] = "better",
        [VERDICT_AHEAD] = "ahead",
        [VERDICT_MORE] = "finishes more jobs",
    };

    return names[verdict];
}

/* The mean wait that replay prints is that in the window, which has its own name only where it
 * differs from the mean over all jobs. */
static enum measure_id fitting_measure(const struct cells *cells)
{
    bool deadlines = true;
    bool windowed = false;

    for (guint i = 0; i < cells->count; i++) {
        const double *figures = cells->items[i].figures;

        deadlines = deadlines && !isnan(figures[MEASURE_DEADLINES]);
        windowed = windowed || fabs(figures[MEASURE_WINDOW_WAIT] - figures[MEASURE_MEAN_WAIT]) > 0;
    }
    return deadlines ? MEASURE_DEADLINES : windowed ? MEASURE_WINDOW_WAIT : MEASURE_MEAN_WAIT;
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

/* Whole totals, for equal means may have rounded differently. */
static int compare_counts(const struct ranking *ranking, enum measure_id id,
                          const struct variant_standing *a, const struct variant_standing *b)
{
    double more = 0;

    for (int32_t seed = 0; seed < ranking->seeds; seed++)
        more += a->cells[seed].figures[id] - b->cells[seed].figures[id];
    return (more > 0) - (more < 0);
}

/* The count of unfinished jobs that sets the two apart, if either does. */
static enum measure_id telling_count(const struct ranking *ranking,
                                     const struct variant_standing *a,
                                     const struct variant_standing *b)
{
    return compare_counts(ranking, MEASURE_UNRUN, a, b) ? MEASURE_UNRUN : MEASURE_CUT_SHORT;
}

/* Leaving jobs undone shortens waits and saves transfers, so it comes before any measure. */
static int compare_merit(const struct ranking *ranking, const struct variant_standing *a,
                         const struct variant_standing *b)
{
    const int order = compare_counts(ranking, telling_count(ranking, a, b), a, b);

    return order ? order : compare_on(ranking->measure, a, b);
}

static int compare_standings(const void *a, const void *b, void *ranking)
{
    const struct variant_standing *x = a;
    const struct variant_standing *y = b;

    if (x->variant->case_number != y->variant->case_number)
        return x->variant->case_number - y->variant->case_number;

    const int order = compare_merit(ranking, x, y);

    return order ? order : compare_on(MEASURE_MEAN_WAIT, x, y);
}

/* Room for a value from each seed, and the t of the intervals to make of them. */
struct estimator {
    double *values;
    double t;
};

static void estimate_figures(const struct ranking *ranking, struct variant_standing *standing,
                             struct estimator estimator)
{
    for (enum measure_id id = 0; id < MEASURE_COUNT; id++) {
        for (int32_t seed = 0; seed < ranking->seeds; seed++)
            estimator.values[seed] = standing->cells[seed].figures[id];
        standing->figures[id] = estimate_mean(estimator.values, ranking->seeds, estimator.t);
    }
}

static struct estimate estimate_gap(const struct ranking *ranking, enum measure_id id,
                                    const struct variant_standing *standing,
                                    const struct variant_standing *reference,
                                    struct estimator estimator)
{
    for (int32_t seed = 0; seed < ranking->seeds; seed++)
        estimator.values[seed] = cost_of(id, standing->cells[seed].figures[id]) -
                                 cost_of(id, reference->cells[seed].figures[id]);

    struct estimate gap = estimate_mean(estimator.values, ranking->seeds, estimator.t);

    /* Rounding may leave a tie just off zero. */
    if (!isnan(gap.mean) && compare_on(id, standing, reference) == 0)
        gap.mean = 0;
    return gap;
}

static enum rank_verdict judge_gap(struct estimate gap)
{
    if (isnan(gap.mean))
        return VERDICT_NO_VALUE;
    if (gap.mean == 0 && !(gap.margin > 0))
        return VERDICT_SAME;
    if (isnan(gap.margin))
        return gap.mean > 0 ? VERDICT_BEHIND : VERDICT_AHEAD;
    if (fabs(gap.mean) <= gap.margin)
        return VERDICT_NOISE;
    return gap.mean > 0 ? VERDICT_WORSE : VERDICT_BETTER;
}

/* unfinished is the gap in jobs that were left undone. It overrules a verdict that points the other
 * way, and one that points nowhere unless it is noise itself. */
static enum rank_verdict judge(struct estimate gap, struct estimate unfinished)
{
    const enum rank_verdict verdict = judge_gap(gap);
    const bool points = verdict != VERDICT_SAME && verdict != VERDICT_NOISE;

    if (unfinished.mean == 0 || verdict == VERDICT_NO_VALUE ||
        (points && (gap.mean > 0) == (unfinished.mean > 0)))
        return verdict;
    if (!points && judge_gap(unfinished) == VERDICT_NOISE)
        return VERDICT_NOISE;
    return unfinished.mean > 0 ? VERDICT_FEWER : VERDICT_MORE;
}

static void rank_case(const struct ranking *ranking, const struct ranked_case *ranked,
                      struct estimator estimator)
{
    const struct variant_standing *reference = ranked->reference;

    for (int32_t i = 0; i < ranked->count; i++) {
        struct variant_standing *standing = &ranked->standings[i];
        const enum measure_id count = telling_count(ranking, standing, reference);
        struct estimate unfinished = { 0 };

        if (compare_counts(ranking, count, standing, reference) != 0)
            unfinished = estimate_gap(ranking, count, standing, reference, estimator);
        standing->rank = i > 0 && compare_merit(ranking, standing - 1, standing) == 0
                             ? standing[-1].rank
                             : i + 1;
        standing->gap = estimate_gap(ranking, ranking->measure, standing, reference, estimator);
        standing->verdict = judge(standing->gap, unfinished);
        if (standing == reference && standing->verdict == VERDICT_SAME)
            standing->verdict = standing->variant->is_baseline ? VERDICT_BASELINE : VERDICT_BEST;
    }
}

/* The first is picked by the results, so any pair might have been the one that is judged. */
static void find_cases(struct ranking *ranking)
{
    for (int32_t i = 0; i < ranking->count; i++) {
        struct variant_standing *standing = &ranking->standings[i];

        if (i == 0 || standing->variant->case_number != standing[-1].variant->case_number)
            LIST_APPEND(ranking->cases, ((struct ranked_case){ standing, 0, standing }));

        struct ranked_case *ranked = &ranking->cases.items[ranking->cases.count - 1];

        if (standing->variant->is_baseline)
            ranked->reference = standing;
        ranking->comparisons +=
            ranking->cells->variants->has_baseline ? ranked->count > 0 : ranked->count;
        ranked->count++;
    }
}

struct ranking *ranking_create(const struct cells *cells, enum measure_id measure)
{
    const struct variants *variants = cells->variants;
    struct ranking *ranking = g_new(struct ranking, 1);
    g_autofree double *values = g_new(double, variants->seeds->len);
    const int32_t degrees = (int32_t)variants->seeds->len - 1;
    struct estimator estimator = { values, student_t95(degrees, 1) };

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
        estimate_figures(ranking, standing, estimator);
        ranking->seeds_matter |= standing->figures[ranking->measure].margin > 0;
    }
    /* This sort is stable, so full ties stay in the order given. */
    g_qsort_with_data(ranking->standings, ranking->count, sizeof(struct variant_standing),
                      compare_standings, ranking);
    find_cases(ranking);
    estimator.t = student_t95(degrees, MAX(ranking->comparisons, 1));
    for (int32_t i = 0; i < ranking->cases.count; i++)
        rank_case(ranking, &ranking->cases.items[i], estimator);
    return ranking;
}

void ranking_destroy(struct ranking *ranking)
{
    if (!ranking)
        return;
    LIST_FREE(ranking->cases);
    g_free(ranking->standings);
    g_free(ranking);
}

static bool is_worth_showing(const struct ranking *ranking, const struct estimate *figures,
                             enum measure_id id)
{
    switch (id) {
    case MEASURE_MEAN_WAIT:
        return ranking->measure != MEASURE_WINDOW_WAIT && figures[id].mean > 0;
    case MEASURE_WINDOW_WAIT:
        return fabs(figures[id].mean - figures[MEASURE_MEAN_WAIT].mean) >= 1;
    case MEASURE_UNRUN:
        return figures[id].mean - figures[MEASURE_REJECTED].mean - figures[MEASURE_LOST].mean >
               1e-6;
    case MEASURE_CUT_SHORT:
        return figures[id].mean != ranking->standings->figures[id].mean;
    case MEASURE_DEADLINES:
    case MEASURE_UTILIZATION:
    case MEASURE_WAN_BYTES:
    case MEASURE_REJECTED:
    case MEASURE_LOST:
    case MEASURE_ENERGY:
        return figures[id].mean > 0;
    default:
        return false;
    }
}

bool ranking_shows(const struct ranking *ranking, enum measure_id id)
{
    for (int32_t i = 0; i < ranking->count && id != ranking->measure; i++)
        if (is_worth_showing(ranking, ranking->standings[i].figures, id))
            return true;
    return false;
}
