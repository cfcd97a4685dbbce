#include "compare/trial.h"

#include "results/replay_report.h"
#include "text/wording.h"

static bool have_same_sites(const struct topology *a, const struct topology *b)
{
    bool same = a->site_count == b->site_count;

    for (int32_t i = 0; i < a->site_count && same; i++)
        same = g_str_equal(a->sites[i].name, b->sites[i].name);
    return same;
}

static char *summarise(const struct trial *trial, const struct study *study,
                       const struct replay *replay, struct progress progress, struct error *err)
{
    struct summary summary;

    if (replay_run(replay, (struct record_sink){ 0 }, progress, &summary, err) < 0)
        return NULL;

    char *text = summary_json_format(&(struct replay_report){ .replay = replay,
                                                              .settings = trial->settings,
                                                              .invented = &study->invented,
                                                              .summary = &summary,
                                                              .calibration = trial->calibration });

    summary_clear(&summary);
    return text;
}

static char *run_study(const struct trial *trial, struct study *study, struct progress progress,
                       struct error *err)
{
    const struct calibration *calibration = trial->calibration;
    struct grid_options options;

    if (settings_to_options(trial->settings, &options, err) < 0)
        return NULL;
    if (calibration && !have_same_sites(calibration->study->grid, study->grid)) {
        error_set(err, ERR_USAGE,
                  "--calibrate fits rules to the baseline, and this has other sites than that");
        return NULL;
    }

    struct topology *fitted = calibration ? calibration_apply(calibration, study->grid) : NULL;
    const struct replay replay = {
        .workload = study->workload,
        .grid = study_resize(study, fitted ? fitted : study->grid, trial->settings, err),
        .options = &options,
        .window = study->window,
    };
    char *text = replay.grid && replay_check(&replay, err) == 0
                     ? summarise(trial, study, &replay, progress, err)
                     : NULL;

    topology_destroy(fitted);
    return text;
}

char *trial_run(const struct trial *trial, struct progress progress, struct error *err)
{
    struct study *study = study_create(trial->workload, trial->grid, trial->settings, err);
    char *text = study ? run_study(trial, study, progress, err) : NULL;

    study_destroy(study);
    return text;
}

static struct unit_text score_of(const json_t *scores, const char *key)
{
    const json_t *score = json_object_get(scores, key);

    return json_is_number(score) ? decimal("%.2f", json_number_value(score))
                                 : (struct unit_text){ "unknown" };
}

static json_t *calibration_note(const json_t *calibration)
{
    const json_t *rules = json_object_get(calibration, "fitted");
    const json_t *half = json_object_get(calibration, "second_half");
    g_autoptr(GString) text =
        g_string_new(json_array_size(rules) ? "fitted to the log: " : "no rule could be fitted");

    for (size_t i = 0; i < json_array_size(rules); i++)
        g_string_append_printf(
            text, "%s%s", i ? "; " : "",
            json_string_value(json_object_get(json_array_get(rules, i), "rule")));
    if (json_array_size(rules))
        g_string_append_printf(text, ". That has a wait error of %s and a distance of %s",
                               score_of(calibration, "wait_error").text,
                               score_of(calibration, "wait_distance").text);
    if (json_is_object(half))
        g_string_append_printf(text,
                               ". On the log's second half, a fit to the first has a wait error of "
                               "%s and a distance of %s",
                               score_of(half, "wait_error").text,
                               score_of(half, "wait_distance").text);
    return json_string(text->str);
}

json_t *trial_notes(const json_t *summary)
{
    json_t *inferred = json_object_get(summary, "inferred");
    const json_t *calibration = json_object_get(summary, "calibration");
    const char *grid = json_string_value(json_object_get(inferred, "grid"));
    json_t *notes = json_object();

    json_object_update(notes, inferred);
    if (grid)
        json_object_set_new(notes, "grid", json_sprintf("the grid is %s", grid));
    if (json_is_object(calibration))
        json_object_set_new(notes, "calibration", calibration_note(calibration));
    json_object_update(notes, json_object_get(summary, "synthetic"));
    return notes;
}
