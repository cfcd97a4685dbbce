#include "calibrate/search.h"

#include <stdlib.h>

/* A rule must remove this share of the error that is left, and half as much of that of the jobs
 * that it was not fitted to. */
#define LEAST_SHARE 0.01
/* An outage is held to that share of so much of the log, or a long log would have none. */
#define EVENT_SCALE (30 * DAY)
/* A stage ends when so many of its rules in a row have failed. */
#define PATIENCE 2
/* A stage or a start is looked at again once later rules have left only this share of the error. */
#define WORTH_ANOTHER_LOOK 0.8
#define REVISION_REPLAYS 2
#define NEAR_THE_PEAK 0.95

/* General rules come first, or limits on single users would stand in for them. */
static const struct stage {
    proposer *propose;
    int32_t replays; /* at most, in both rounds together */
    bool any_gain;   /* the log shows the rule on every job, so it need not prove its weight */
} stages[] = {
    { propose_cycle, 2, true },
    { propose_hours, 4, false },
    { propose_stoppages, 6, false },
    { propose_absences, 1, false },
    { propose_queue_hosts, 4, false },
    { propose_one_user, 2, true },
    { propose_general_limits, 6, false },
    { propose_order, 3, false },
    { propose_particular_limits, 6, false },
};

#define STAGE_COUNT G_N_ELEMENTS(stages)

struct progress_of_stage {
    int32_t replays;
    double last_error; /* when it last ran; 0 before that */
    rule_list refused;
};

struct search {
    struct evidence *evidence;
    const rule_list *barred;
    struct progress progress;
    struct fit *fit;
    struct rule_trial best;
    double error; /* of the best, in seconds */
    struct progress_of_stage stages[STAGE_COUNT];
};

static int run_trial(struct search *search, const rule_list *rules, struct rule_trial *trial,
                     struct error *err)
{
    int32_t most = 1 + REVISION_REPLAYS;

    for (size_t i = 0; i < STAGE_COUNT; i++)
        most += stages[i].replays;
    if (search->progress.report)
        search->progress.report("trials at most", search->fit->replays, most,
                                search->progress.context);
    search->fit->replays++;
    return rule_trial_run(trial, search->evidence->replay, rules, err);
}

static void show_to_proposers(struct search *search, const struct rule_trial *trial)
{
    struct evidence *evidence = search->evidence;

    search->error = evidence->deficit[EARLIER] = evidence->deficit[LATER] = 0;
    for (int32_t i = 0; i < evidence->jobs.count; i++) {
        struct observation *job = &evidence->jobs.items[i];

        job->simulated = trial->starts[job->row];
        search->error += gain_if_started(job, job->start);
        evidence->deficit[job->half] +=
            2 * unexplained_wait(job) - gain_if_started(job, job->start);
    }
    evidence->grid = trial->grid;
    evidence->least_gain = LEAST_SHARE * search->error;
    evidence->least_event_gain =
        evidence->least_gain * (double)EVENT_SCALE / (double)MAX(evidence->length, EVENT_SCALE);
}

static void adopt(struct search *search, const struct rule_trial *trial)
{
    rule_trial_clear(&search->best);
    search->best = *trial;
    show_to_proposers(search, trial);
}

/* ---- Judging a trial ---- */

/* What a trial does to some jobs. The first two are in seconds. */
struct outcome {
    double error_before, gain;
    int32_t helped;
};

static void count_job(struct outcome *outcome, const struct observation *job,
                      const struct rule_trial *trial)
{
    const double gain = gain_if_started(job, trial->starts[job->row]);

    outcome->error_before += gain_if_started(job, job->start);
    outcome->gain += gain;
    outcome->helped += gain > 0;
}

static struct outcome outcome_for(const struct search *search, const struct rule_trial *trial,
                                  struct turns turns)
{
    struct outcome outcome = { 0 };

    for (int32_t i = 0; i < search->evidence->jobs.count; i++) {
        const struct observation *job = &search->evidence->jobs.items[i];

        if (job->turn >= turns.first && job->turn < turns.end)
            count_job(&outcome, job, trial);
    }
    return outcome;
}

