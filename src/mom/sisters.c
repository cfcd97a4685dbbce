#include "mom/sisters.h"

#include "contract/record.h"
#include "lib/base/units.h"
#include "mom/far_tasks.h"
#include "mom/hooks.h"
#include "mom/team.h"
#include "mom/watch.h"

#include <fcntl.h>
#include <unistd.h>

/* For a sister's answer, once the run is to end and the kill delay is over. */
#define LAST_PATIENCE (3 * SECOND)
#define SAMPLE_INTERVAL (2 * SECOND)

static bool must_end(const struct run *run)
{
    return run->steering.ending || run_is_abandoned(run) || run->team->loss;
}

/* ---- The mother superior ---- */

static bool awaits_any(const struct team *team)
{
    for (u_int i = 1; i < team->size; i++)
        if (team->sisters[i].awaited && !team->sisters[i].gone)
            return true;
    return false;
}

/* Returns the first status that is not 0. */
static int32_t order_step(struct run *run, mom_errand step, struct error *err)
{
    struct team *team = run->team;
    int64_t limit = NEVER;
    int32_t status = 0;

    for (u_int i = 1; i < team->size; i++) {
        team->sisters[i].awaited = true;
        if (!team->sisters[i].gone)
            flows_send_errand(team->flows, i, &step);
    }
    for (int64_t now;
         awaits_any(team) && run->channel >= 0 && (now = g_get_monotonic_time()) < limit;) {
        if (limit == NEVER && must_end(run))
            limit = now + run->steering.kill_delay + LAST_PATIENCE;
        watch_attend(run, limit - now);
    }
    for (u_int i = team->size; i-- > 1;) {
        struct sister *sister = &team->sisters[i];

        sister->gone |= sister->awaited;
        if (!sister->gone && sister->trouble)
            error_set(err, ERR_STATE, "%s", sister->trouble);
        if (!sister->gone && sister->status)
            status = sister->status;
    }
    return status;
}

int32_t sisters_begin(struct run *run, struct error *err)
{
    if (!run->team || !watch_may_start(run))
        return 0;
    for (u_int i = 1; i < run->team->size; i++)
        for (int stream = 0; stream < STREAM_COUNT; stream++)
            flows_add_sink(run->team->flows, (struct flow_name){ i, FLOW_OF_STREAM(stream) },
                           fcntl(run->streams[stream], F_DUPFD_CLOEXEC, 0));
    return order_step(run, (mom_errand){ .kind = ERRAND_BEGIN }, err);
}

void sisters_clear(struct run *run)
{
    const int64_t grace = run->stopped_with ? run->steering.kill_delay : WATCH_LINGER;

    if (!run->team)
        return;
    order_step(run, (mom_errand){ ERRAND_CLEAR, { .grace = grace } }, NULL);
    watch_measure(run, (struct process){ 0 });
    /* The work and output of such a sister's tasks may be missing. */
    for (u_int i = 1; i < run->team->size && !run->stopped_with; i++)
        if (run->team->sisters[i].gone)
            run->stopped_with = EXIT_NODE_LOST;
}

void sisters_finish(struct run *run, int32_t status, struct error *err)
{
    if (run->team)
        order_step(run, (mom_errand){ ERRAND_FINISH, { .status = status } }, err);
}

/* ---- A sister ---- */

static void tell_usage(struct run *run)
{
    watch_measure(run, processes_measure());
    flows_send_errand(run->team->flows, MOTHER_SUPERIOR,
                      &(mom_errand){ ERRAND_USAGE, { .usage = run->usage } });
}

static void clear(struct run *run, int64_t grace)
{
    const int64_t limit = g_get_monotonic_time() + CLAMP(grace, 0, DAY);

    for (int64_t now; watch_attend(run, 0) && (now = g_get_monotonic_time()) < limit;)
        watch_attend(run, limit - now);
    processes_sweep(NULL);
    far_tasks_note_sweep(run);
}

static void take_step(struct run *run, mom_errand step)
{
    struct team *team = run->team;
    struct error err = { 0 };
    int32_t status = 0;

    if (step.kind == ERRAND_BEGIN)
        status = hooks_run_prologues(run, &err);
    else if (step.kind == ERRAND_CLEAR)
        clear(run, step.mom_errand_u.grace);
    else
        hooks_run_epilogues(run, step.mom_errand_u.status, &err);
    while (!flows_are_drained(team->flows) && !must_end(run))
        watch_attend(run, SAMPLE_INTERVAL);
    if (must_end(run))
        return;
    tell_usage(run);
    flows_send_errand(team->flows, MOTHER_SUPERIOR,
                      &(mom_errand){ ERRAND_DONE, { .done = { status, err.message } } });
}

bool sister_serve(struct run *run)
{
    struct team *team = run->team;
    int64_t sample_at = g_get_monotonic_time() + SAMPLE_INTERVAL;
    bool begun = false;
    bool finished = false;

    run->input = STDIN_FILENO;
    for (int i = 0; i < STREAM_COUNT; i++)
        run->streams[i] =
            flows_add_pipe(team->flows, (struct flow_name){ MOTHER_SUPERIOR, FLOW_OF_STREAM(i) });
    while (!must_end(run)) {
        const int64_t now = g_get_monotonic_time();

        if (team->step_is_due) {
            team->step_is_due = false;
            begun = true;
            finished = team->step.kind == ERRAND_FINISH;
            take_step(run, team->step);
        } else if (now >= sample_at) {
            tell_usage(run);
            sample_at = now + SAMPLE_INTERVAL;
        } else {
            watch_attend(run, sample_at - now);
        }
    }
    processes_signal(SIGTERM);
    processes_signal(SIGCONT);
    clear(run, run->steering.kill_delay);
    if (begun && !finished)
        hooks_run_epilogues(run, EXIT_NODE_LOST, &(struct error){ 0 });
    processes_sweep(NULL);
    return finished;
}
