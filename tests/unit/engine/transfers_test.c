/* A transfer method that books nothing, guesses 50 s, and changes its mind when the test says so.
 * Nothing outside it may rely on the guess. */
#include "engine/foresight.h"
#include "grid/data/transfers.h"
#include "tests/unit/engine/small_grid.h"
#include "tests/unit/runner.h"

static int32_t finished, cancelled;

static void *create(const struct grid *grid)
{
    (void)grid;
    finished = cancelled = 0;
    return NULL;
}

static void estimate(const struct movement_request *request, struct movement *movement,
                     struct trial_booking *trial, void *state)
{
    (void)trial;
    (void)state;
    movement->arrival = request->from + 50 * SECOND;
}

static void submit(struct grid *grid, struct transfer *transfer, void *state)
{
    (void)state;
    transfer_set_timer(grid, transfer, transfer->movement.arrival);
}

static int64_t expected_arrival(const struct transfer *transfer, void *state)
{
    (void)state;
    return transfer->timer;
}

static void finish(struct grid *grid, struct transfer *transfer, void *state)
{
    (void)grid;
    (void)transfer;
    (void)state;
    finished++;
}

static void cancel(struct grid *grid, struct transfer *transfer, void *state)
{
    (void)grid;
    (void)transfer;
    (void)state;
    cancelled++;
}

static const struct transfer_method fickle = {
    .create = create,
    .destroy = g_free,
    .estimate = estimate,
    .submit = submit,
    .resume = submit,
    .expected_arrival = expected_arrival,
    .finish = finish,
    .cancel = cancel,
};

static struct small_grid small;

static void set_up(void)
{
    small_grid_open(&small, NULL);
    transfers_set_method(engine_grid(small.engine), CLASS_BEST_EFFORT, &fickle);
}

static void tear_down(void)
{
    small_grid_close(&small);
}

static void submit_reader(int64_t id, int64_t deadline)
{
    struct job_spec spec = small_grid_job(id);

    spec.deadline = deadline;
    small_grid_reads(&spec);
    small_grid_submit(&small, spec);
}

static void move_arrival(int64_t time)
{
    struct grid *grid = engine_grid(small.engine);

    transfer_set_timer(grid, transfer_find(grid, 0), time);
}

static void note_arrival(const struct flow_progress *flow, void *arrival)
{
    *(int64_t *)arrival = flow->arrival;
}

START_TEST(jobs_follow_an_arrival_that_moves)
{
    const int64_t arrival = (_i ? 80 : 20) * SECOND;
    int64_t shown = 0;

    submit_reader(0, NEVER);
    submit_reader(1, NEVER);
    ck_assert_int_eq(small.jobs[0].stage_in_end, 50 * SECOND);
    move_arrival(arrival);
    engine_each_flow(small.engine, 1, note_arrival, &shown);
    ck_assert_int_eq(shown, arrival);
    ck_assert_int_eq(engine_next_event(small.engine), arrival);
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[0].start, arrival);
    ck_assert_int_eq(small.jobs[0].stage_in_end, arrival);
    ck_assert_int_eq(small.jobs[1].stage_in_end, arrival);
    ck_assert_int_eq(finished, 1);
}
END_TEST

START_TEST(a_transfer_may_wait_until_it_is_cancelled)
{
    submit_reader(0, NEVER);
    move_arrival(NEVER);
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[0].state, JOB_STAGING_IN);
    ck_assert_int_eq(engine_delete(small.engine, 0, NULL), 0);
    ck_assert_int_eq(cancelled, 1);
    ck_assert_int_eq(finished, 0);
}
END_TEST

START_TEST(a_job_with_a_deadline_still_books_its_own)
{
    submit_reader(0, NEVER);
    submit_reader(1, 500 * SECOND);
    ck_assert_int_eq(transfer_promised_arrival(engine_grid(small.engine),
                                               transfer_find(engine_grid(small.engine), 0)),
                     NEVER);
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[1].start, 10 * SECOND);
    ck_assert_int_eq(finished, 1);
}
END_TEST

START_TEST(a_job_is_done_when_its_output_has_arrived)
{
    struct job_spec spec = small_grid_job(0);

    spec.outputs = &(struct job_file){ "o", 100, 1 };
    spec.output_count = 1;
    small_grid_submit(&small, spec);
    engine_run_until(small.engine, 100 * SECOND);
    move_arrival(400 * SECOND);
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[0].done, 400 * SECOND);
}
END_TEST

SUITE("engine transfers")
{
    tcase_add_checked_fixture(tc, set_up, tear_down);
    tcase_add_loop_test(tc, jobs_follow_an_arrival_that_moves, 0, 2);
    tcase_add_test(tc, a_transfer_may_wait_until_it_is_cancelled);
    tcase_add_test(tc, a_job_with_a_deadline_still_books_its_own);
    tcase_add_test(tc, a_job_is_done_when_its_output_has_arrived);
}