static bool runs_same_jobs(const struct search *search, const struct rule_trial *trial)
{
    for (int32_t i = 0; i < search->evidence->jobs.count; i++) {
        const struct observation *job = &search->evidence->jobs.items[i];

        if ((trial->starts[job->row] == NEVER) != (job->simulated == NEVER))
            return false;
    }
    return trial->unrun == search->best.unrun;
}

/* Replays under the fit's rules as they now are. The caller clears or adopts the trial. */
static bool can_run(struct search *search, struct rule_trial *trial)
{
    return run_trial(search, &search->fit->rules, trial, NULL) == 0 &&
           runs_same_jobs(search, trial);
}

static double fall_in_error(const struct search *search, const struct rule_trial *trial)
{
    return search->best.scores.error - trial->scores.error;
}

static bool earns_its_place(const struct search *search, const struct rule_trial *trial,
                            const struct rule *rule, bool any_gain)
{
    const struct outcome all = outcome_for(search, trial, ALL_TURNS);
    const struct outcome unseen =
        rule->unseen.end > 0 ? outcome_for(search, trial, rule->unseen) : all;
    const double fall = fall_in_error(search, trial);

    if (fall <= 0 || unseen.gain <= 0)
        return false;
    /* A host's absence is seen on the host, however few jobs felt it. */
    if (rule->kind == RULE_ABSENT_HOSTS)
        return all.gain > search->evidence->least_event_gain;
    if (all.helped < LEAST_JOBS)
        return false;
    if (any_gain)
        return true;
    if (rule->unseen.fitted_to_rest && all.gain < unseen.gain)
        return false;
    /* Fewer errors for single jobs are no use if the waits as a whole go further wrong. */
    return all.gain > search->evidence->least_gain &&
           unseen.gain > LEAST_SHARE / 2 * unseen.error_before &&
           trial->scores.distance - search->best.scores.distance < fall;
}

static bool try_rule(struct search *search, size_t stage, struct rule rule)
{
    rule_list *kept = &search->fit->rules;
    struct rule_trial trial;

    LIST_APPEND(*kept, rule);
    search->stages[stage].replays++;
    if (can_run(search, &trial) && earns_its_place(search, &trial, &rule, stages[stage].any_gain)) {
        kept->items[kept->count - 1].gain = fall_in_error(search, &trial);
        adopt(search, &trial);
        return true;
    }
    rule_trial_clear(&trial);
    kept->count--;
    LIST_APPEND(search->stages[stage].refused, rule);
    return false;
}

/* ---- Choosing what to try ---- */

static bool overlap(const struct rule *a, const struct rule *b)
{
    return a->start < b->end && b->start < a->end;
}

/* Whoever fills a queue by themselves peaks at its limit, and shows none of their own near that. */
static bool echoes(const struct rule *rule, const struct rule *old)
{
    if (rule->kind != RULE_LIMIT || old->kind != RULE_LIMIT || !rule->limit.name ||
        old->limit.scope != LIMIT_ALL)
        return false;

    const bool by_jobs = rule->limit.jobs != UNLIMITED;
    const int64_t level = by_jobs ? rule->limit.jobs : rule->limit.cores;

    return rule->peak == (by_jobs ? old->limit.jobs : old->limit.cores) &&
           (double)level >= NEAR_THE_PEAK * (double)rule->peak;
}

static bool is_settled(const struct search *search, size_t stage, const struct rule *rule)
{
    const rule_list *kept = &search->fit->rules;
    const rule_list *refused = &search->stages[stage].refused;

    if (rules_have_subject(refused, rule) || rules_have_subject(search->barred, rule))
        return true;
    /* Jobs may drain before an outage and be stopped outright for a part of it. */
    for (const struct rule *old = kept->items; old && old < kept->items + kept->count; old++)
        if (rule_same_subject(rule, old) || echoes(rule, old) ||
            (rule->kind == old->kind && overlap(rule, old) &&
             (rule->site == old->site || rule->site == NONE || old->site == NONE)))
            return true;
    return false;
}

