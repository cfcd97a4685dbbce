#include "mom/watch.h"

#include "contract/record.h"
#include "lib/base/dialect.h"
#include "lib/base/units.h"
#include "lib/wire/parts.h"
#include "mom/errands.h"
#include "mom/far_tasks.h"
#include "mom/far_terminal.h"
#include "mom/folder_links.h"
#include "mom/hook_start.h"
#include "mom/pipes.h"
#include "mom/processes.h"
#include "mom/streams.h"
#include "mom/task_service.h"
#include "mom/team.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* What reads a pipe gets longer, however idle it looks: it may hold output that it has read. */
#define DRAIN_LIMIT (300 * SECOND)
#define DRAIN_INTERVAL (SECOND / 10)
/* The interval doubles from the first to the last. */
#define FIRST_SAMPLE (SECOND / 4)
#define LAST_SAMPLE (8 * SECOND)
#define RUNNING INT32_MIN

/* Times are on the monotonic clock. */
struct watch {
    struct run *run;
    enum phase phase;
    const pid_t *children;
    int32_t *statuses;
    u_int count, running;
    bool suspended;
    pid_t precancel;      /* while it runs, the job is not yet told to end */
    int64_t now, elapsed; /* elapsed leaves out suspensions */
    int64_t kill_at, sample_at;
    int64_t drain_until; /* 0 until the script has ended */
};

static void write_note(const struct run *run, const mom_note *note)
{
    const u_int streams = note->streams ? note->streams : 1U << STREAM_ERROR;

    for (int i = 0; i < STREAM_COUNT; i++)
        if (streams & 1U << i)
            dprintf(run->streams[i], "%s%s", note->text,
                    g_str_has_suffix(note->text, "\n") ? "" : "\n");
}

static void hear_mom(struct run *run)
{
    g_auto(mom_message) message = { 0 };
    const mom_body *body = &message.body;

    if (!message_read(run->channel, &message)) {
        run->channel = -1;
    } else if (body->kind == MOM_STEER) {
        run->steering = body->mom_body_u.steering;
    } else if (body->kind == MOM_NOTE) {
        write_note(run, &body->mom_body_u.note);
    } else if (body->kind == MOM_SIGNAL) {
        sigaddset(&run->sent, body->mom_body_u.signal);
        team_signal(run, body->mom_body_u.signal);
    } else if (body->kind == MOM_LEAVE) {
        run->dismissed = true;
    } else {
        errands_hear(run, body);
    }
}

/* Returns whether anything came. */
static bool listen_for(struct run *run, int64_t wait)
{
    /* A task that began during a suspension would run. */
    const bool serves = !run->steering.suspended || run->stopped_with;
    struct pollfd sources[4 + FAR_TERMINAL_SOURCES] = {
        { run->channel, POLLIN, 0 },
        { run->signals, POLLIN, 0 },
        { serves ? task_service_descriptor(run->task_service) : -1, POLLIN, 0 },
        { run->team ? flows_descriptor(run->team->flows) : -1, POLLIN, 0 },
    };
    struct signalfd_siginfo received;

    far_terminal_sources(run->terminal, &sources[4]);
    if (poll(sources, G_N_ELEMENTS(sources), (int)((CLAMP(wait, 0, HOUR) + 999) / 1000)) <= 0)
        return false;
    if (sources[0].revents)
        hear_mom(run);
    if (sources[1].revents && read(run->signals, &received, sizeof received) > 0)
        run->steering.ending |= received.ssi_signo != SIGCHLD;
    if (sources[2].revents)
        task_service_work(run->task_service);
    if (sources[3].revents && run->team)
        flows_work(run->team->flows);
    /* Closing it hangs up on the job. */
    if ((sources[4].revents || sources[5].revents) && !far_terminal_work(run->terminal))
        g_clear_pointer(&run->terminal, far_terminal_destroy);
    return true;
}

/* A signal that comes before the script has the effect that it would have had on it. */
static int32_t early_status(const struct run *run)
{
    static const int harmless[] = { SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU };
    sigset_t fatal = run->sent;

    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
        sigdelset(&fatal, harmless[i]);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&fatal, number) == 1)
            return number == SIGKILL ? EXIT_DELETED : EXIT_SIGNALLED + number;
    return 0;
}

static bool has_lost_a_sister(const struct run *run)
{
    return run->team && run->team->loss;
}

bool watch_may_start(struct run *run)
{
    while (listen_for(run, 0))
        continue;
    if (!run->stopped_with)
        run->stopped_with = run_is_abandoned(run)    ? EXIT_NODE_LOST
                            : run->steering.ending   ? EXIT_DELETED
                            : has_lost_a_sister(run) ? EXIT_NODE_LOST
                                                     : early_status(run);
    return !run->stopped_with;
}

