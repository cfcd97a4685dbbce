#include "compare/findings.h"

#include "text/wording.h"

#include <math.h>

#define MAX_NAMED 4

/* Options that change the jobs themselves, so that their values are cases and not choices. */
static const char *const workload_axes[] = { "load", "slack", "from", "to", NULL };

#define SAY(findings, ...) g_ptr_array_add(findings, g_strdup_printf(__VA_ARGS__))

static struct unit_text figure_of(const struct variant_standing *standing, enum measure_id id)
{
    return measure_describe(id, standing->figures[id].mean);
}

/* Names the variants that have the verdict, and returns their number. */
static int32_t name_those(const struct ranking *ranking, enum rank_verdict verdict, GString *names)
{
    int32_t count = 0;

    for (int32_t i = 0; i < ranking->count; i++)
        if (ranking->standings[i].verdict == verdict && count++ < MAX_NAMED)
            g_string_append_printf(names, "%s%s", count > 1 ? "; " : "",
                                   ranking->standings[i].variant->label);
    if (count > MAX_NAMED)
        g_string_append_printf(names, "; and %d more", count - MAX_NAMED);
    return count;
}

static void say_lead(const struct ranking *ranking, GPtrArray *findings)
{
    const enum measure_id id = ranking->measure;

    for (int32_t i = 1; i < ranking->count; i++) {
        const struct variant_standing *next = &ranking->standings[i];

        if (next->verdict != VERDICT_WORSE && next->verdict != VERDICT_BEHIND)
            continue;
        if (next->gap.margin > 0)
            SAY(findings, "It beats %s (%s) by %s +/- %s, which is more than noise.",
                next->variant->label, figure_of(next, id).text,
                measure_describe_gap(id, next->gap.mean).text,
                measure_describe_gap(id, next->gap.margin).text);
        else
            SAY(findings, "It is ahead of %s (%s) by %s.", next->variant->label,
                figure_of(next, id).text, measure_describe_gap(id, next->gap.mean).text);
        return;
    }
}

static void say_winner(const struct ranking *ranking, GPtrArray *findings)
{
    const struct variant_standing *first = ranking->standings;
    const char *title = measures[ranking->measure].title;
    const struct unit_text figure = figure_of(first, ranking->measure);
    g_autoptr(GString) equal = g_string_new(NULL);
    g_autoptr(GString) close = g_string_new(NULL);
    const int32_t equals = name_those(ranking, VERDICT_SAME, equal);
    const int32_t rivals = name_those(ranking, VERDICT_NOISE, close);

    if (first->verdict == VERDICT_NO_VALUE)
        SAY(findings, "There is no figure for %s, so nothing is ranked; choose another --rank-by.",
            title);
    else if (ranking->count == 1)
        SAY(findings, "There is one combination, and so nothing to rank: %s %s.", title,
            figure.text);
    else if (equals == ranking->count - 1)
        SAY(findings, "No winner: all %d combinations give the same %s, %s.", ranking->count,
            ranking->measure == MEASURE_DEADLINES ? "share of deadlines met" : title, figure.text);
    else if (rivals > 0)
        SAY(findings,
            "No clear winner on %s: %s leads with %s, but the difference is within noise for %s.",
            title, first->variant->label, figure.text, close->str);
    else
        SAY(findings, "%s on %s: %s, with %s.", equals ? "Joint best" : "Best", title,
            first->variant->label, figure.text);
    if (equals > 0 && equals < ranking->count - 1)
        SAY(findings, "Exactly as good: %s.", equal->str);
    if (equals > 0 && first[1].verdict == VERDICT_SAME &&
        first->figures[MEASURE_MEAN_WAIT].mean < first[1].figures[MEASURE_MEAN_WAIT].mean)
        SAY(findings, "Of those that tie, %s has the shortest mean wait, %s.",
            first->variant->label, figure_of(first, MEASURE_MEAN_WAIT).text);
    say_lead(ranking, findings);
}

