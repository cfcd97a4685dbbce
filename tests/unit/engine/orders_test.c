/* A real process or copy may be late; the engine holds on to what it has until it hears. */
#include "tests/unit/engine/small_grid.h"
#include "tests/unit/runner.h"

static struct small_grid small;

static void set_up(void)
{
    small_grid_open(&small, NULL);
}

static void tear_down(void)
{
    small_grid_close(&small);
}

static void submit(int64_t id, bool executed, int64_t deadline, bool with_input)
{
    struct job_spec spec = small_grid_job(id);

    spec.executed = executed;
    spec.deadline = deadline ? deadline * SECOND : NEVER;
    if (with_input)
        small_grid_reads(&spec);
    small_grid_submit(&small, spec);
}

START_TEST(a_late_end_keeps_the_core)
{
    submit(0, true, 0, false);
    submit(1, false, 0, false);
    engine_run_until(small.engine, 130 * SECOND);
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[1].state, JOB_QUEUED);
    ck_assert_int_eq(engine_now(small.engine), 130 * SECOND);
    engine_confirm_end(small.engine, 0, 2, 0);
    ck_assert_int_eq(small.jobs[0].state, JOB_RUNNING);
    engine_confirm_end(small.engine, 0, 1, EXIT_WALLTIME);
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[0].outcome, OUTCOME_KILLED);
    ck_assert_int_eq(small.jobs[1].start, 130 * SECOND);
    ck_assert_int_eq(small.orders[ORDER_START], 1);
}
END_TEST

START_TEST(a_late_end_displaces_a_booking)
{
    submit(0, true, 0, false);
    submit(1, false, 205, false);
    ck_assert_int_eq(small.jobs[1].start, 100 * SECOND);
    engine_run_until(small.engine, 130 * SECOND);
    ck_assert_int_eq(small.jobs[1].outcome, OUTCOME_REJECTED);
    ck_assert(small.jobs[1].displaced);
}
END_TEST

START_TEST(a_late_copy_delays_the_start)
{
    submit(0, true, _i ? 500 : 0, true);
    engine_run_until(small.engine, 25 * SECOND);
    ck_assert_int_eq(small.orders[ORDER_START], 0);
    engine_confirm_arrival(small.engine, small.copy);
    engine_run_until(small.engine, 25 * SECOND);
    ck_assert_int_eq(small.jobs[0].start, 25 * SECOND);
    ck_assert_int_eq(small.jobs[0].limit, 125 * SECOND);
    ck_assert_int_eq(small.orders[ORDER_COPY], 1);
}
END_TEST

START_TEST(an_early_copy_still_takes_its_time)
{
    submit(0, true, 0, true);
    engine_confirm_arrival(small.engine, small.copy);
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[0].start, 10 * SECOND);
}
END_TEST

START_TEST(a_suspended_run_uses_no_time)
{
    submit(0, false, 0, false);
    engine_run_until(small.engine, 40 * SECOND);
    ck_assert_int_eq(engine_suspend(small.engine, 0, true, NULL), 0);
    engine_run_until(small.engine, 1000 * SECOND);
    ck_assert_int_eq(engine_suspend(small.engine, 0, false, NULL), 0);
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[0].outcome, OUTCOME_SUCCEEDED);
    ck_assert_int_eq(small.jobs[0].end, 1060 * SECOND);
}
END_TEST

SUITE("engine orders")
{
    tcase_add_checked_fixture(tc, set_up, tear_down);
    tcase_add_test(tc, a_late_end_keeps_the_core);
    tcase_add_test(tc, a_late_end_displaces_a_booking);
    tcase_add_loop_test(tc, a_late_copy_delays_the_start, 0, 2);
    tcase_add_test(tc, an_early_copy_still_takes_its_time);
    tcase_add_test(tc, a_suspended_run_uses_no_time);
}