bool watch_pause(struct run *run, int64_t wait)
{
    listen_for(run, wait);
    return watch_may_start(run);
}

/* Torque's signals also kill the shell above the script, which gives 256 and not 128 plus the
 * number; and it sends SIGTERM ahead of SIGKILL. */
static int32_t exit_status_of(const struct run *run, int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    if (run->job->dialect == DIALECT_OPENPBS)
        return EXIT_SIGNALLED + WTERMSIG(status);
    if (sigismember(&run->sent, WTERMSIG(status)) != 1)
        return 128 + WTERMSIG(status);
    return WTERMSIG(status) == SIGKILL ? EXIT_DELETED : EXIT_SIGNALLED + WTERMSIG(status);
}

static void note_end(struct watch *watch, u_int rank, int status)
{
    g_autofree char *mark = g_strdup_printf("%s/" PART_ENDED, watch->run->folder, (int)rank);

    watch->statuses[rank] = exit_status_of(watch->run, status);
    watch->running--;
    if (watch->count > 1)
        g_file_set_contents_full(mark, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

static int64_t hook_limit(const struct run *run)
{
    return run->hook_limit ? run->hook_limit : HOOK_USUAL_LIMIT;
}

bool watch_kills_at_once(const struct run *run)
{
    return run->job->dialect == DIALECT_OPENPBS && run->steering.kill_delay == 0;
}

static void terminate(struct watch *watch)
{
    watch->precancel = 0;
    watch->kill_at = watch->now + watch->run->steering.kill_delay;
    team_signal(watch->run, watch_kills_at_once(watch->run) ? SIGKILL : SIGTERM);
    if (watch->suspended)
        team_signal(watch->run, SIGCONT);
    watch->suspended = false;
}

static void note_reaped(const struct run *run, pid_t pid, int status)
{
    if (run_is_sister(run))
        far_tasks_note_end(run, pid, status);
    else
        task_service_note_end(run->task_service, pid, status);
}

bool watch_attend(struct run *run, int64_t wait)
{
    int status;
    pid_t pid;

    listen_for(run, wait);
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        note_reaped(run, pid, status);
    return pid == 0;
}

/* Returns whether any process is left. */
static bool reap(struct watch *watch)
{
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        note_reaped(watch->run, pid, status);
        if (pid == watch->precancel)
            terminate(watch);
        for (u_int i = 0; i < watch->count; i++)
            if (watch->children[i] == pid && watch->statuses[i] == RUNNING)
                note_end(watch, i, status);
    }
    return pid == 0;
}

void watch_measure(struct run *run, struct process living)
{
    mom_usage *usage = &run->usage;
    struct rusage reaped;

    team_add_usage(run, &living);
    getrusage(RUSAGE_CHILDREN, &reaped);
    living.cput += (reaped.ru_utime.tv_sec + reaped.ru_stime.tv_sec) * SECOND +
                   reaped.ru_utime.tv_usec + reaped.ru_stime.tv_usec;
    usage->cput = MAX(usage->cput, living.cput);
    usage->mem = MAX(usage->mem, MAX(living.mem, reaped.ru_maxrss * 1024));
    usage->vmem = MAX(usage->vmem, MAX(living.vmem, usage->mem));
}

static void measure(const struct watch *watch, struct process living)
{
    watch->run->usage.walltime = watch->elapsed;
    watch_measure(watch->run, living);
}

static void report(const struct run *run)
{
    const mom_message progress = { run->key, { MOM_PROGRESS, { .usage = run->usage } } };

    if (run->channel >= 0)
        message_write(run->channel, &progress);
}

static void stop(struct watch *watch, int32_t status)
{
    watch->run->stopped_with = status;
    if (watch->phase == PHASE_SCRIPT && status != EXIT_NODE_LOST)
        watch->precancel = hook_start_precancel(watch->run, status);
    if (watch->precancel)
        watch->kill_at = watch->now + hook_limit(watch->run);
    else
        terminate(watch);
}

static void sample(struct watch *watch)
{
    const int64_t longest = watch->run->steering.cput > 0 ? SECOND : LAST_SAMPLE;

    measure(watch, processes_measure());
    report(watch->run);
    watch->sample_at = watch->now + CLAMP(watch->elapsed, FIRST_SAMPLE, longest);
    if (streams_overflow(watch->run) && watch->kill_at == NEVER && watch->running > 0)
        stop(watch, EXIT_NO_STREAMS);
}

static void stop_over_limit(struct watch *watch, const char *resource, int64_t used, int64_t limit,
                            int32_t status)
{
    dprintf(watch->run->streams[STREAM_ERROR],
            "=>> PBS: job killed: %s %" PRId64 " exceeded limit %" PRId64 "\n", resource,
            used / SECOND, limit / SECOND);
    stop(watch, status);
}

/* How much longer it may run; negative once it is over. */
static int64_t time_left(const struct watch *watch)
{
    const int64_t limit =
        watch->phase == PHASE_SCRIPT ? watch->run->steering.walltime : hook_limit(watch->run);

    return limit > 0 && watch->kill_at == NEVER && !watch->suspended ? limit - watch->elapsed
                                                                     : NEVER;
}

static void enforce(struct watch *watch)
{
    struct run *run = watch->run;
    const mom_steering *steering = &run->steering;
    const bool script = watch->phase == PHASE_SCRIPT;

    if (watch->running == 0) {
        watch->kill_at = watch->now + WATCH_LINGER;
    } else if (steering->ending && watch->phase != PHASE_EPILOGUE) {
        stop(watch, EXIT_DELETED);
    } else if ((run_is_abandoned(run) || has_lost_a_sister(run)) &&
               watch->phase != PHASE_EPILOGUE) {
        stop(watch, EXIT_NODE_LOST);
    } else if (time_left(watch) <= 0 && !script) {
        watch->kill_at = watch->now;
    } else if (time_left(watch) <= 0) {
        stop_over_limit(watch, "walltime", watch->elapsed, steering->walltime, EXIT_WALLTIME);
    } else if (script && steering->cput > 0 && run->usage.cput > steering->cput) {
        stop_over_limit(watch, "cput", run->usage.cput, steering->cput, EXIT_CPUT);
    } else if (script && steering->suspended != watch->suspended) {
        watch->suspended = steering->suspended;
        team_signal(run, watch->suspended ? SIGSTOP : SIGCONT);
    }
}

/* Whether to wait longer for what still passes the output of an ended script on. */
static bool drain(struct watch *watch)
{
    struct run *run = watch->run;
    const bool reading = pipes_isolate();
    const int64_t walltime = run->steering.walltime;

    if (!watch->drain_until)
        watch->drain_until =
            watch->now + MIN(DRAIN_LIMIT, walltime > 0 ? walltime - watch->elapsed : NEVER);
    if (run->steering.ending || run_is_abandoned(run))
        watch->drain_until = MIN(watch->drain_until, watch->now + run->steering.kill_delay);
    if (reading && watch->now < watch->drain_until) {
        watch->kill_at = watch->now + DRAIN_INTERVAL;
        return true;
    }
    run->cut_pipe = reading;
    if (reading)
        dprintf(run->streams[STREAM_ERROR], "PBS: killed a process that still read a pipe\n");
    return false;
}

static void keep_watch(struct watch *watch)
{
    while (reap(watch) && (watch->running > 0 || watch->phase == PHASE_SCRIPT)) {
        if (watch->now >= watch->sample_at)
            sample(watch);
        if (watch->kill_at == NEVER)
            enforce(watch);
        if (watch->now >= watch->kill_at && watch->precancel)
            terminate(watch);
        if (watch->now >= watch->kill_at &&
            (watch->running > 0 || watch->run->stopped_with || !drain(watch))) {
            processes_sweep(NULL);
            return;
        }

        const int64_t next = MIN(folder_links_follow(watch->run->links, watch->now),
                                 MIN(watch->kill_at, watch->sample_at));
        listen_for(watch->run, MIN(time_left(watch), next - watch->now));

        const int64_t now = g_get_monotonic_time();
        watch->elapsed += watch->suspended ? 0 : now - watch->now;
        watch->now = now;
    }
}

int32_t watch(struct run *run, enum phase phase, const pid_t *children, u_int count)
{
    g_autofree int32_t *statuses = g_new(int32_t, count);
    const int64_t now = g_get_monotonic_time();
    struct watch state = { run,
                           phase,
                           children,
                           statuses,
                           count,
                           count,
                           .now = now,
                           .kill_at = NEVER,
                           .sample_at = phase == PHASE_SCRIPT ? now + FIRST_SAMPLE : NEVER };

    for (u_int i = 0; i < count; i++)
        statuses[i] = RUNNING;
    if (phase == PHASE_SCRIPT) {
        run->usage.session = children[0];
        report(run);
    }
    keep_watch(&state);
    if (phase == PHASE_SCRIPT)
        measure(&state, (struct process){ 0 });
    for (u_int i = 0; i < count; i++)
        if (statuses[i] != 0)
            return statuses[i] == RUNNING ? EXIT_SIGNALLED + SIGKILL : statuses[i];
    return 0;
}
