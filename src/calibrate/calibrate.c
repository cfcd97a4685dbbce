#include "calibrate/calibrate.h"

#include <math.h>

#define REFUSAL "--calibrate fits rules to recorded starts, "

/* A rule harms if it adds so much to the wait error and the distance together. */
#define HARM 0.05

/* The check on the second half. */
struct check {
    struct replay replay;
    const struct wait_samples *samples;
    int64_t split;
    struct errors errors;
    rule_list harmful;
};

static int check_request(const struct workload *workload, const struct grid_options *options,
                         struct error *err)
{
    if (workload->format == WORKLOAD_TABLE || workload->format == WORKLOAD_WORKFLOW)
        return error_set(err, ERR_USAGE, REFUSAL "which a %s does not have",
                         workload->format == WORKLOAD_TABLE ? "job table" : "workflow");
    if (g_str_equal(engine_options_get(options, "discipline").text, "recorded"))
        return error_set(err, ERR_USAGE,
                         REFUSAL
                         "which the discipline \"recorded\" simply repeats; choose another");
    return 0;
}

/* The site's rules showed in the jobs as they came, without what a study adds to them. */
static struct study *create_plain_study(const struct workload *workload,
                                        const struct topology *grid,
                                        const struct settings *settings, struct error *err)
{
    static const char *const kept[] = { "from", "to", "sites-from", "placement" };
    struct settings *plain = settings_create();

    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        if (settings_get(settings, kept[i]))
            settings_set(plain, kept[i], settings_get(settings, kept[i]), NULL, NULL);
    if (settings_maui(settings))
        settings_set_maui(plain, settings_maui(settings));

    struct study *study = study_create(workload, grid, plain, err);

    settings_destroy(plain);
    return study;
}

/* When half of the jobs that count had become eligible, or NEVER if a half would be too small. */
static int64_t find_split(const struct evidence *evidence)
{
    moment_list arrivals = { 0 };
    int64_t split = NEVER;

    for (int32_t i = 0; i < evidence->jobs.count; i++)
        if (evidence->jobs.items[i].scored)
            LIST_APPEND(arrivals, ((struct moment){ evidence->jobs.items[i].eligible, 0 }));
    moments_sort(&arrivals);
    if (arrivals.count >= 2 * LEAST_JOBS &&
        arrivals.items[LEAST_JOBS - 1].time < arrivals.items[arrivals.count / 2].time)
        split = arrivals.items[arrivals.count / 2].time;
    LIST_FREE(arrivals);
    return split;
}

static struct scores scores_under(const rule_list *rules, const struct replay *replay)
{
    struct rule_trial trial;
    const struct scores scores = rule_trial_run(&trial, replay, rules, NULL) == 0
                                     ? trial.scores
                                     : (struct scores){ NAN, NAN, NAN, NAN, NAN };

    rule_trial_clear(&trial);
    return scores;
}

static bool is_worse(struct scores scores, struct scores before)
{
    return scores.error + scores.distance > before.error + before.distance + HARM;
}

/* Tries the rules one by one, in the order in which they were kept. Those of one date say nothing
 * of other times. */
static void sift_rules(struct check *check, const rule_list *rules, const struct replay *second)
{
    rule_list kept = { 0 };

    check->errors.with = check->errors.without;
    for (const struct rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
        LIST_APPEND(kept, *rule);

        const struct scores scores = scores_under(&kept, second);

        if (!rule_is_interval(rule) && rule->kind != RULE_ABSENT_HOSTS &&
            is_worse(scores, check->errors.with))
            LIST_APPEND(check->harmful, kept.items[--kept.count]);
        else
            check->errors.with = scores;
    }
    LIST_FREE(kept);
}

/* As --to SPLIT --calibrate, and then --from SPLIT on the grid that this gives. */
static gpointer run_check(gpointer data)
{
    struct check *check = data;
    struct replay first = check->replay;
    struct replay second = check->replay;
    struct evidence evidence;
    struct fit fit;

    first.window.to = first.window.end = check->split;
    second.window.from = second.window.start = check->split;
    evidence_gather(&evidence, &first, check->samples);
    if (search_rules(&evidence, &(rule_list){ 0 }, (struct progress){ 0 }, &fit, NULL) == 0) {
        check->errors.without = scores_under(&(rule_list){ 0 }, &second);
        check->errors.with =
            fit.rules.count > 0 ? scores_under(&fit.rules, &second) : check->errors.without;
        if (is_worse(check->errors.with, check->errors.without))
            sift_rules(check, &fit.rules, &second);
    }
    fit_clear(&fit);
    evidence_clear(&evidence);
    return NULL;
}

static bool has_any(const rule_list *rules, const rule_list *subjects)
{
    for (int32_t i = 0; i < subjects->count; i++)
        if (rules_have_subject(rules, &subjects->items[i]))
            return true;
    return false;
}

static int fit_and_check(struct calibration *calibration, struct evidence *evidence,
                         struct progress progress, struct error *err)
{
    if (evidence->scored_count == 0)
        return error_set(err, ERR_USAGE,
                         REFUSAL "and no job that became eligible in the window has one%s",
                         evidence->replay->workload->format == WORKLOAD_SWF
                             ? " (a trace records it as the wait, in field 3)"
                             : "");

    const struct scores unknown = { NAN, NAN, NAN, NAN, NAN };
    struct check check = {
        *evidence->replay, evidence->samples, find_split(evidence), { unknown, unknown }, { 0 }
    };
    GThread *thread = check.split == NEVER ? NULL : g_thread_new("check", run_check, &check);
    int status = search_rules(evidence, &(rule_list){ 0 }, progress, &calibration->fit, err);

    if (thread)
        g_thread_join(thread);
    if (status == 0 && has_any(&calibration->fit.rules, &check.harmful)) {
        fit_clear(&calibration->fit);
        status = search_rules(evidence, &check.harmful, progress, &calibration->fit, err);
    }
    calibration->harmful = check.harmful;
    calibration->split = check.split;
    calibration->second_half = check.errors;
    return status;
}

struct calibration *calibration_create(const struct workload *workload, const struct topology *grid,
                                       const struct settings *settings, struct progress progress,
                                       struct error *err)
{
    struct grid_options options;

    if (settings_to_options(settings, &options, err) < 0 ||
        check_request(workload, &options, err) < 0)
        return NULL;

    struct study *study = create_plain_study(workload, grid, settings, err);

    if (!study)
        return NULL;

    const struct replay replay = { .workload = study->workload,
                                   .grid = study->grid,
                                   .options = &options,
                                   .window = study->window };
    struct calibration *calibration = g_new0(struct calibration, 1);
    struct wait_samples samples = waiting_sample(workload, settings, study);
    struct evidence evidence;

    calibration->study = study;
    evidence_gather(&evidence, &replay, &samples);
    if (fit_and_check(calibration, &evidence, progress, err) < 0)
        g_clear_pointer(&calibration, calibration_destroy);
    evidence_clear(&evidence);
    LIST_FREE(samples.list);
    return calibration;
}

void calibration_destroy(struct calibration *calibration)
{
    if (!calibration)
        return;
    fit_clear(&calibration->fit);
    LIST_FREE(calibration->harmful);
    study_destroy(calibration->study);
    g_free(calibration);
}

struct topology *calibration_apply(const struct calibration *calibration,
                                   const struct topology *grid)
{
    return rules_apply(&calibration->fit.rules, calibration->study->workload, grid);
}

char *calibration_describe(const struct calibration *calibration, const struct rule *rule)
{
    return rule_describe(rule, calibration->study->workload, calibration->study->grid);
}
