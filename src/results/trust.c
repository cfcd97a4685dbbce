#include "results/trust.h"

#include "calibrate/calibrate.h"
#include "calibrate/evidence.h"
#include "text/wording.h"

#include <math.h>

/* The first is what prints as 1.00. */
#define NO_BETTER 0.995
#define LITTLE_BETTER 0.9
#define POOR_DISTANCE 0.5
/* How far the mean wait may be from the recorded one, as a share of that. */
#define POOR_MEAN 0.25
/* With so much of the recorded waiting behind blocked jobs, the site may not backfill at all. */
#define MOSTLY_BEHIND 0.4
/* Waits that differ by less than so many seconds on average mislead nobody. */
#define NEGLIGIBLE 60
#define SHOWN_INTERVALS 6
#define TRY_CALIBRATING \
    "Try --calibrate, which fits the site's outages, limits, order and hours to the log, " \
    "or state them in a --grid file."

static bool has_fitted_limit(const struct topology *grid)
{
    const struct site_policy *policy = grid->rules.policy;
    bool found = false;

    for (int32_t i = 0; i < grid->rules.limit_count; i++)
        found |= grid->rules.limits[i].fitted;
    for (int32_t i = 0; policy && i < policy->credentials.count; i++)
        found |= policy->credentials.items[i].fitted && policy->credentials.items[i].wide_alone;
    return found;
}

static bool has_fitted_policy(const struct site_policy *policy)
{
    bool found = policy->priority.fitted || policy->fair_share.fitted;

    for (int32_t i = 0; i < policy->credentials.count; i++)
        found |= policy->credentials.items[i].fitted;
    for (int32_t i = 0; i < policy->hours.count; i++)
        found |= policy->hours.items[i].fitted;
    return found;
}

static bool has_fitted_rule(const struct topology *grid)
{
    bool found = grid->rules.cycle_fitted || grid->rules.one_user_fitted ||
                 has_fitted_limit(grid) ||
                 (grid->rules.policy && has_fitted_policy(grid->rules.policy));

    for (int32_t i = 0; i < grid->outage_count; i++)
        found |= grid->outages[i].fitted;
    for (int32_t i = 0; i < grid->change_count; i++)
        found |= grid->changes[i].fitted;
    for (int32_t i = 0; i < grid->rules.queue_count; i++)
        found |= grid->rules.queues[i].fitted;
    return found;
}

const char *trust_fitted_note(const struct topology *grid)
{
    if (has_fitted_limit(grid))
        return "the grid has rules that were estimated from a log. Its fitted limits do not "
               "grow with new nodes, so try a what-if without them too";
    return has_fitted_rule(grid) ? "the grid has rules that were estimated from a log" : NULL;
}

static const char *next_step(const struct replay_report *report)
{
    if (report->waiting && report->waiting->shares[CAUSE_BEHIND] >= MOSTLY_BEHIND &&
        report->summary->mean_wait_ratio < 1 &&
        !g_str_equal(engine_options_get(report->replay->options, "discipline").text, "fcfs"))
        return "Jobs often stood behind one that did not fit, so try --discipline fcfs.";
    if (report->calibration)
        return "Try a longer log, another --discipline, or a --grid file with the real "
               "nodes and rules.";
    if (has_fitted_rule(report->replay->grid))
        return "That is to be expected if you have changed the fitted grid to ask what if.";
    if (report->summary->recorded.jobs < LEAST_JOBS)
        return "There are too few jobs to calibrate on; give a longer log.";
    return TRY_CALIBRATING;
}

static struct unit_text error_text(double error)
{
    return isnan(error) ? (struct unit_text){ "undefined" } : decimal("%.2f", error);
}

/* The error for each job is no guide, for a queue in another order has much the same waits. */
static bool is_poor(const struct scores *scores)
{
    return (scores->distance >= POOR_DISTANCE || fabs(scores->mean_ratio - 1) > POOR_MEAN) &&
           scores->distance * scores->recorded_mean >= NEGLIGIBLE;
}

static char *misfit(const struct replay_report *report, const struct scores *scores)
{
    const char *subject =
        inventions_depart(report->invented) ? "the replay of the site as it was" : "the replay";

    if (scores->distance >= LITTLE_BETTER)
        return g_strdup_printf(
            "%s is %s better than predicting no wait, so do not take its waits for the site's. %s",
            subject, scores->distance < NO_BETTER ? "little" : "no", next_step(report));
    return g_strdup_printf("%s has waits at a distance of %s from the recorded ones, with %s times "
                           "their mean, so take them as a rough guide only. %s",
                           subject, error_text(scores->distance).text,
                           error_text(scores->mean_ratio).text, next_step(report));
}

/* Without a calibration, only the record's own bound can tell that the answer is too good. */
static char *doubt_of_nodes(const struct replay_report *report, const struct scores *scores)
{
    const struct waiting *waiting = report->waiting;
    struct inventions others = *report->invented;

    others.nodes = NULL;
    if (!report->invented->nodes || inventions_depart(&others) || !waiting || !waiting->known ||
        !is_poor(scores) || scores->mean_ratio >= (1 - POOR_MEAN) * (1 - waiting->for_nodes) ||
        (1 - waiting->for_nodes - scores->mean_ratio) * scores->recorded_mean < NEGLIGIBLE ||
        waiting->for_nodes > 1 - POOR_MEAN)
        return NULL;
    return g_strdup_printf(
        "the replay has %s of the recorded waiting, but the record shows that %s "
        "would stay however many nodes there were. %s",
        percent_of(scores->mean_ratio).text, percent_of(1 - waiting->for_nodes).text,
        has_fitted_rule(report->replay->grid)
            ? "That is to be expected only if you have lifted a rule too."
            : TRY_CALIBRATING);
}

