#include "compare/findings.h"

#include "compare/cases.h"
#include "compare/user_shift.h"
#include "gridfile/grid_xml.h"
#include "results/waiting_report.h"
#include "text/wording.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define MAX_NAMED 4
#define MAX_CASES_TOLD 8
/* Below this share of the recorded wait, a reader must be told that nodes are not the cause. */
#define MOSTLY 0.5

#define SAY(findings, ...) g_ptr_array_add(findings, g_strdup_printf(__VA_ARGS__))

static struct unit_text figure_of(const struct variant_standing *standing, enum measure_id id)
{
    return measure_describe(id, standing->figures[id].mean);
}

/* Names the variants that have the verdict, and returns their number. */
static int32_t name_those(const struct ranked_case *ranked, enum rank_verdict verdict,
                          GString *names)
{
    int32_t count = 0;

    for (int32_t i = 0; i < ranked->count; i++)
        if (ranked->standings[i].verdict == verdict && count++ < MAX_NAMED)
            g_string_append_printf(names, "%s%s", count > 1 ? "; " : "",
                                   ranked->standings[i].variant->label);
    if (count > MAX_NAMED)
        g_string_append_printf(names, "; and %d more", count - MAX_NAMED);
    return count;
}

static void say_lead(enum measure_id id, const struct variant_standing *other, GPtrArray *findings)
{
    const struct unit_text gap = measure_describe_gap(id, other->gap.mean);

    if (other->gap.margin > 0)
        SAY(findings, "It beats %s (%s) by %s +/- %s, which is more than noise.",
            other->variant->label, figure_of(other, id).text, gap.text,
            measure_describe_gap(id, other->gap.margin).text);
    else
        SAY(findings, "It is ahead of %s (%s) by %s.", other->variant->label,
            figure_of(other, id).text, gap.text);
}

static void say_winner(enum measure_id id, const struct ranked_case *ranked, GPtrArray *findings)
{
    const struct variant_standing *first = ranked->standings;
    const char *title = measures[id].title;
    const struct unit_text figure = figure_of(first, id);
    g_autoptr(GString) equal = g_string_new(NULL);
    g_autoptr(GString) close = g_string_new(NULL);
    const int32_t equals = name_those(ranked, VERDICT_SAME, equal);
    const int32_t rivals = name_those(ranked, VERDICT_NOISE, close);

    if (equals == ranked->count - 1)
        SAY(findings, "No winner: all %d combinations give the same %s, %s.", ranked->count,
            id == MEASURE_DEADLINES ? "share of deadlines met" : title, figure.text);
    else if (rivals > 0)
        SAY(findings,
            "No clear winner on %s: %s leads with %s, but the difference is within noise for %s.",
            title, first->variant->label, figure.text, close->str);
    else
        SAY(findings, "%s on %s: %s, with %s.", equals ? "Joint best" : "Best", title,
            first->variant->label, figure.text);
    if (equals > 0 && equals < ranked->count - 1)
        SAY(findings, "Exactly as good: %s.", equal->str);
    if (equals > 0 && first[1].verdict == VERDICT_SAME &&
        first->figures[MEASURE_MEAN_WAIT].mean < first[1].figures[MEASURE_MEAN_WAIT].mean)
        SAY(findings, "Of those that tie, %s has the shortest mean wait, %s.",
            first->variant->label, figure_of(first, MEASURE_MEAN_WAIT).text);
    for (int32_t i = 1; i < ranked->count; i++) {
        if (first[i].verdict == VERDICT_WORSE || first[i].verdict == VERDICT_BEHIND) {
            say_lead(id, &first[i], findings);
            return;
        }
    }
}

static void say_against_baseline(enum measure_id id, const struct ranked_case *ranked,
                                 GPtrArray *findings)
{
    const struct variant_standing *baseline = ranked->reference;
    const struct variant_standing *best = ranked->standings;
    g_autoptr(GString) close = g_string_new(NULL);

    while (best < baseline && best->verdict != VERDICT_BETTER && best->verdict != VERDICT_AHEAD &&
           best->verdict != VERDICT_MORE)
        best++;
    if (best == baseline)
        SAY(findings, "Nothing is clearly better on %s than the baseline (%s), with %s.",
            measures[id].title, baseline->variant->label, figure_of(baseline, id).text);
    else
        SAY(findings, "Against the baseline (%s), %s %stakes the %s from %s to %s.",
            baseline->variant->label, best->variant->label,
            best->verdict == VERDICT_MORE ? "finishes more jobs, and " : "", measures[id].title,
            figure_of(baseline, id).text, figure_of(best, id).text);
    if (name_those(ranked, VERDICT_NOISE, close) > 0)
        SAY(findings, "Within noise of the baseline: %s.", close->str);
}

