/* Each mechanism of a site's policy, under every discipline and across a restore. The clock begins
 * on a Thursday at midnight, and all times here are hours. */
#include "engine/foresight.h"
#include "grid/state/discipline.h"
#include "policy/policies.h"
#include "tests/unit/engine/small_grid.h"
#include "tests/unit/runner.h"

#define NO_START (-1)
#define ONE_CORE "<nodes names='n1' cores='1'/></site>"
#define TWO_NODES "<nodes names='n1 n2' cores='1'/></site>"

struct small_job {
    const char *user; /* NULL for no job */
    int64_t submit, walltime, start;
    int32_t cores;
    int64_t deadline;
};

#define JOB(name, at, hours, ...) \
    { \
        .user = name, .submit = at, .walltime = hours, .start = __VA_ARGS__ \
    }

static const struct {
    const char *grid;
    struct small_job jobs[SMALL_GRID_JOBS];
    const char *reason; /* of the last job, as it comes; or NULL */
} cases[] = {
    { ONE_CORE "<priority user='1'/><credential user='cy' priority='100'/>",
      { JOB("ann", 0, 3, 0), JOB("bob", 1, 1, 4), JOB("cy", 2, 1, 3) },
      NULL },
    /* An hour's wait makes up for fewer than 60 points. */
    { ONE_CORE "<priority user='1'/><credential user='cy' priority='50'/>",
      { JOB("ann", 0, 3, 0), JOB("bob", 1, 1, 3), JOB("cy", 2, 1, 4) },
      NULL },
    { ONE_CORE "<priority user-share='10'/><fair-share/><credential per='user' target='50'/>",
      { JOB("ann", 0, 3, 0), JOB("ann", 1, 1, 4), JOB("bob", 2, 1, 3) },
      NULL },
    { TWO_NODES "<credential per='user' jobs='1'/>",
      { JOB("ann", 0, 3, 0), JOB("ann", 1, 1, 3) },
      "waiting under the limit of 1 running job for user ann" },
    { TWO_NODES "<credential per='user' jobs='1,2'/>",
      { JOB("ann", 0, 3, 0), JOB("ann", 1, 1, 1) },
      NULL },
    { TWO_NODES "<credential per='user' jobs='1,2'/>",
      { JOB("ann", 0, 3, 0), JOB("ann", 1, 1, 2), JOB("bob", 1, 1, 1) },
      NULL },
    /* Jobs without a group are not one group. */
    { TWO_NODES "<credential per='group' jobs='1'/>",
      { JOB("ann", 0, 3, 0), JOB("bob", 1, 1, 1) },
      NULL },
    { TWO_NODES "<credential user='ann' core-seconds='14400'/>",
      { JOB("ann", 0, 4, 0), JOB("ann", 1, 2, 2) },
      "waiting under the limit of 14400 core-seconds still to run for user ann" },
    { TWO_NODES "<credential user='ann' nodes='1'/>",
      { JOB("ann", 0, 3, 0), JOB("ann", 1, 1, 3) },
      "waiting under the limit of 1 node for user ann" },
    /* Only the wide node keeps it within its limit. */
    { "<nodes names='n1' cores='1'/><nodes names='n2' cores='2'/><nodes names='n3' "
      "cores='1'/></site>"
      "<credential user='ann' nodes='1'/>",
      { JOB("ann", 0, 1, 0, .cores = 2) },
      NULL },
    /* No two nodes hold it, so it holds up no other job. */
    { "<nodes names='n1' cores='3'/><nodes names='n2 n3' cores='1'/></site><credential user='ann' "
      "nodes='2'/>",
      { JOB("ann", 0, 1, NO_START, .cores = 5), JOB("bob", 0, 1, 0) },
      NULL },
    { ONE_CORE "<credential per='user' waiting='1'/>",
      { JOB("bob", 0, 3, 0), JOB("ann", 1, 1, 3), JOB("ann", 2, 1, 4) },
      "waiting under the limit of 1 eligible job for user ann" },
    { ONE_CORE
      "<hours longer-than='4h' from='18:00' to='06:00'/><hours longer-than='4h' days='sat,sun'/>",
      { JOB("ann", 7, 5, 18), JOB("bob", 8, 4, 8), JOB("cy", 57, 5, 57) },
      NULL },
    { ONE_CORE "<hours longer-than='4h' from='18:00' to='06:00'/>",
      { JOB("ann", 7, 5, 18) },
      "waiting for the hours in which such a job may start" },
    { ONE_CORE "<hours longer-than='4h' from='18:00' to='06:00'/>",
      { JOB("ann", 7, 5, 18, .deadline = 30) },
      NULL },
    { ONE_CORE "<reservation name='lab' hosts='n1' from='08:00' to='17:00' users='bob'/>",
      { JOB("ann", 6, 3, 17) },
      "waiting for nodes that the reservation lab holds" },
    { ONE_CORE "<reservation name='lab' hosts='n1' from='08:00' to='17:00' owner='bob'/>",
      { JOB("ann", 6, 3, 17), JOB("bob", 9, 2, 9) },
      NULL },
    { ONE_CORE "<reservation name='lab' hosts='n1' from='08:00' to='17:00' max-overlap='1h'/>",
      { JOB("ann", 9, 1, 9), JOB("bob", 17, 3, 17) },
      NULL },
    { ONE_CORE "<reservation name='demo' hosts='n1' at='2h' until='5h' owner='bob'/>",
      { JOB("ann", 0, 3, 5, .deadline = 9), JOB("bob", 2, 2, 2, .deadline = 4) },
      NULL },
    { TWO_NODES "<reservation name='fat' hosts='n2' users='bob'/>",
      { JOB("ann", 0, 1, NO_START, .cores = 2), JOB("cy", 0, 1, 0),
        JOB("ann", 1, 1, NO_START, .cores = 2) },
      "waiting for nodes that the reservation fat never leaves free for long enough" },
};

