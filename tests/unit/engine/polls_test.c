/* The discipline "maui" leaves out the polls that would only repeat the last. */
#include "engine/internal.h"
#include "grid/state/discipline.h"
#include "grid/state/run_queue.h"
#include "tests/unit/engine/random_grid.h"
#include "tests/unit/engine/small_grid.h"
#include "tests/unit/runner.h"

#include <inttypes.h>
#include <stdlib.h>

#define JOBS 40
#define CASES_EACH 25
#define END (3000 * SECOND)

static int64_t passes;

static int64_t count_pass(struct grid *grid, struct run_queue *queue, void *state)
{
    passes++;
    return discipline_maui.pass(grid, queue, state);
}

static int64_t pass_at_every_poll(struct grid *grid, struct run_queue *queue, void *state)
{
    discipline_maui.pass(grid, queue, state);
    return queue->jobs.count > 0 ? grid->now + grid->poll : NEVER;
}

static void log_start(const struct record *record, void *log)
{
    if (record->kind != RECORD_JOB || record->job->state != JOB_RUNNING)
        return;
    g_string_append_printf(log, "\n%" PRId64 " job %" PRId64, record->time, record->job->id);
    for (int32_t i = 0; i < record->job->share_count; i++)
        g_string_append_printf(log, " %d", record->job->shares[i].node);
}

/* The caller frees the log. */
static char *run_trial(int64_t seed, bool every_poll)
{
    struct rng rng = rng_stream(seed, "polls");
    struct topology *topology = random_topology(seed, seed % 4 == 0, seed % 3 * 2);
    struct discipline discipline = discipline_maui;
    struct grid_options options;
    GString *log = g_string_new(NULL);

    if (!topology->rules.policy)
        topology->rules.policy = random_policy(seed);
    if (every_poll)
        discipline.pass = pass_at_every_poll;
    engine_options_init(&options);
    engine_options_set(&options, "model", seed % 2 ? "1" : "2", NULL);
    options.discipline = &discipline;

    struct engine *engine =
        engine_create(topology, &options, 0, (struct record_sink){ log_start, log }, NULL);

    /* Jobs come before the poll of their instant, as in a replay. */
    for (int64_t id = 0, time = 0; id < JOBS; id++) {
        struct random_job job;

        random_job(&rng, topology, id, time, &job);
        job.spec.deadline = one_in(&rng, 5) ? job.spec.deadline : NEVER;
        job.spec.input_count = job.spec.output_count = 0;
        engine_submit(engine, &job.spec, NULL);
        shape_clear(&job.shape);
        if (one_in(&rng, 4)) {
            time += (1 + rng_below(&rng, 90)) * SECOND;
            engine_run_until(engine, time - 1);
        }
    }
    engine_run_until(engine, END);
    engine_destroy(engine);
    topology_destroy(topology);
    return g_string_free(log, FALSE);
}

START_TEST(the_polls_that_are_left_out_change_no_start)
{
    for (int64_t seed = _i * CASES_EACH; seed < (_i + 1) * CASES_EACH; seed++) {
        g_autofree char *all = run_trial(seed, true);
        g_autofree char *fewer = run_trial(seed, false);
        size_t same = 0;

        while (all[same] && all[same] == fewer[same])
            same++;

        const size_t shown = same - MIN(same, 40);

        ck_assert_msg(all[same] == fewer[same],
                      "seed %" PRId64 ":\n%.120s\nbut with fewer:\n%.120s", seed, all + shown,
                      fewer + shown);
    }
}
END_TEST

START_TEST(a_year_of_waiting_takes_about_a_pass_a_week)
{
    struct discipline discipline = discipline_maui;
    struct small_grid small;

    discipline.pass = count_pass;
    passes = 0;
    small_grid_open(&small, &discipline);
    for (int64_t id = 0; id < 2; id++) {
        struct job_spec spec = small_grid_job(id);

        spec.walltime = spec.runtime = 365 * DAY;
        small_grid_submit(&small, spec);
    }
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[1].start, 365 * DAY);
    ck_assert_int_lt(passes, 60);
    small_grid_close(&small);
}
END_TEST

SUITE("engine polls")
{
    const char *rounds = getenv("PBSGRID_ROUNDS");

    tcase_add_loop_test(tc, the_polls_that_are_left_out_change_no_start, 0,
                        rounds ? (int)g_ascii_strtoll(rounds, NULL, 10) : 2);
    tcase_add_test(tc, a_year_of_waiting_takes_about_a_pass_a_week);
}
