#include "calibrate/search.h"

/* A rule must remove this share of the error that is left. */
#define LEAST_SHARE 0.01
#define ROUNDS 2
#define MAX_REVISIONS 4

/* Rules that say more about the site come first, or limits would stand in for them. */
static const struct stage {
    proposer *propose;
    int32_t replays; /* at most, in all rounds together */
    bool any_gain;   /* the log shows the rule on every job, so it need not prove its weight */
} stages[] = {
    { propose_cycle, 2, true },        { propose_stoppages, 16, false },
    { propose_queue_hosts, 8, false }, { propose_one_user, 2, true },
    { propose_limits, 16, false },
};

#define STAGE_COUNT G_N_ELEMENTS(stages)

struct trial {
    struct topology *grid;
    int64_t *starts; /* by row; NEVER for a job that did not run */
    const struct workload *workload;
    int32_t unrun; /* but for the jobs that never ran in the record either */
    double error;  /* in seconds */
    double wait_error;
};

struct search {
    struct evidence *evidence;
    struct progress progress;
    struct fit *fit;
    struct trial best;
    rule_list refused;
    int32_t replays[STAGE_COUNT];
};

static void note_start(const struct record *record, void *context)
{
    struct trial *trial = context;

    if (record->kind != RECORD_JOB || record->job->state != JOB_DONE)
        return;
    trial->starts[record->job->id] = record->job->run_count > 0 ? record->job->start : NEVER;
    trial->unrun += record->job->run_count == 0 &&
                    workload_traits(trial->workload, (int32_t)record->job->id)->background !=
                        BACKGROUND_DELETED;
}

static void clear_trial(struct trial *trial)
{
    topology_destroy(trial->grid);
    g_free(trial->starts);
}

static void show_progress(const struct search *search)
{
    int32_t most = 1 + 2 * MAX_REVISIONS;

    for (size_t i = 0; i < STAGE_COUNT; i++)
        most += stages[i].replays;
    if (search->progress.report)
        search->progress.report("trials at most", search->fit->replays, most,
                                search->progress.context);
}

/* The caller clears the trial, also after a failure. */
static int run_trial(struct search *search, const rule_list *rules, struct trial *trial,
                     struct error *err)
{
    const struct evidence *evidence = search->evidence;
    struct replay replay = *evidence->replay;
    struct summary summary;

    *trial = (struct trial){ .grid = rules_apply(rules, replay.workload, replay.grid),
                             .starts = g_new(int64_t, (gsize)replay.workload->job_count),
                             .workload = replay.workload };
    /* A later part of a run has no record of its own. */
    for (int32_t row = 0; row < replay.workload->job_count; row++)
        trial->starts[row] = NEVER;
    replay.grid = trial->grid;
    show_progress(search);
    search->fit->replays++;
    if (replay_run(&replay, (struct record_sink){ note_start, trial }, (struct progress){ 0 },
                   &summary, err) < 0)
        return -1;
    trial->wait_error = summary.wait_error;
    summary_clear(&summary);
    for (int32_t i = 0; i < evidence->jobs.count; i++) {
        const struct observation *job = &evidence->jobs.items[i];

        if (job->scored && trial->starts[job->row] != NEVER)
            trial->error += (double)ABS(trial->starts[job->row] - job->start) / (double)SECOND;
    }
    return 0;
}

static void show_to_proposers(struct evidence *evidence, const struct trial *trial)
{
    evidence->grid = trial->grid;
    evidence->least_gain = LEAST_SHARE * trial->error;
    for (int32_t i = 0; i < evidence->jobs.count; i++)
        evidence->jobs.items[i].simulated = trial->starts[evidence->jobs.items[i].row];
}

static void adopt(struct search *search, const struct trial *trial)
{
    clear_trial(&search->best);
    search->best = *trial;
    show_to_proposers(search->evidence, trial);
}

/* How many jobs the trial brings nearer to the record; -1 unless it runs just the same jobs. */
static int32_t count_helped(const struct search *search, const struct trial *trial)
{
    int32_t helped = 0;

    for (int32_t i = 0; i < search->evidence->jobs.count; i++) {
        const struct observation *job = &search->evidence->jobs.items[i];

        if ((trial->starts[job->row] == NEVER) != (job->simulated == NEVER))
            return -1;
        helped += gain_if_started(job, trial->starts[job->row]) > 0;
    }
    return trial->unrun == search->best.unrun ? helped : -1;
}

/* Adopts the fit's rules as they now are if that saves enough, and credits the one that changed. */
static bool try_change(struct search *search, struct rule *changed, double least_gain,
                       int32_t least_jobs)
{
    struct trial trial;

    if (run_trial(search, &search->fit->rules, &trial, NULL) < 0 ||
        search->best.error - trial.error <= least_gain ||
        count_helped(search, &trial) < least_jobs) {
        clear_trial(&trial);
        return false;
    }
    changed->gain += search->best.wait_error - trial.wait_error;
    adopt(search, &trial);
    return true;
}

