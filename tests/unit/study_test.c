#include "study/infer_grid.h"
#include "study/study.h"
#include "tests/unit/runner.h"

#define JOBS 10

static struct workload *two_queues(void)
{
    struct workload *workload = workload_create();
    struct job_traits traits = JOB_TRAITS_INIT;

    workload->format = WORKLOAD_SWF;
    traits.shape = workload_add_cores(workload, 1);
    for (int32_t row = 0; row < JOBS; row++) {
        traits.queue = names_add(workload->names, row % 2 ? "1" : "2");

        const struct workload_job job = { .submit = row * MINUTE,
                                          .runtime = HOUR,
                                          .walltime = HOUR,
                                          .traits = workload_add_traits(workload, &traits) };
        const struct recorded_run run = { .eligible = job.submit, .start = NEVER };

        ck_assert_int_eq(workload_add_job(workload, "j", job, &run, NULL, NULL), 0);
    }
    workload_finish(workload);
    return workload;
}

static struct study *study_at_load(const struct workload *workload, const struct topology *grid,
                                   const char *load)
{
    struct settings *settings = settings_create();
    struct error err = { 0 };

    settings_set(settings, "sites-from", "queue", NULL, NULL);
    settings_set(settings, "data", "files=4", NULL, NULL);
    settings_set(settings, "slack", "2", NULL, NULL);
    settings_set(settings, "load", load, NULL, NULL);

    struct study *study = study_create(workload, grid, settings, &err);

    ck_assert_msg(study, "%s", err.message);
    settings_destroy(settings);
    return study;
}

START_TEST(studies_share_a_workload_and_a_grid)
{
    struct workload *workload = two_queues();
    g_autoptr(GString) how = g_string_new(NULL);
    struct topology *grid = infer_grid(workload, false, how, NULL);

    topology_add_storage(grid, &(struct storage){ "disk", 0, UNLIMITED, UNLIMITED }, NULL);

    struct study *fast = study_at_load(workload, grid, "2");
    struct study *slow = study_at_load(workload, grid, "0.5");

    ck_assert_int_eq(workload_needs(fast->workload, 4).deadline, 2 * MINUTE + 2 * HOUR);
    ck_assert_int_eq(fast->grid->file_count, 4);
    study_destroy(fast);
    ck_assert_int_eq(workload_needs(slow->workload, 4).deadline, 8 * MINUTE + 2 * HOUR);
    ck_assert_int_eq(workload_needs(slow->workload, 4).inputs.count, 3);
    study_destroy(slow);
    ck_assert_int_eq(workload_job(workload, 4).submit, 4 * MINUTE);
    ck_assert_int_eq(workload_eligible(workload, 4), 4 * MINUTE);
    ck_assert_int_eq(workload_traits(workload, 4)->origin, NONE);
    ck_assert_int_eq(names_count(workload->names), 2);
    ck_assert_ptr_null(workload->needs);
    ck_assert_int_eq(grid->file_count, 0);
    topology_destroy(grid);
    workload_destroy(workload);
}
END_TEST

SUITE("study")
{
    tcase_add_test(tc, studies_share_a_workload_and_a_grid);
}