static struct rule *most_promising(const struct search *search, size_t stage,
                                   const rule_list *rules)
{
    struct rule *best = NULL;

    for (int32_t i = 0; i < rules->count; i++)
        if (rules->items[i].gain >= 0 && (!best || rules->items[i].gain > best->gain) &&
            !is_settled(search, stage, &rules->items[i]))
            best = &rules->items[i];
    return best;
}

/* ---- Outages and stoppages ----
 * Those that lie apart touch different jobs, so one replay tries them all, and a year needs no more
 * replays than a month. */

static int by_end(const void *left, const void *right)
{
    const struct rule *a = left;
    const struct rule *b = right;

    return (a->end > b->end) - (a->end < b->end);
}

/* The first interval that ends after the job came, if the job met it. Otherwise the job can only
 * have felt the wake of the one before. */
static int32_t interval_felt(const struct rule *batch, int32_t count, const struct observation *job,
                             int64_t new_start)
{
    int32_t low = 0;

    for (int32_t high = count; low < high;) {
        const int32_t middle = low + (high - low) / 2;

        if (batch[middle].end <= job->eligible)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count)
        return count - 1;
    return low == 0 || new_start + job->walltime > batch[low].start ? low : low - 1;
}

/* Of the fit's rules from first on, drops those that do not help enough, and credits the others. */
static void sift_intervals(struct search *search, size_t stage, int32_t first,
                           const struct rule_trial *trial)
{
    const struct evidence *evidence = search->evidence;
    rule_list *kept = &search->fit->rules;
    const int32_t count = kept->count - first;
    g_autofree struct outcome *outcomes = g_new0(struct outcome, (gsize)count);
    const double total = outcome_for(search, trial, ALL_TURNS).gain;

    for (int32_t i = 0; i < evidence->jobs.count; i++) {
        const struct observation *job = &evidence->jobs.items[i];

        if (job->simulated != NEVER)
            count_job(
                &outcomes[interval_felt(kept->items + first, count, job, trial->starts[job->row])],
                job, trial);
    }
    kept->count = first;
    for (int32_t i = 0; i < count; i++) {
        struct rule rule = kept->items[first + i];

        rule.gain = total > 0 ? fall_in_error(search, trial) * outcomes[i].gain / total : 0;
        if (outcomes[i].gain > evidence->least_event_gain && outcomes[i].helped >= LEAST_JOBS)
            kept->items[kept->count++] = rule;
        else
            LIST_APPEND(search->stages[stage].refused, rule);
    }
}

static void add_batch(struct search *search, size_t stage, rule_list *proposed)
{
    rule_list *kept = &search->fit->rules;
    const int32_t first = kept->count;

    for (const struct rule *best; (best = most_promising(search, stage, proposed));) {
        const struct rule chosen = *best;

        LIST_APPEND(*kept, chosen);
        for (int32_t i = 0; i < proposed->count; i++)
            if (overlap(&chosen, &proposed->items[i]))
                proposed->items[i].gain = -1;
    }
    qsort(kept->items + first, (size_t)(kept->count - first), sizeof *kept->items, by_end);
}

static bool try_intervals(struct search *search, size_t stage, rule_list *proposed)
{
    rule_list *kept = &search->fit->rules;
    const int32_t first = kept->count;

    add_batch(search, stage, proposed);
    while (kept->count > first && search->stages[stage].replays < stages[stage].replays) {
        const int32_t tried = kept->count;
        struct rule_trial trial;

        search->stages[stage].replays++;

        const bool ran = can_run(search, &trial);

        if (ran)
            sift_intervals(search, stage, first, &trial);
        if (ran && kept->count == tried && fall_in_error(search, &trial) > 0) {
            adopt(search, &trial);
            return true;
        }
        rule_trial_clear(&trial);
        if (kept->count == tried)
            break;
    }
    while (kept->count > first)
        LIST_APPEND(search->stages[stage].refused, kept->items[--kept->count]);
    return false;
}

/* Rules that were kept later change which jobs an interval catches. So the starts are chosen again,
 * from a replay under those rules alone. */
