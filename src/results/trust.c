#include "results/trust.h"

#include "calibrate/calibrate.h"
#include "calibrate/evidence.h"
#include "text/wording.h"

#include <math.h>

/* The first is what prints as 1.00. */
#define NO_BETTER 0.995
#define LITTLE_BETTER 0.9

static bool has_fitted_rule(const struct topology *grid)
{
    bool found = grid->rules.cycle_fitted || grid->rules.one_user_fitted;

    for (int32_t i = 0; i < grid->outage_count; i++)
        found |= grid->outages[i].fitted;
    for (int32_t i = 0; i < grid->change_count; i++)
        found |= grid->changes[i].fitted;
    for (int32_t i = 0; i < grid->rules.limit_count; i++)
        found |= grid->rules.limits[i].fitted;
    for (int32_t i = 0; i < grid->rules.queue_count; i++)
        found |= grid->rules.queues[i].fitted;
    return found;
}

const char *trust_fitted_note(const struct topology *grid)
{
    for (int32_t i = 0; i < grid->rules.limit_count; i++)
        if (grid->rules.limits[i].fitted)
            return "the grid has rules that were estimated from a log. Its fitted limits do not "
                   "grow with new nodes, so try a what-if without them too";
    return has_fitted_rule(grid) ? "the grid has rules that were estimated from a log" : NULL;
}

static const char *next_step(const struct replay_report *report)
{
    if (report->calibration)
        return "Try a longer log, another --order or --discipline, or a --grid file with the real "
               "nodes and rules.";
    if (has_fitted_rule(report->replay->grid))
        return "That is to be expected if you have changed the fitted grid to ask what if.";
    if (report->summary->recorded.jobs < LEAST_JOBS)
        return "There are too few jobs to calibrate on; give a longer log.";
    return "Try --calibrate, which fits outages, run limits and the scheduler's cycle to the log, "
           "or state them in a --grid file.";
}

char *trust_advice(const struct replay_report *report)
{
    const struct inventions *invented = report->invented;
    const double error = report->summary->wait_error;

    /* A study's jobs are not those that were recorded. */
    if (isnan(error) || error < LITTLE_BETTER || inventions_depart(invented))
        return NULL;
    return g_strdup_printf(
        "this replay is %s better than predicting no wait, so do not take its waits for the "
        "site's. %s",
        error < NO_BETTER ? "little" : "no", next_step(report));
}

static struct unit_text error_text(double error)
{
    return isnan(error) ? (struct unit_text){ "undefined" } : decimal("%.2f", error);
}

static void add_check(GString *out, const struct calibration *calibration)
{
    const struct errors *errors = &calibration->second_half;

    if (calibration->split == NEVER) {
        add_line(out, "Second half", "too few jobs to fit on one half and check on the other");
        return;
    }
    add_line(out, "Second half",
             "wait error %s when fitted on the first half, %s uncalibrated (from %s)",
             error_text(errors->with).text, error_text(errors->without).text,
             window_describe(calibration->study->workload, calibration->split).text);
    if (calibration->fit.rules.count > 0 && errors->with >= LITTLE_BETTER * errors->without &&
        errors->with > 0)
        add_line(out, "", "so the fit describes this log, but is no guide to other times");
}

void trust_add_fitted(GString *out, const struct replay_report *report)
{
    if (!report->calibration) {
        const char *note = trust_fitted_note(report->replay->grid);

        if (note)
            add_line(out, "Fitted", "%s", note);
        return;
    }

    const struct fit *fit = &report->calibration->fit;

    g_string_append_c(out, '\n');
    if (fit->rules.count == 0)
        add_line(out, "Fitted",
                 "nothing: no rule that the log bears out improves the replay enough");
    else
        add_line(out, "Fitted", "%d rule%s estimated from the log: wait error %s, %s uncalibrated",
                 fit->rules.count, plural(fit->rules.count), error_text(fit->errors.with).text,
                 error_text(fit->errors.without).text);
    for (int32_t i = 0; i < fit->rules.count; i++) {
        g_autofree char *text = calibration_describe(report->calibration, i);

        add_line(out, "", "%s  %s", decimal("%6.3f", -fit->rules.items[i].gain).text, text);
    }
    add_check(out, report->calibration);
}

static json_t *error_json(double error)
{
    return isnan(error) ? json_null() : json_real(error);
}

static json_t *errors_json(const struct errors *errors)
{
    return json_pack("{so so}", "wait_error", error_json(errors->with), "uncalibrated_wait_error",
                     error_json(errors->without));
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
        g_autofree char *text = calibration_describe(calibration, i);

        json_array_append_new(fitted,
                              json_pack("{ss ss so}", "kind", rule_kind_name(rules->items[i].kind),
                                        "rule", text, "gain", error_json(rules->items[i].gain)));
    }
    if (calibration->split != NEVER) {
        half = errors_json(&calibration->second_half);
        json_object_set_new(half, "from", json_real((double)calibration->split / (double)SECOND));
    }
    json_object_set_new(root, "fitted", fitted);
    json_object_set_new(root, "second_half", half);
    return root;
}
