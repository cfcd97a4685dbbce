/* The batch layer by itself: no socket, no store. */
#include "batch/lifecycle/lifecycle.h"
#include "batch/rules/administer.h"
#include "batch/rules/draft.h"
#include "batch/rules/revise.h"
#include "batch/rules/runs.h"
#include "gridfile/grid_file.h"
#include "lib/base/pbs_error.h"
#include "tests/unit/runner.h"

#include <string.h>
#include <unistd.h>

#define MINUTES(count) ((int64_t)(count)*60 * SECOND)

static const char plain_grid[] =
    "<grid name='test'><site name='a'><nodes count='4' cores='1'/></site></grid>";

static struct topology *topology;
static struct batch *batch;
static struct caller caller;
static struct error err;

static void open_system(const char *grid)
{
    struct grid_options options;

    engine_options_init(&options);
    topology = grid_file_parse(grid, "grid", NULL, &err);
    ck_assert_msg(topology, "%s", err.message);
    batch = batch_create((struct batch_terms){ "s", "s", .lenient = false }, config_create(),
                         (struct batch_observer){ 0 });

    struct engine *engine = engine_create(topology, &options, 0, batch_sink(batch), &err);

    ck_assert_msg(engine, "%s", err.message);
    config_fill(batch->config, "s", false, 0);
    batch_attach(batch, engine);
    ck_assert_int_eq(caller_identify(&caller, batch, getuid(), getgid(), &err), 0);
}

static void close_system(void)
{
    batch_destroy(batch);
    topology_destroy(topology);
}

static void set_up(void)
{
    open_system(plain_grid);
}

/* From "name=value name.resource=value". */
static struct attribute_list attributes_of(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    struct attribute_list list = { 0 };

    for (char **word = words; *word; word++) {
        g_auto(GStrv) sides = g_strsplit(*word, "=", 2);
        g_auto(GStrv) names = g_strsplit(sides[0], ".", 2);

        list_add(&list, names[0], names[1], sides[1]);
    }
    return list;
}

static void set_queue(const char *name, const char *text)
{
    g_auto(attribute_list_t) changes = attributes_of(text);
    const struct attribute_edit edit = { queue_attributes, &changes, .rank = RANK_MANAGER };
    const int status = config_find_queue(batch->config, name)
                           ? administer_edit_queues(batch, name, &edit, &err)
                           : administer_create_queue(batch, name, &edit, &err);

    ck_assert_msg(status == 0, "%s", err.message);
    batch_settle(batch);
}

/* The job, or an array's first member; NULL if it is refused. */
static struct live_job *try_submit(const char *queue, const char *text)
{
    g_auto(attribute_list_t) attributes = attributes_of(text);
    struct draft *draft = draft_create(batch, &caller, queue, &attributes, &err);
    struct job_span span = { 0 };

    if (draft && draft_commit(batch, &caller, draft, &err) == 0)
        ck_assert_int_eq(jobs_find(batch->jobs, draft->id, &span, &err), 0);
    draft_destroy(draft);
    return span.first;
}

static struct live_job *submit(const char *queue, const char *text)
{
    struct live_job *job = try_submit(queue, text);

    ck_assert_msg(job, "%s", err.message);
    return job;
}

static struct live_job *submit_after(const char *kind, int64_t number)
{
    g_autofree char *text = g_strdup_printf("depend=%s:%d.s", kind, (int)number);

    return submit("", text);
}

static void hold(const struct live_job *job, const char *letters, bool set)
{
    g_auto(targets_t) targets = { 0 };

    ck_assert_int_eq(
        targets_find(&targets, batch, &caller, batch_job_name(batch, job).text, NULL, &err), 0);
    ck_assert_int_eq(revise_holds(batch, &caller, &targets, letters, set, &err), 0);
    batch_settle(batch);
}

START_TEST(a_queue_gives_its_defaults_and_refuses_past_its_maximum)
{
    set_queue("batch", "resources_default.walltime=00:10:00 resources_max.walltime=00:20:00");

    const struct live_job *job = submit("", "");

    ck_assert_str_eq(packed_value(job->attributes, "Resource_List", "walltime"), "00:10:00");
    ck_assert_int_eq(job->limit, MINUTES(10));
    ck_assert_ptr_null(try_submit("", "Resource_List.walltime=00:21:00"));
    ck_assert_int_eq(err.pbs_code, PBSE_EXCQRESC);
    ck_assert_ptr_null(try_submit("none", ""));
    ck_assert_int_eq(err.pbs_code, PBSE_UNKQUE);
}
END_TEST