char *trust_advice(const struct replay_report *report)
{
    const struct calibration *calibration = report->calibration;
    const struct scores own = scores_of(report->summary);

    /* A study's jobs are not those that were recorded, so only a calibration can speak for it. */
    if (!inventions_depart(report->invented) && is_poor(&own))
        return misfit(report, &own);
    if (!calibration)
        return doubt_of_nodes(report, &own);
    if (inventions_depart(report->invented) && is_poor(&calibration->fit.errors.with))
        return misfit(report, &calibration->fit.errors.with);
    if (calibration->fit.rules.count == 0 || !is_poor(&calibration->second_half.with))
        return NULL;
    return g_strdup_printf("the rules describe this log, but are %s guide to other times: a fit to "
                           "its first half gives "
                           "the second %s times the recorded mean wait, at a distance of %s.",
                           calibration->second_half.with.distance < LITTLE_BETTER ? "only a rough"
                                                                                  : "no",
                           error_text(calibration->second_half.with.mean_ratio).text,
                           error_text(calibration->second_half.with.distance).text);
}

static char *errors_text(const struct errors *errors)
{
    return g_strdup_printf(
        "wait error %s and distance %s (uncalibrated, %s and %s)",
        error_text(errors->with.error).text, error_text(errors->with.distance).text,
        error_text(errors->without.error).text, error_text(errors->without.distance).text);
}

void trust_add_second_half(GString *out, const struct calibration *calibration)
{
    if (!calibration)
        return;
    if (calibration->split == NEVER) {
        add_line(out, "Second half", "too few jobs to fit on one half and check on the other");
        return;
    }

    g_autofree char *errors = errors_text(&calibration->second_half);

    add_line(out, "Second half", "%s from %s, under rules fitted to the jobs before that", errors,
             window_describe(calibration->study->workload, calibration->split).text);
    for (int32_t i = 0; i < calibration->harmful.count; i++) {
        g_autofree char *text = calibration_describe(calibration, &calibration->harmful.items[i]);

        add_line(out, "", "left out of both fits, for it made that half worse: %s", text);
    }
}

void trust_add_fitted(GString *out, const struct replay_report *report)
{
    if (!report->calibration) {
        const char *note = trust_fitted_note(report->replay->grid);

        if (note)
            add_line(out, "Fitted", "%s%s", note,
                     isnan(report->summary->wait_error)
                         ? ""
                         : ". They flatter that log; --calibrate without them checks such rules on "
                           "its second half");
        return;
    }

    const struct fit *fit = &report->calibration->fit;
    g_autofree char *errors = errors_text(&fit->errors);

    g_string_append_c(out, '\n');
    if (fit->rules.count == 0)
        add_line(out, "Fitted",
                 "nothing: no rule that the log bears out improves the replay enough");
    else
        add_line(out, "Fitted", "%d rule%s: %s", fit->rules.count, plural(fit->rules.count),
                 errors);

    int32_t intervals = 0;

    for (int32_t i = 0; i < fit->rules.count; i++) {
        g_autofree char *text = calibration_describe(report->calibration, &fit->rules.items[i]);

        if (!rule_is_interval(&fit->rules.items[i]) || ++intervals <= SHOWN_INTERVALS)
            add_line(out, "", "%s  %s", decimal("%6.3f", -fit->rules.items[i].gain).text, text);
    }
    if (intervals > SHOWN_INTERVALS)
        add_line(out, "", "and %s more outages or stoppages, which --json lists",
                 count_of(intervals - SHOWN_INTERVALS).text);
}

static json_t *error_json(double error)
{
    return isnan(error) ? json_null() : json_real(error);
}

static json_t *errors_json(const struct errors *errors)
{
    return json_pack("{so so so so so so}", "wait_error", error_json(errors->with.error),
                     "wait_distance", error_json(errors->with.distance), "mean_wait_ratio",
                     error_json(errors->with.mean_ratio), "p90_wait_ratio",
                     error_json(errors->with.p90_ratio), "uncalibrated_wait_error",
                     error_json(errors->without.error), "uncalibrated_wait_distance",
                     error_json(errors->without.distance));
}

static json_t *harmful_json(const struct calibration *calibration)
{
    json_t *list = json_array();

    for (int32_t i = 0; i < calibration->harmful.count; i++) {
        g_autofree char *text = calibration_describe(calibration, &calibration->harmful.items[i]);

        json_array_append_new(list, json_string(text));
    }
    return list;
}

json_t *trust_calibration_json(const struct calibration *calibration)
{
    if (!calibration)
        return json_null();

    const rule_list *rules = &calibration->fit.rules;
    json_t *root = errors_json(&calibration->fit.errors);
    json_t *fitted = json_array();
    json_t *half = json_null();

    for (int32_t i = 0; i < rules->count; i++) {
        g_autofree char *text = calibration_describe(calibration, &rules->items[i]);

        json_array_append_new(fitted,
                              json_pack("{ss ss so}", "kind", rule_kind_name(rules->items[i].kind),
                                        "rule", text, "gain", error_json(rules->items[i].gain)));
    }
    if (calibration->split != NEVER) {
        half = errors_json(&calibration->second_half);
        json_object_set_new(half, "from", json_real((double)calibration->split / (double)SECOND));
        json_object_set_new(half, "harmful", harmful_json(calibration));
    }
    json_object_set_new(root, "fitted", fitted);
    json_object_set_new(root, "second_half", half);
    return root;
}