static void revise_starts(struct search *search)
{
    rule_list *kept = &search->fit->rules;
    g_autofree struct rule *old = g_memdup2(kept->items, (gsize)kept->count * sizeof *old);
    struct rule *revised = NULL;
    rule_list others = { 0 };
    rule_list proposed = { 0 };
    struct rule_trial trial = { 0 };
    double later_gain = 0;

    for (int32_t i = 0; i < kept->count; i++) {
        if (!rule_is_interval(&old[i])) {
            later_gain += others.count < i ? old[i].gain : 0;
            LIST_APPEND(others, old[i]);
        }
    }
    if (search->best.scores.error < WORTH_ANOTHER_LOOK * (search->best.scores.error + later_gain) &&
        run_trial(search, &others, &trial, NULL) == 0) {
        show_to_proposers(search, &trial);
        propose_stoppages(search->evidence, &proposed);
        show_to_proposers(search, &search->best);
    }
    rule_trial_clear(&trial);
    for (int32_t i = 0; i < kept->count; i++) {
        for (int32_t j = 0; j < proposed.count; j++) {
            if (rule_same_subject(&old[i], &proposed.items[j]) &&
                old[i].start != proposed.items[j].start) {
                revised = &kept->items[i];
                revised->start = proposed.items[j].start;
            }
        }
    }
    if (revised && can_run(search, &trial) && fall_in_error(search, &trial) > 0) {
        revised->gain += fall_in_error(search, &trial);
        adopt(search, &trial);
    } else if (revised) {
        rule_trial_clear(&trial);
        for (int32_t i = 0; i < kept->count; i++)
            kept->items[i] = old[i];
    }
    LIST_FREE(others);
    LIST_FREE(proposed);
}

/* ---- The search ---- */

static void run_stage(struct search *search, size_t stage, bool is_last_round)
{
    struct progress_of_stage *own = &search->stages[stage];
    rule_list proposed = { 0 };
    bool stale = true;

    /* A rule can be lost in the noise until a larger one is in place. */
    if (own->last_error > 0 && search->error > WORTH_ANOTHER_LOOK * own->last_error)
        return;
    own->refused.count = 0;
    for (int32_t failures = 0;
         failures < PATIENCE && own->replays < stages[stage].replays && search->error > 0;) {
        if (stale) {
            proposed.count = 0;
            stages[stage].propose(search->evidence, &proposed);
        }

        const struct rule *rule = most_promising(search, stage, &proposed);

        if (!rule)
            break;
        /* So slight a rule is best judged when the others are in place. */
        if (rule->kind == RULE_CYCLE && rule->gain < search->evidence->least_gain &&
            !is_last_round) {
            LIST_FREE(proposed);
            return;
        }

        const bool intervals = rule_is_interval(rule);
        const bool kept =
            intervals ? try_intervals(search, stage, &proposed) : try_rule(search, stage, *rule);

        failures = kept ? 0 : failures + 1;
        stale = kept || intervals;
    }
    own->last_error = search->error;
    LIST_FREE(proposed);
}

static void free_list(gpointer list)
{
    g_array_unref(list);
}

int search_rules(struct evidence *evidence, const rule_list *barred, struct progress progress,
                 struct fit *fit, struct error *err)
{
    struct search search = {
        .evidence = evidence, .barred = barred, .progress = progress, .fit = fit
    };
    struct rule_trial plain;

    *fit = (struct fit){ .lists = g_ptr_array_new_with_free_func(free_list) };
    evidence->lists = fit->lists;
    if (run_trial(&search, &fit->rules, &plain, err) < 0) {
        rule_trial_clear(&plain);
        return -1;
    }
    adopt(&search, &plain);
    for (size_t i = 0; i < 2 * STAGE_COUNT; i++)
        run_stage(&search, i % STAGE_COUNT, i >= STAGE_COUNT);
    revise_starts(&search);
    fit->errors = (struct errors){ plain.scores, search.best.scores };
    evidence->grid = NULL;
    rule_trial_clear(&search.best);
    for (size_t i = 0; i < STAGE_COUNT; i++)
        LIST_FREE(search.stages[i].refused);
    return 0;
}

void fit_clear(struct fit *fit)
{
    LIST_FREE(fit->rules);
    g_clear_pointer(&fit->lists, g_ptr_array_unref);
}
