/* The blocked queue against a plain array. */
#include "base/rng.h"
#include "grid/state/job.h"
#include "grid/state/job_queue.h"
#include "tests/unit/runner.h"

#define JOBS 900

static struct job *jobs;
static struct need needs[JOBS];
static bool queued[JOBS];

static bool goes_before(const struct job *a, const struct job *b)
{
    return a->rank != b->rank ? a->rank < b->rank : a->serial < b->serial;
}

static const struct job *next_by_brute_force(const struct job *last, struct queue_filter filter)
{
    const struct job *next = NULL;

    for (int32_t i = 0; i < JOBS; i++)
        if (queued[i] && needs[i].cores <= filter.cores && jobs[i].walltime <= filter.walltime &&
            (needs[i].cores <= filter.narrow_cores || jobs[i].walltime <= filter.short_walltime) &&
            (!last || goes_before(last, &jobs[i])) && (!next || goes_before(&jobs[i], next)))
            next = &jobs[i];
    return next;
}

static void toggle(struct job_queue *queue, int64_t index)
{
    if (queued[index])
        job_queue_remove(queue, &jobs[index]);
    else
        job_queue_insert(queue, &jobs[index]);
    queued[index] = !queued[index];
}

static void rank_by_chance(struct job *job, void *rng)
{
    job->rank = rng_below(rng, 3);
}

START_TEST(finds_the_jobs_in_order_while_it_changes)
{
    struct rng rng = rng_stream(_i, "queue");
    struct job_queue queue = { 0 };

    jobs = g_new(struct job, JOBS);
    for (int32_t i = 0; i < JOBS; i++) {
        needs[i].cores = 1 + rng_below(&rng, 200);
        jobs[i] = (struct job){ .serial = i, .need = &needs[i], .walltime = rng_below(&rng, 200) };
        queued[i] = false;
        toggle(&queue, i);
    }
    for (int32_t round = 0; queue.count > 0; round++) {
        const struct queue_filter filter = { 1 + round, 150 + rng_below(&rng, 100),
                                             rng_below(&rng, 3 + round / 4), rng_below(&rng, 40) };
        struct queue_cursor cursor = { 0 };

        if (round % 40 == 20)
            job_queue_sort(&queue, rank_by_chance, &rng);
        for (const struct job *job = NULL;;) {
            const struct job *wanted = next_by_brute_force(job, filter);

            job = job_queue_seek(&queue, &cursor, &filter);
            ck_assert_ptr_eq(job, wanted);
            if (!job)
                break;
            if (rng_below(&rng, 2))
                toggle(&queue, job->serial);
            if (rng_below(&rng, 4) == 0)
                toggle(&queue, rng_below(&rng, JOBS));
        }
        ck_assert_ptr_eq(job_queue_first(&queue), next_by_brute_force(NULL, QUEUE_ANY));
    }
    job_queue_clear(&queue);
    g_free(jobs);
}
END_TEST

SUITE("job queue")
{
    tcase_add_loop_test(tc, finds_the_jobs_in_order_while_it_changes, 0, 4);
}
