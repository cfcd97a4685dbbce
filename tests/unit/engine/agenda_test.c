/* What every event passes through: the agenda, and the table that finds its job. */
#include "base/agenda.h"
#include "base/rng.h"
#include "grid/state/job.h"
#include "tests/unit/runner.h"

#define JOBS 1500

START_TEST(an_agenda_gives_what_a_heap_gives)
{
    struct rng rng = rng_stream(1, "agenda");
    struct agenda agenda = { 0 };
    struct event_queue heap = { 0 };

    for (int64_t id = 0; id < 2000 || heap.count > 0; id++) {
        const struct event event = { rng_below(&rng, 6), id, id, (int32_t)rng_below(&rng, 3) };

        if (id < 2000 && (heap.count == 0 || rng_below(&rng, 2))) {
            agenda_push(&agenda, event);
            events_push(&heap, event);
        } else {
            ck_assert_int_eq(agenda_pop(&agenda).id, events_pop(&heap).id);
        }
        ck_assert(!agenda_at(&agenda, heap.count));
        ck_assert(heap.count == 0 || agenda_at(&agenda, heap.count - 1));
    }
    ck_assert_ptr_null(agenda_first(&agenda));
    agenda_clear(&agenda);
    events_clear(&heap);
}
END_TEST

START_TEST(jobs_are_found_even_if_their_ids_collide)
{
    struct grid *grid = g_new0(struct grid, 1);
    int32_t seen = 0;

    job_table_init(&grid->jobs);
    for (int64_t i = 0; i < JOBS; i++)
        job_table_add(&grid->jobs, job_new(i * 64));
    for (int64_t i = 0; i < JOBS; i += 3) {
        struct job *job = job_find(grid, i * 64);

        job_table_remove(&grid->jobs, job);
        job_free(job);
    }
    for (int64_t i = 0; i < JOBS; i++)
        ck_assert(i % 3 ? job_find(grid, i * 64)->id == i * 64 : !job_find(grid, i * 64));
    for (const struct job *job = NULL; (job = job_table_next(&grid->jobs, job));)
        seen++;
    ck_assert_int_eq(seen, JOBS * 2 / 3);
    grid_free_jobs(grid);
    g_free(grid);
}
END_TEST

SUITE("agenda")
{
    tcase_add_test(tc, an_agenda_gives_what_a_heap_gives);
    tcase_add_test(tc, jobs_are_found_even_if_their_ids_collide);
}