static bool try_rule(struct search *search, struct rule rule, bool any_gain)
{
    rule_list *kept = &search->fit->rules;

    rule.gain = 0;
    LIST_APPEND(*kept, rule);
    if (try_change(search, &kept->items[kept->count - 1],
                   any_gain ? 0 : search->evidence->least_gain, LEAST_JOBS))
        return true;
    kept->count--;
    LIST_APPEND(search->refused, rule);
    return false;
}

static bool overlap(const struct rule *a, const struct rule *b)
{
    return (a->site == b->site || a->site == NONE || b->site == NONE) && a->start < b->end &&
           b->start < a->end;
}

static bool is_settled(const struct search *search, const struct rule *rule)
{
    const rule_list *kept = &search->fit->rules;

    for (int32_t i = 0; i < search->refused.count; i++)
        if (rule_same_subject(rule, &search->refused.items[i]))
            return true;
    /* Jobs may drain before an outage and be stopped outright for a part of it. */
    for (int32_t i = 0; i < kept->count; i++)
        if (rule_same_subject(rule, &kept->items[i]) ||
            (rule->kind == kept->items[i].kind && overlap(rule, &kept->items[i])))
            return true;
    return false;
}

static const struct rule *most_promising(const struct search *search, const rule_list *rules)
{
    const struct rule *best = NULL;

    for (int32_t i = 0; i < rules->count; i++)
        if ((!best || rules->items[i].gain > best->gain) && !is_settled(search, &rules->items[i]))
            best = &rules->items[i];
    return best;
}

static void run_stage(struct search *search, size_t index)
{
    const struct stage *stage = &stages[index];
    rule_list proposed = { 0 };
    bool stale = true;

    while (search->replays[index] < stage->replays && search->best.error > 0) {
        if (stale) {
            proposed.count = 0;
            stage->propose(search->evidence, &proposed);
        }

        const struct rule *rule = most_promising(search, &proposed);

        if (!rule)
            break;
        search->replays[index]++;
        stale = try_rule(search, *rule, stage->any_gain);
    }
    LIST_FREE(proposed);
}

/* Chooses the start of an outage or a stoppage again, from a replay under all the other rules. */
static void revise_start(struct search *search, struct rule *rule)
{
    const rule_list *kept = &search->fit->rules;
    const int64_t old_start = rule->start;
    rule_list others = { 0 };
    rule_list proposed = { 0 };
    struct trial without;

    for (int32_t i = 0; i < kept->count; i++)
        if (&kept->items[i] != rule)
            LIST_APPEND(others, kept->items[i]);
    if (run_trial(search, &others, &without, NULL) == 0) {
        show_to_proposers(search->evidence, &without);
        propose_stoppages(search->evidence, &proposed);
        show_to_proposers(search->evidence, &search->best);
    }
    for (int32_t i = 0; i < proposed.count; i++)
        if (rule_same_subject(rule, &proposed.items[i]))
            rule->start = proposed.items[i].start;
    if (rule->start != old_start && !try_change(search, rule, 0, 1))
        rule->start = old_start;
    clear_trial(&without);
    LIST_FREE(others);
    LIST_FREE(proposed);
}

/* Rules that were kept later change which jobs an interval catches. */
static void revise_starts(struct search *search)
{
    const rule_list *kept = &search->fit->rules;
    int32_t revisions = 0;

    for (int32_t i = 0; i + 1 < kept->count && revisions < MAX_REVISIONS; i++) {
        if (kept->items[i].kind == RULE_OUTAGE || kept->items[i].kind == RULE_STOPPAGE) {
            revise_start(search, &kept->items[i]);
            revisions++;
        }
    }
}

int search_rules(struct evidence *evidence, struct progress progress, struct fit *fit,
                 struct error *err)
{
    struct search search = { .evidence = evidence, .progress = progress, .fit = fit };
    struct trial plain;

    *fit = (struct fit){ 0 };
    if (run_trial(&search, &fit->rules, &plain, err) < 0) {
        clear_trial(&plain);
        return -1;
    }
    adopt(&search, &plain);
    /* A rule can be lost in the noise until a larger one is in place. */
    for (int32_t round = 0; round < ROUNDS && (round == 0 || fit->rules.count > 0); round++) {
        search.refused.count = 0;
        for (size_t i = 0; i < STAGE_COUNT; i++)
            run_stage(&search, i);
    }
    revise_starts(&search);
    fit->errors = (struct errors){ plain.wait_error, search.best.wait_error };
    evidence->grid = NULL;
    clear_trial(&search.best);
    LIST_FREE(search.refused);
    return 0;
}