static const struct discipline *const all_disciplines[] = { &discipline_fcfs, &discipline_easy,
                                                            &discipline_conservative,
                                                            &discipline_maui };

static struct small_grid small;

static void open_grid(const char *rest, const struct discipline *discipline)
{
    g_autofree char *text = g_strconcat("<grid name='g'><site name='a'>", rest, "</grid>", NULL);

    small_grid_open_on(&small, text, discipline);
}

/* Jobs of one instant come before its pass. */
static void submit(int64_t id, const struct small_job *job)
{
    struct job_spec spec = small_grid_job(id);
    struct shape shape = { 0 };

    if (job->submit * HOUR - 1 > engine_now(small.engine)) {
        engine_run_until(small.engine, job->submit * HOUR - 1);
        small_grid_restore(&small, NULL);
    }
    shape_of_cores(&shape, MAX(job->cores, 1));
    spec.shape = &shape;
    spec.user = job->user;
    spec.submit = job->submit * HOUR;
    spec.walltime = spec.runtime = job->walltime * HOUR;
    spec.deadline = job->deadline ? job->deadline * HOUR : NEVER;
    ck_assert_int_eq(engine_submit(small.engine, &spec, NULL), 0);
    shape_clear(&shape);
}

static void check_case(int32_t row, const struct discipline *discipline)
{
    const struct small_job *jobs = cases[row].jobs;
    struct job_status last;
    int32_t count = 0;

    open_grid(cases[row].grid, discipline);
    for (; count < SMALL_GRID_JOBS && jobs[count].user; count++)
        submit(count, &jobs[count]);
    engine_run_until(small.engine, jobs[count - 1].submit * HOUR);
    small_grid_restore(&small, NULL);
    engine_job_status(small.engine, count - 1, &last);
    if (cases[row].reason)
        ck_assert_str_eq(last.reason, cases[row].reason);
    engine_drain(small.engine);
    for (int32_t i = 0; i < count; i++)
        ck_assert_msg(small.jobs[i].start == (jobs[i].start < 0 ? NEVER : jobs[i].start * HOUR),
                      "under %s job %d starts at %g", discipline->choice.name, i,
                      (double)small.jobs[i].start / (double)HOUR);
    small_grid_close(&small);
}

START_TEST(a_policy_binds_every_discipline)
{
    /* Under conservative a promise stands, whatever the priority of a later job. */
    const bool reorders = strstr(cases[_i].grid, "<priority") != NULL;

    for (int32_t i = 0; i < COUNT(all_disciplines); i++)
        if (!reorders || all_disciplines[i] != &discipline_conservative)
            check_case(_i, all_disciplines[i]);
}
END_TEST

START_TEST(a_priority_has_its_parts_and_old_windows_decay)
{
    struct job_priority priority;

    open_grid(ONE_CORE "<priority user='2' user-share='1' cores='7'/>"
                       "<fair-share interval='1h' depth='2' decay='0.5'/>"
                       "<credential user='ann' priority='5' target='50'/>",
              &discipline_easy);
    submit(0, &(struct small_job)JOB("ann", 0, 2, 0));
    submit(1, &(struct small_job)JOB("bob", 0, 9, 0));
    submit(2, &(struct small_job)JOB("ann", 1, 1, 0));
    engine_run_until(small.engine, 3 * HOUR);
    small_grid_restore(&small, NULL);
    ck_assert(engine_job_priority(small.engine, 2, &priority));
    ck_assert_double_eq(priority.parts.service, 120);
    ck_assert_double_eq(priority.parts.credential, 10);
    ck_assert_double_eq(priority.parts.resource, 7);
    /* Her second hour counts half, against the whole of his first. */
    ck_assert_double_eq_tol(priority.parts.fair_share, 50 - 100.0 / 3, 0.1);
    ck_assert_int_eq(priority.parts.total, 153);
    engine_run_until(small.engine, 5 * HOUR);
    ck_assert(engine_job_priority(small.engine, 2, &priority));
    ck_assert_double_eq(priority.parts.fair_share, 50);
    small_grid_close(&small);
}
END_TEST

/* Ann has used ten hours. A day later Bob, who has used none, goes first; 200 days later he does
 * not. */
START_TEST(the_order_fairshare_forgets)
{
    const int64_t later = _i ? 200 * 24 : 24;

    open_grid(ONE_CORE, NULL);
    small.options.order = &order_fairshare;
    small_grid_restore(&small, NULL);
    submit(0, &(struct small_job)JOB("ann", 0, 10, 0));
    submit(1, &(struct small_job)JOB("ann", later, 1, 0));
    submit(2, &(struct small_job)JOB("bob", later, 1, 0));
    engine_drain(small.engine);
    ck_assert_int_eq(small.jobs[_i ? 1 : 2].start, later * HOUR);
    small_grid_close(&small);
}
END_TEST

SUITE("engine site policy")
{
    tcase_add_loop_test(tc, a_policy_binds_every_discipline, 0, COUNT(cases));
    tcase_add_test(tc, a_priority_has_its_parts_and_old_windows_decay);
    tcase_add_loop_test(tc, the_order_fairshare_forgets, 0, 2);
}
