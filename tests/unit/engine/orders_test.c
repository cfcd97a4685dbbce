/* A real process or copy may be late; the engine holds on to what it has until it hears. */
#include "engine/engine.h"
#include "gridfile/grid_file.h"
#include "tests/unit/runner.h"

static const char grid_text[] =
    "<grid name='g'><site name='a'><nodes count='1' cores='1'/></site>"
    "<site name='b'><storage name='disk'/></site><link from='a' to='b' rate='10b/s'/>"
    "<file name='f' size='100' at='disk'/></grid>";

static struct topology *topology;
static struct engine *engine;
static struct job_status jobs[2];
static int64_t copy;
static int32_t orders[ORDER_COPY + 1];

static void take_record(const struct record *record, void *context)
{
    (void)context;
    if (record->kind == RECORD_JOB)
        jobs[record->job->id] = *record->job;
    if (record->kind == RECORD_ORDER) {
        orders[record->order->kind]++;
        copy = record->order->kind == ORDER_COPY ? record->order->transfer : copy;
    }
}

static void set_up(void)
{
    struct grid_options options;
    struct error err = { 0 };

    engine_options_init(&options);
    topology = grid_file_parse(grid_text, "grid", NULL, &err);
    ck_assert_msg(topology, "%s", err.message);
    engine = engine_create(topology, &options, 0, (struct record_sink){ take_record, NULL }, &err);
}

static void tear_down(void)
{
    engine_destroy(engine);
    topology_destroy(topology);
}

/* Of one core for 100 s. */
static void submit(int64_t id, bool executed, int64_t deadline, bool with_input)
{
    struct job_spec spec = JOB_SPEC_INIT;
    struct shape shape = { 0 };

    shape_of_cores(&shape, 1);
    spec.id = id;
    spec.shape = &shape;
    spec.walltime = spec.runtime = 100 * SECOND;
    spec.executed = executed;
    spec.deadline = deadline ? deadline * SECOND : NEVER;
    spec.inputs = &(struct job_file){ "f", SIZE_UNKNOWN, NONE };
    spec.input_count = with_input;
    ck_assert_int_eq(engine_submit(engine, &spec, NULL), 0);
    shape_clear(&shape);
    engine_run_until(engine, 0);
}

START_TEST(a_late_end_keeps_the_core)
{
    submit(0, true, 0, false);
    submit(1, false, 0, false);
    engine_run_until(engine, 130 * SECOND);
    engine_drain(engine);
    ck_assert_int_eq(jobs[1].state, JOB_QUEUED);
    ck_assert_int_eq(engine_now(engine), 130 * SECOND);
    engine_confirm_end(engine, 0, 2, 0);
    ck_assert_int_eq(jobs[0].state, JOB_RUNNING);
    engine_confirm_end(engine, 0, 1, EXIT_WALLTIME);
    engine_drain(engine);
    ck_assert_int_eq(jobs[0].outcome, OUTCOME_KILLED);
    ck_assert_int_eq(jobs[1].start, 130 * SECOND);
    ck_assert_int_eq(orders[ORDER_START], 1);
}
END_TEST

START_TEST(a_late_end_displaces_a_booking)
{
    submit(0, true, 0, false);
    submit(1, false, 205, false);
    ck_assert_int_eq(jobs[1].start, 100 * SECOND);
    engine_run_until(engine, 130 * SECOND);
    ck_assert_int_eq(jobs[1].outcome, OUTCOME_REJECTED);
    ck_assert(jobs[1].displaced);
}
END_TEST

START_TEST(a_late_copy_delays_the_start)
{
    submit(0, true, _i ? 500 : 0, true);
    engine_run_until(engine, 25 * SECOND);
    ck_assert_int_eq(orders[ORDER_START], 0);
    engine_confirm_arrival(engine, copy);
    engine_run_until(engine, 25 * SECOND);
    ck_assert_int_eq(jobs[0].start, 25 * SECOND);
    ck_assert_int_eq(jobs[0].limit, 125 * SECOND);
    ck_assert_int_eq(orders[ORDER_COPY], 1);
}
END_TEST

START_TEST(an_early_copy_still_takes_its_time)
{
    submit(0, true, 0, true);
    engine_confirm_arrival(engine, copy);
    engine_drain(engine);
    ck_assert_int_eq(jobs[0].start, 10 * SECOND);
}
END_TEST

START_TEST(a_suspended_run_uses_no_time)
{
    submit(0, false, 0, false);
    engine_run_until(engine, 40 * SECOND);
    ck_assert_int_eq(engine_suspend(engine, 0, true, NULL), 0);
    engine_run_until(engine, 1000 * SECOND);
    ck_assert_int_eq(engine_suspend(engine, 0, false, NULL), 0);
    engine_drain(engine);
    ck_assert_int_eq(jobs[0].outcome, OUTCOME_SUCCEEDED);
    ck_assert_int_eq(jobs[0].end, 1060 * SECOND);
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
