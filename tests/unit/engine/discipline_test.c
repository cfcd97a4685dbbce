/* A discipline that uses the whole interface. It acts only when it polls, every 30 s; it lets a job
 * of higher priority preempt the one that runs; and it remembers having done so, for it does that
 * only once. */
#include "grid/run/invoker.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/state/discipline.h"
#include "tests/unit/engine/small_grid.h"
#include "tests/unit/runner.h"

#define POLL (30 * SECOND)

struct polling {
    struct job *running;
    bool has_preempted;
};

static void *create(const struct grid *grid)
{
    (void)grid;
    return g_new0(struct polling, 1);
}

static void archive_polling(struct archive archive, const struct run_queue *queue, void *state)
{
    struct polling *polling = state;

    if (queue->index == 0)
        archive_flag(archive, "has_preempted", &polling->has_preempted);
}

static void count_run(struct job *job, int32_t sign, void *state)
{
    struct polling *polling = state;

    polling->running = sign > 0 ? job : NULL;
}

static int64_t pass(struct grid *grid, struct run_queue *queue, void *state)
{
    struct polling *polling = state;
    struct job *head = job_queue_first(&queue->jobs);

    if (!head)
        return NEVER;
    if (grid->now % POLL != 0)
        return grid->now - grid->now % POLL + POLL;
    if (polling->running && head->priority > polling->running->priority && !polling->has_preempted)
        polling->has_preempted = invoker_preempt(grid, polling->running);
    queued_job_start_if_fits(grid, queue, head);
    return NEVER;
}

static const struct discipline discipline_polling = {
    .choice = { "polling", "for this test" },
    .create = create,
    .destroy = g_free,
    .archive = archive_polling,
    .pass = pass,
    .count_run = count_run,
};

static struct small_grid small;

static void set_up(void)
{
    small_grid_open(&small, &discipline_polling);
}

static void tear_down(void)
{
    small_grid_close(&small);
}

static void submit_urgent(int64_t id, int64_t seconds)
{
    struct job_spec spec = small_grid_job(id);

    spec.priority = 1;
    engine_run_until(small.engine, seconds * SECOND);
    small_grid_submit(&small, spec);
}

START_TEST(the_timer_brings_a_pass_also_after_a_restore)
{
    submit_urgent(0, 10);
    ck_assert_int_eq(small.jobs[0].state, JOB_QUEUED);
    if (_i)
        small_grid_restore(&small, NULL);
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[0].start, 30 * SECOND);
}
END_TEST

START_TEST(a_preempted_job_runs_again)
{
    small_grid_submit(&small, small_grid_job(0));
    submit_urgent(1, 10);
    if (_i)
        small_grid_restore(&small, NULL);
    engine_drain(small.engine);
    ck_assert_int_eq(small.interrupted.reason_code, REASON_PREEMPTED);
    ck_assert_int_eq(small.interrupted.end, 30 * SECOND);
    ck_assert_int_eq(small.jobs[1].start, 30 * SECOND);
    ck_assert_int_eq(small.jobs[0].start, 150 * SECOND);
    ck_assert_int_eq(small.jobs[0].run_count, 2);
    ck_assert_int_eq(small.jobs[0].outcome, OUTCOME_SUCCEEDED);
}
END_TEST

START_TEST(its_state_survives_a_restore)
{
    small_grid_submit(&small, small_grid_job(0));
    submit_urgent(1, 10);
    engine_run_until(small.engine, 160 * SECOND);
    small_grid_restore(&small, NULL);
    submit_urgent(2, 170);
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[0].run_count, 2);
    ck_assert_int_eq(small.jobs[2].start, 270 * SECOND);
}
END_TEST

START_TEST(a_job_that_runs_once_or_has_a_deadline_is_not_preempted)
{
    struct job_spec spec = small_grid_job(0);

    spec.rerunnable = _i;
    spec.deadline = _i ? 500 * SECOND : NEVER;
    small_grid_submit(&small, spec);
    submit_urgent(1, 10);
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[0].end, 100 * SECOND);
    ck_assert_int_eq(small.jobs[1].start, 120 * SECOND);
}
END_TEST

START_TEST(a_real_process_keeps_its_core_until_it_has_ended)
{
    struct job_spec spec = small_grid_job(0);

    spec.executed = true;
    small_grid_submit(&small, spec);
    submit_urgent(1, 10);
    engine_run_until(small.engine, 40 * SECOND);
    ck_assert_int_eq(small.orders[ORDER_END], 1);
    ck_assert_int_eq(small.jobs[1].state, JOB_QUEUED);
    if (_i)
        small_grid_restore(&small, NULL);
    ck_assert_int_eq(small.orders[ORDER_END], 1 + _i);
    engine_confirm_end(small.engine, 0, 1, 143);
    ck_assert_int_eq(small.interrupted.reason_code, REASON_PREEMPTED);
    ck_assert_int_eq(small.interrupted.end, 40 * SECOND);
}
END_TEST

SUITE("engine discipline")
{
    tcase_add_checked_fixture(tc, set_up, tear_down);
    tcase_add_loop_test(tc, the_timer_brings_a_pass_also_after_a_restore, 0, 2);
    tcase_add_loop_test(tc, a_preempted_job_runs_again, 0, 2);
    tcase_add_test(tc, its_state_survives_a_restore);
    tcase_add_loop_test(tc, a_job_that_runs_once_or_has_a_deadline_is_not_preempted, 0, 2);
    tcase_add_loop_test(tc, a_real_process_keeps_its_core_until_it_has_ended, 0, 2);
}