/* A variant can shorten its waits, or move less data, by leaving jobs unrun. */
static void say_unrun(const struct ranking *ranking, enum measure_id id, const char *verb,
                      GPtrArray *findings)
{
    const struct variant_standing *first = ranking->standings;
    const struct variant_standing *fewest = first;

    for (int32_t i = 1; i < ranking->count; i++)
        if (first[i].figures[id].mean < fewest->figures[id].mean)
            fewest = &first[i];
    if (fewest != first && ranking->measure != MEASURE_DEADLINES)
        SAY(findings,
            FINDING_CAUTION "%s %s more jobs than %s (%s against %s), and only the jobs that ran "
                            "count in its %s.",
            first->variant->label, verb, fewest->variant->label, figure_of(first, id).text,
            figure_of(fewest, id).text, measures[ranking->measure].title);
}

/* A ranking of simulated waits is only as good as the simulation's likeness to the site. */
static void say_trust(const struct ranking *ranking, GPtrArray *findings)
{
    double least = NAN;

    for (int32_t i = 0; i < ranking->count; i++) {
        const json_t *notes = ranking->standings[i].cells->notes;

        if (!json_object_get(notes, "arrivals") && !json_object_get(notes, "deadlines") &&
            !json_object_get(notes, "inputs"))
            least = fmin(least, ranking->standings[i].figures[MEASURE_WAIT_ERROR].mean);
    }
    if (least >= POOR_WAIT_ERROR)
        SAY(findings,
            FINDING_CAUTION
            "no combination reproduces the recorded waits. The least wait error is %s, "
            "where predicting no wait scores 1, so the site has rules that are not simulated.",
            decimal("%.2f", least).text);
}

static void say_cases(const struct ranking *ranking, guint index, GPtrArray *findings)
{
    const struct axis *axis = variants_axis(ranking->cells->variants, index);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) leaders = g_string_new(NULL);

    for (int32_t i = 0; i < ranking->count && ranking->count > (int32_t)axis->values->len; i++)
        if (g_hash_table_add(seen, ranking->standings[i].variant->values->pdata[index]))
            g_string_append_printf(leaders, "%s%s (%s)",
                                   leaders->len ? "; " : " The first for each value: ",
                                   ranking->standings[i].variant->label,
                                   figure_of(&ranking->standings[i], ranking->measure).text);
    SAY(findings, "--%s changes the jobs themselves, and not only how they are run.%s%s",
        axis->name, leaders->str, leaders->len ? "." : "");
}

static void say_seeds(const struct ranking *ranking, GPtrArray *findings)
{
    if (ranking->seeds == 1)
        SAY(findings,
            "There is only one seed, so there are no confidence intervals. If anything is "
            "random, as --data and random placement are, add --seeds 10.");
    else if (!ranking->seeds_matter)
        SAY(findings,
            "Seeds change nothing in the ranking: all %d give the same figures, so there are no "
            "confidence intervals. The figures are exact for this workload, and may not hold for "
            "another.",
            ranking->seeds);
    else
        SAY(findings,
            "Intervals are 95%% confidence intervals over %d seeds, with differences taken seed by "
            "seed. They cover the random choices, and not the choice of workload.",
            ranking->seeds);
}

GPtrArray *findings_of(const struct ranking *ranking)
{
    const struct variants *variants = ranking->cells->variants;
    GPtrArray *findings = g_ptr_array_new_with_free_func(g_free);

    say_winner(ranking, findings);
    if (ranking->standings->verdict == VERDICT_NO_VALUE)
        return findings;
    say_unrun(ranking, MEASURE_REJECTED, "rejects", findings);
    say_unrun(ranking, MEASURE_LOST, "loses", findings);
    if (ranking->measure == MEASURE_MEAN_WAIT && ranking_shows(ranking, MEASURE_WINDOW_WAIT))
        SAY(findings,
            "The mean wait includes jobs that were already waiting or running when the window "
            "began. The mean wait in the window, which replay prints, leaves them out; "
            "--rank-by window_wait ranks by it.");
    say_trust(ranking, findings);
    for (guint i = 0; i < variants->axes->len; i++)
        if (axis_varies(variants_axis(variants, i)) &&
            g_strv_contains(workload_axes, variants_axis(variants, i)->name))
            say_cases(ranking, i, findings);
    say_seeds(ranking, findings);
    return findings;
}