START_TEST(a_route_leads_to_the_first_queue_that_takes_the_job)
{
    set_queue("short", "queue_type=e enabled=true started=true resources_max.walltime=00:05:00");
    set_queue("entry", "queue_type=r enabled=true started=true route_destinations=short,batch");
    ck_assert_str_eq(submit("entry", "Resource_List.walltime=00:05:00")->queue->name, "short");
    ck_assert_str_eq(submit("entry", "Resource_List.walltime=00:06:00")->queue->name, "batch");
}
END_TEST

START_TEST(a_limit_lets_the_next_job_start_when_one_ends)
{
    set_queue("batch", "max_running=1 resources_default.walltime=00:10:00");
    submit("", "");

    const struct live_job *second = submit("", "");

    ck_assert_int_eq(second->letter, 'Q');
    engine_drain(batch->engine);
    ck_assert_int_eq(second->start, MINUTES(10));
}
END_TEST

START_TEST(a_grid_files_queue_is_one_that_qmgr_changes)
{
    close_system();
    open_system("<grid name='test'><site name='a'><nodes count='4' cores='1'/></site>"
                "<limit queue='long' jobs='1'/></grid>");
    submit("long", "");

    const struct live_job *second = submit("long", "");

    ck_assert_int_eq(second->letter, 'Q');
    set_queue("long", "max_running=2");
    ck_assert_int_eq(second->letter, 'R');
}
END_TEST

START_TEST(a_job_runs_once_its_last_hold_is_lifted)
{
    const struct live_job *job = submit("", "Hold_Types=u");

    hold(job, "s", true);
    hold(job, "u", false);
    ck_assert_int_eq(job->letter, 'H');
    hold(job, "s", false);
    ck_assert_int_eq(job->letter, 'R');
}
END_TEST

START_TEST(an_array_keeps_to_its_slot_limit)
{
    const struct live_job *members =
        submit("", "job_array_request=0-4%2 Resource_List.walltime=00:10:00");

    engine_drain(batch->engine);
    for (int i = 0; i < 5; i++)
        ck_assert_int_eq(members[i].start, MINUTES(i / 2 * 10));
}
END_TEST

/* Whether a dependant runs after a parent that succeeds, and after one that fails. */
static const struct {
    const char *kind;
    bool runs[2];
} kinds[] = { { "after", { true, true } },
              { "afterany", { true, true } },
              { "afterok", { true, false } },
              { "afternotok", { false, true } } };

START_TEST(a_dependency_is_judged_alike_before_and_after_its_parent_is_forgotten)
{
    const int fails = _i % 2;
    struct live_job *parent = submit("", "");
    const int64_t number = parent->family->number;
    const struct live_job *early = submit_after(kinds[_i / 2].kind, number);

    ck_assert_int_eq(engine_end_run(batch->engine, live_job_id(parent), fails, &err), 0);
    engine_drain(batch->engine);
    batch_forget(batch, parent->family);

    const struct live_job *late = submit_after(kinds[_i / 2].kind, number);

    engine_drain(batch->engine);
    ck_assert(early->letter == 'C' && late->letter == 'C');
    ck_assert_int_eq(early->run_count, kinds[_i / 2].runs[fails]);
    ck_assert_int_eq(late->run_count, early->run_count);
}
END_TEST

START_TEST(draining_stops_at_a_suspended_job)
{
    struct live_job *job = submit("", "Resource_List.walltime=00:10:00");

    ck_assert_int_eq(run_signal(batch, job, "suspend", &caller, &err), 0);
    batch_settle(batch);
    batch_drain_for(batch, job);
    ck_assert_int_eq(job->letter, 'S');
    ck_assert_int_eq(batch_now(batch), 0);
    ck_assert_int_eq(run_signal(batch, job, "resume", &caller, &err), 0);
    batch_drain_for(batch, job);
    ck_assert_int_eq(job->done, MINUTES(10));
}
END_TEST

SUITE("batch system")
{
    tcase_add_checked_fixture(tc, set_up, close_system);
    tcase_add_test(tc, a_queue_gives_its_defaults_and_refuses_past_its_maximum);
    tcase_add_test(tc, a_route_leads_to_the_first_queue_that_takes_the_job);
    tcase_add_test(tc, a_limit_lets_the_next_job_start_when_one_ends);
    tcase_add_test(tc, a_grid_files_queue_is_one_that_qmgr_changes);
    tcase_add_test(tc, a_job_runs_once_its_last_hold_is_lifted);
    tcase_add_test(tc, an_array_keeps_to_its_slot_limit);
    tcase_add_loop_test(tc, a_dependency_is_judged_alike_before_and_after_its_parent_is_forgotten,
                        0, 2 * COUNT(kinds));
    tcase_add_test(tc, draining_stops_at_a_suspended_job);
}