static void say_unfinished(enum measure_id id, const struct ranked_case *ranked,
                           GPtrArray *findings)
{
    const struct variant_standing *reference = ranked->reference;

    for (int32_t i = 0, told = 0; i < ranked->count && told < MAX_NAMED; i++) {
        const struct variant_standing *standing = &ranked->standings[i];
        const bool unrun =
            standing->figures[MEASURE_UNRUN].mean > reference->figures[MEASURE_UNRUN].mean;
        const enum measure_id count = unrun ? MEASURE_UNRUN : MEASURE_CUT_SHORT;

        if (standing->verdict != VERDICT_FEWER)
            continue;
        SAY(findings,
            FINDING_CAUTION
            "%s %s than %s (%s against %s), so it ranks below that whatever its %s.",
            standing->variant->label, unrun ? "leaves more jobs unrun" : "cuts more runs short",
            reference->variant->label, figure_of(standing, count).text,
            figure_of(reference, count).text, measures[id].title);
        told++;
    }
}

static bool have_same_site(const struct variant *a, const struct variant *b)
{
    return a->grid == b->grid && settings_maui(a->settings) == settings_maui(b->settings);
}

static void say_shifts(const struct ranking *ranking, const struct ranked_case *ranked,
                       GPtrArray *findings)
{
    const struct variant *today = cases_today(ranking->cells->variants);
    const struct variant_standing *from = ranked->reference;

    for (int32_t i = 0; i < ranked->count; i++)
        from = ranked->standings[i].variant == today ? &ranked->standings[i] : from;
    for (int32_t i = 0, told = 0; i < ranked->count && told < MAX_NAMED; i++) {
        const struct variant_standing *to = &ranked->standings[i];
        /* Over other jobs, the means would not be comparable. */
        const bool comparable =
            !have_same_site(from->variant, to->variant) &&
            fabs(to->figures[MEASURE_UNRUN].mean - from->figures[MEASURE_UNRUN].mean) < DBL_EPSILON;
        char *shift = comparable ? user_shift_describe(from, to, ranking->seeds) : NULL;

        if (shift)
            g_ptr_array_add(findings, shift);
        told += shift != NULL;
    }
}

static void say_case(const struct ranking *ranking, const struct ranked_case *ranked,
                     GPtrArray *findings)
{
    const enum measure_id id = ranking->measure;
    const struct variant_standing *reference = ranked->reference;
    const char *label = reference->variant->case_label;
    const guint opening = findings->len;

    if (reference->verdict == VERDICT_NO_VALUE)
        SAY(findings, "There is no figure for %s, so nothing is ranked; choose another --rank-by.",
            measures[id].title);
    else if (ranked->count == 1)
        SAY(findings, "There is one combination, and so nothing to rank: %s %s.",
            measures[id].title, figure_of(reference, id).text);
    else if (reference->variant->is_baseline)
        say_against_baseline(id, ranked, findings);
    else
        say_winner(id, ranked, findings);
    say_unfinished(id, ranked, findings);
    say_shifts(ranking, ranked, findings);
    if (*label) {
        g_autofree char *bare = findings->pdata[opening];

        findings->pdata[opening] =
            g_strdup_printf("With %s: %c%s", label, g_ascii_tolower(*bare), bare + 1);
    }
}

static void say_cases(const struct ranking *ranking, GPtrArray *findings)
{
    const struct variants *variants = ranking->cells->variants;
    const bool ranks_any = ranking->cases.count == 1 || ranking->cases.count < ranking->count;

    for (int32_t i = 0; ranks_any && i < MIN(ranking->cases.count, MAX_CASES_TOLD); i++)
        say_case(ranking, &ranking->cases.items[i], findings);
    for (guint i = 0; i < variants->axes->len; i++)
        if (axis_makes_cases(variants_axis(variants, i)))
            SAY(findings,
                "--%s changes the jobs themselves, so its values are not ranked against each "
                "other: ranks and gaps are within each.",
                variants_axis(variants, i)->name);
}

static bool repeats_record(const json_t *notes)
{
    static const char *const changes[] = { "arrivals", "deadlines", "inputs", "nodes",
                                           "walltimes" };

    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        if (json_object_get(notes, changes[i]))
            return false;
    return true;
}

/* A ranking of simulated waits is only as good as the simulation's likeness to the site. */
static void say_trust(const struct ranking *ranking, GPtrArray *findings)
{
    const struct variants *variants = ranking->cells->variants;
    const struct variant_standing *nearest = NULL;

    for (int32_t i = 0; i < ranking->count; i++) {
        const struct variant_standing *standing = &ranking->standings[i];

        /* Another site or policy is a what-if, which resembles the record only by chance. */
        if (!have_same_site(standing->variant, cases_today(variants)))
            continue;
        /* A calibration speaks for the what-ifs too. */
        if (!repeats_record(standing->cells->notes) && !ranking->cells->calibrate)
            continue;
        if (!standing->cells->caution && repeats_record(standing->cells->notes))
            return;
        if (standing->cells->caution &&
            (!nearest || standing->figures[MEASURE_WAIT_DISTANCE].mean <
                             nearest->figures[MEASURE_WAIT_DISTANCE].mean))
            nearest = standing;
    }
    if (nearest && (variants->grids->len > 1 || variants->mauis->len > 1))
        SAY(findings, FINDING_CAUTION "with %s, which stands for today, %s",
            nearest->variant->label, nearest->cells->caution);
    else if (nearest)
        SAY(findings, FINDING_CAUTION "even in the combination that is nearest to the record, %s",
            nearest->cells->caution);
}

