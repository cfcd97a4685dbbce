#include "calibrate/contests.h"

#include "base/events.h"
#include "base/rng.h"

#include <math.h>

#define STARTS_SAMPLED 3000
#define RIVALS_TRIED 12
#define RIVALS_KEPT 2
/* A job that starts within this time may have been chosen in the same pass. */
#define SAME_PASS MINUTE

enum sweep_event { EVENT_END, EVENT_ARRIVAL };

struct account {
    int64_t jobs, cores, charged_to;
    double used[HALF_LIVES];
    bool seen;
};

struct sweep {
    const struct evidence *evidence;
    struct account *accounts[SHARER_KINDS]; /* by name, after one for no name */
    struct account all;
    LIST_OF(int32_t) waiting; /* observations, some of which have started since */
    struct rng rng;
    struct contests found;
};

static struct account *account_of(const struct sweep *sweep, const struct observation *job,
                                  int32_t kind)
{
    return &sweep->accounts[kind][(kind == CREDENTIAL_USER ? job->user : job->group) + 1];
}

static void charge(struct account *account, int64_t time)
{
    for (int32_t i = 0; i < HALF_LIVES && time > account->charged_to; i++) {
        const double left = exp2((double)(account->charged_to - time) / (double)half_life_at(i));

        account->used[i] = account->used[i] * left + (double)account->cores * (1 - left);
    }
    account->charged_to = MAX(account->charged_to, time);
}

static void count_run(struct sweep *sweep, const struct observation *job, int64_t sign,
                      int64_t time)
{
    for (int32_t kind = 0; kind <= SHARER_KINDS; kind++) {
        struct account *account = kind < SHARER_KINDS ? account_of(sweep, job, kind) : &sweep->all;

        /* As in a replay, which knows of no use before its window. */
        charge(account, MAX(time, sweep->evidence->replay->window.start));
        account->jobs += sign;
        account->cores += sign * job->cores;
        if (kind < SHARER_KINDS && !account->seen)
            sweep->found.sharer_counts[kind]++;
        account->seen = true;
    }
}

static struct contender contender_at(struct sweep *sweep, const struct observation *job,
                                     int64_t time)
{
    const struct account *user = account_of(sweep, job, CREDENTIAL_USER);
    struct contender contender = { job, user->jobs + 1, user->cores + job->cores, { { 0 } } };

    charge(&sweep->all, time);
    for (int32_t kind = 0; kind < SHARER_KINDS; kind++) {
        struct account *account = account_of(sweep, job, kind);

        charge(account, time);
        for (int32_t i = 0; i < HALF_LIVES; i++)
            if (sweep->all.used[i] > 0)
                contender.shares[kind][i] = 100 * account->used[i] / sweep->all.used[i];
    }
    return contender;
}

static bool is_rival(const struct observation *other, const struct observation *job)
{
    return other->start > job->start + SAME_PASS && other->site == job->site &&
           (other->user != job->user || other->queue != job->queue) && other->cores <= job->cores &&
           other->walltime <= job->walltime && other->memory <= job->memory &&
           other->gpus <= job->gpus;
}

static void sample_rivals(struct sweep *sweep, const struct observation *job)
{
    const struct observation *last = NULL;
    int32_t kept = 0;

    for (int32_t tried = 0;
         tried < MIN(RIVALS_TRIED, 2 * sweep->waiting.count) && kept < RIVALS_KEPT;) {
        int32_t *slot = &sweep->waiting.items[rng_below(&sweep->rng, sweep->waiting.count)];
        const struct observation *other = &sweep->evidence->jobs.items[*slot];

        if (other->start <= job->start) {
            *slot = sweep->waiting.items[--sweep->waiting.count];
            continue;
        }
        tried++;
        if (other == last || !is_rival(other, job))
            continue;

        const struct contest contest = { { contender_at(sweep, job, job->start),
                                           contender_at(sweep, other, job->start) } };

        LIST_APPEND(sweep->found.halves[job->half], contest);
        last = other;
        kept++;
    }
}

struct contests contests_find(const struct evidence *evidence)
{
    const struct observation *jobs = evidence->jobs.items;
    const int32_t stride = evidence->scored_count / STARTS_SAMPLED + 1;
    struct sweep sweep = { .evidence = evidence, .rng = rng_stream(1, "contests") };
    struct event_queue events = { 0 };

    for (int32_t kind = 0; kind < SHARER_KINDS; kind++)
        sweep.accounts[kind] =
            g_new0(struct account, (gsize)names_count(evidence->replay->workload->names) + 1);
    for (int32_t i = 0; i < evidence->jobs.count; i++)
        if (jobs[i].start > jobs[i].eligible + SAME_PASS)
            events_push(&events,
                        (struct event){ jobs[i].eligible + SAME_PASS, i, i, EVENT_ARRIVAL });
    for (int32_t i = 0; i < evidence->jobs.count; i++) {
        while (events.count > 0 && events_first(&events)->time <= jobs[i].start) {
            const struct event event = events_pop(&events);

            if (event.kind == EVENT_END)
                count_run(&sweep, &jobs[event.id], -1, event.time);
            else
                LIST_APPEND(sweep.waiting, (int32_t)event.id);
        }
        if (jobs[i].scored && i % stride == 0)
            sample_rivals(&sweep, &jobs[i]);
        count_run(&sweep, &jobs[i], 1, jobs[i].start);
        events_push(&events, (struct event){ jobs[i].start + jobs[i].runtime, i, i, EVENT_END });
    }
    for (int32_t kind = 0; kind < SHARER_KINDS; kind++)
        g_free(sweep.accounts[kind]);
    LIST_FREE(sweep.waiting);
    events_clear(&events);
    return sweep.found;
}

void contests_clear(struct contests *contests)
{
    for (enum half half = 0; half < HALVES; half++)
        LIST_FREE(contests->halves[half]);
}