/* Equal figures would pass for a change that makes no difference. */
static void say_same_policies(const GPtrArray *configs, GPtrArray *findings)
{
    g_autoptr(GHashTable) first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0, told = 0; i < configs->len && told < MAX_NAMED; i++) {
        struct maui_config *config = configs->pdata[i];
        char *policy = grid_xml_format_policy(config->policy);
        const struct maui_config *earlier = g_hash_table_lookup(first, policy);

        g_hash_table_insert(first, policy, earlier ? (void *)earlier : config);
        if (earlier)
            SAY(findings,
                FINDING_CAUTION "%s and %s differ in nothing that is modelled, so this does not "
                                "test their difference.",
                earlier->label, config->label);
        told += earlier != NULL;
    }
}

static void say_record(const struct ranking *ranking, GPtrArray *findings)
{
    if (!ranking->waiting.known || ranking->waiting.for_nodes >= MOSTLY)
        return;

    g_autofree char *conclusion = waiting_conclusion(&ranking->waiting);

    SAY(findings, "In the record, jobs did not fit for only %s of their waiting. %s",
        percent_of(ranking->waiting.shares[CAUSE_NO_ROOM]).text, conclusion);
}

/* Most policies take no parameters, so it is enough that one replay read them all. */
static void say_unread(const struct cells *cells, GPtrArray *findings)
{
    const char *fewest = NULL;

    for (guint i = 0; i < cells->count; i++) {
        const char *unread = cells->items[i].unread_parameters;

        if (!unread)
            return;
        if (!fewest || strlen(unread) < strlen(fewest))
            fewest = unread;
    }
    if (fewest)
        SAY(findings, FINDING_CAUTION "no policy read --param %s.", fewest);
}

static void say_idle_eviction(const struct ranking *ranking, GPtrArray *findings)
{
    const struct variants *variants = ranking->cells->variants;

    for (int32_t i = 0; i < ranking->count; i++)
        if (ranking->standings[i].figures[MEASURE_EVICTIONS].mean > 0)
            return;
    for (guint i = 0; i < variants->axes->len; i++)
        if (axis_varies(variants_axis(variants, i)) &&
            g_str_equal(variants_axis(variants, i)->name, "eviction"))
            SAY(findings, "No copy was ever evicted, so --eviction decided nothing. It needs a "
                          "--replication that keeps copies, and storage that fills up.");
}

static void say_seeds(const struct ranking *ranking, GPtrArray *findings)
{
    const char *advice = "--shake 1m for a real workload, or --redraw for a generated one";

    if (ranking->seeds == 1)
        SAY(findings,
            "There is only one seed, so there are no confidence intervals. To get them, add "
            "--seeds 10, with %s.",
            advice);
    else if (!ranking->seeds_matter)
        SAY(findings,
            "Seeds change nothing in the ranking: all %d give the same figures, so there are no "
            "confidence intervals. The figures may not hold for another workload; try %s.",
            ranking->seeds, advice);
    else
        SAY(findings,
            "Intervals are 95%% confidence intervals over %d seeds, with differences taken seed by "
            "seed. They cover the random choices, %s.",
            ranking->seeds,
            ranking->cells->recipe ? "and the drawing of the jobs"
                                   : "and not the choice of workload");
    if (ranking->seeds_matter && ranking->comparisons > 1)
        SAY(findings,
            "The intervals of the gaps are widened for %s comparisons, so that at most one study "
            "in 20 has a false verdict.",
            count_of(ranking->comparisons).text);
}

GPtrArray *findings_of(const struct ranking *ranking)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func(g_free);

    say_cases(ranking, findings);
    if (ranking->standings->verdict == VERDICT_NO_VALUE)
        return findings;
    if (ranking->measure == MEASURE_MEAN_WAIT && ranking_shows(ranking, MEASURE_WINDOW_WAIT))
        SAY(findings,
            "The mean wait includes jobs that were already waiting or running when the window "
            "began. The mean wait in the window, which replay prints, leaves them out; "
            "--rank-by window_wait ranks by it.");
    say_unread(ranking->cells, findings);
    say_idle_eviction(ranking, findings);
    say_same_policies(ranking->cells->variants->mauis, findings);
    say_record(ranking, findings);
    say_trust(ranking, findings);
    say_seeds(ranking, findings);
    return findings;
}
