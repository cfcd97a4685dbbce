#include "mom/shepherd.h"

#include "contract/record.h"
#include "lib/wire/surroundings.h"
#include "mom/disk.h"
#include "mom/environment.h"
#include "mom/ferry.h"
#include "mom/hooks.h"
#include "mom/launch.h"
#include "mom/lodging.h"
#include "mom/processes.h"
#include "mom/sisters.h"
#include "mom/staging.h"
#include "mom/streams.h"
#include "mom/task_service.h"
#include "mom/tasks.h"
#include "mom/team.h"
#include "mom/temporary_folder.h"
#include "mom/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

/* Torque's statuses for a job that could not start. */
#define EXIT_NO_LAUNCH (-1)
#define EXIT_PROLOGUE (-2)

#define END_ROOM (16 << 10)

struct outcome {
    mom_verdict verdict;
    int32_t status;
    struct error trouble;
    GString *undelivered;
};

static bool run_prologues(struct run *run, struct outcome *outcome)
{
    int32_t status = sisters_begin(run, &outcome->trouble);

    if (status == 0)
        status = hooks_run_prologues(run, &outcome->trouble);
    if (status == 0)
        return watch_may_start(run);
    outcome->verdict = status == HOOK_ABORTS_JOB ? MOM_RAN : MOM_TRY_LATER;
    outcome->status = EXIT_PROLOGUE;
    return false;
}

/* A new system in the place of a removed one has runs of the same names, whose output and ends
 * must be left alone. */
static void leave_if_replaced(const struct run *run)
{
    struct stat own;
    struct stat named;

    if (fstat(run->folder_handle, &own) < 0 || stat(run->folder, &named) < 0 ||
        (own.st_dev == named.st_dev && own.st_ino == named.st_ino))
        return;
    processes_sweep(NULL);
    _exit(EXIT_FAILURE);
}

static void run_script(struct run *run, struct outcome *outcome)
{
    /* There is only one terminal. */
    const u_int count = *run->job->terminal ? 1 : run->job->parts.parts_len;
    g_autofree pid_t *children = g_new(pid_t, count);

    if (g_environ_getenv(run->environment, "PBS_O_ROOTDIR"))
        dprintf(run->streams[STREAM_ERROR], "PBS: -D is ignored: a job keeps this root\n");
    for (u_int rank = 0; rank < count; rank++) {
        children[rank] = launch_part(run, rank);
        if (children[rank] < 0) {
            error_set(&outcome->trouble, ERR_SYSTEM, "cannot start it: %s", g_strerror(errno));
            outcome->status = EXIT_NO_LAUNCH;
            return;
        }
        tasks_note_script(run->tasks, rank, children[rank]);
    }
    outcome->status = watch(run, PHASE_SCRIPT, children, count);
    sisters_clear(run);
    leave_if_replaced(run);
    if (run->cut_pipe)
        g_string_append(outcome->undelivered,
                        "Output is missing: a process that read it from a pipe had to be killed\n");

    const int32_t status = run->stopped_with ? run->stopped_with : outcome->status;
    hooks_run_epilogues(run, status, &outcome->trouble);
    sisters_finish(run, status, &outcome->trouble);
}

static int open_end(const struct run *run, const char *path)
{
    const struct lodging *lodging = run->setting->lodging;

    return lodging ? fcntl(lodging->end, F_DUPFD_CLOEXEC, 0)
                   : open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

/* Else a disk that fills meanwhile could lose the end, and the job would be run again. */
static int reserve_end(const struct run *run, struct error *err)
{
    g_autofree char *path = g_build_filename(run->folder, RUN_END, NULL);
    const int fd = open_end(run, path);
    const int cause = fd < 0 ? errno : posix_fallocate(fd, 0, END_ROOM);

    if (fd >= 0)
        close(fd);
    return cause ? error_set(err, ERR_SYSTEM, "cannot write %s: %s", path, g_strerror(cause)) : 0;
}

static bool write_files(const struct run *run, struct outcome *outcome)
{
    disk_reserve(run->setting);
    if (reserve_end(run, &outcome->trouble) == 0 &&
        temporary_folder_make(run, &outcome->trouble) == 0 &&
        environment_write_files(run, &outcome->trouble) == 0)
        return true;
    outcome->verdict = MOM_TRY_LATER;
    return false;
}

/* Returns whether there is output to deliver. */
static bool see_through(struct run *run, struct outcome *outcome, struct staging *staging)
{
    if (!write_files(run, outcome))
        return false;
    if (stage_in(staging, &outcome->trouble) < 0) {
        outcome->verdict = MOM_NO_INPUT;
        return false;
    }

    const bool has_far_terminal = run->setting->joined && *run->job->terminal;
    if ((has_far_terminal ? ferry_open_terminal : streams_open)(run, &outcome->trouble) < 0) {
        outcome->status = EXIT_NO_STREAMS;
        return false;
    }
    if (run_prologues(run, outcome))
        run_script(run, outcome);
    processes_sweep(NULL);
    leave_if_replaced(run);
    ferry_close_terminal(run);
    streams_overflow(run);
    if (run->usage.session && run->stopped_with != EXIT_DELETED &&
        run->stopped_with != EXIT_NODE_LOST && !stage_out(staging, outcome->undelivered))
        outcome->verdict = MOM_NO_OUTPUT;
    return outcome->verdict != MOM_TRY_LATER;
}

static void conduct(struct run *run, struct outcome *outcome)
{
    struct staging *staging = staging_create(run);
    const bool has_output = see_through(run, outcome, staging);

    staging_finish(staging, outcome->status != 0 || run->stopped_with, outcome->undelivered);

    const bool succeeded = outcome->verdict == MOM_RAN && outcome->status == 0 &&
                           !run->stopped_with && outcome->undelivered->len == 0;
    if (has_output && run->setting->joined)
        ferry_deliver_streams(run, succeeded, outcome->undelivered);
    else if (has_output)
        streams_deliver(run, succeeded, outcome->undelivered);
    ferry_close(run);
    if (run->usage.session && disk_is_full(run->folder))
        disk_relieve(run->setting);
}

static void take_stop(const struct run *run, struct outcome *outcome)
{
    if (run->stopped_with)
        outcome->status = run->stopped_with;
    if (run->stopped_with == EXIT_DELETED && watch_kills_at_once(run))
        outcome->status = EXIT_SIGNALLED + SIGKILL;
    if (run->stopped_with == EXIT_CPUT)
        error_set(&outcome->trouble, ERR_LIMIT, "killed at its cput limit");
    if (run->stopped_with == EXIT_NO_STREAMS)
        error_set(&outcome->trouble, ERR_LIMIT, "killed because its output filled the disk");
    if (run->stopped_with == EXIT_NODE_LOST) {
        outcome->verdict = MOM_LOST;
        error_set(&outcome->trouble, ERR_STATE, "its mom was stopped while it ran");
    }
    if (run->stopped_with == EXIT_NODE_LOST && run->team && run->team->loss) {
        outcome->verdict = run->usage.session ? MOM_LOST : MOM_TRY_LATER;
        error_set(&outcome->trouble, ERR_STATE, "%s", run->team->loss);
    }
}

/* The file is for a later mom, should this one go before the server has heard. */
static void tell_end(const struct run *run, struct outcome *outcome)
{
    const mom_end end = { outcome->verdict, outcome->status, run->usage, outcome->trouble.message,
                          g_strchomp(outcome->undelivered->str) };
    const mom_message message = { run->key, { MOM_END, { .end = end } } };
    g_autofree char *path = g_build_filename(run->folder, RUN_END, NULL);
    const int fd = open_end(run, path);

    if (fd >= 0)
        message_write(fd, &message);
    if (run->channel >= 0)
        message_write(run->channel, &message);
}

static int open_signals(void)
{
    static const int numbers[] = { SIGCHLD, SIGHUP, SIGINT, SIGTERM };
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&set, numbers[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

void shepherd_run(const struct setting *setting, const mom_message *start, const char *folder,
                  int channel, int hatch)
{
    struct run run = { .setting = setting,
                       .key = start->key,
                       .job = &start->body.mom_body_u.start.job,
                       .placing = &start->body.mom_body_u.start.placing,
                       .steering = start->body.mom_body_u.start.steering,
                       .folder = folder,
                       .folder_handle = open(folder, O_PATH | O_CLOEXEC),
                       .streams = { -1, -1 },
                       .channel = channel,
                       .hatch = hatch,
                       .courier = -1,
                       .signals = open_signals() };
    struct outcome outcome = { .verdict = MOM_RAN, .undelivered = g_string_new(NULL) };

    setsid();
    prctl(PR_SET_NAME, SHEPHERD_NAME);
    sigemptyset(&run.sent);
    team_form(&run);
    task_service_open(&run);
    temporary_folder_choose(&run);
    run.environment = environment_for(&run, 0);
    if (run.signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) {
        error_set(&outcome.trouble, ERR_SYSTEM, "cannot watch it: %s", g_strerror(errno));
        outcome.status = EXIT_NO_LAUNCH;
    } else if (!run_is_sister(&run)) {
        conduct(&run, &outcome);
    } else if (write_files(&run, &outcome) && !sister_serve(&run)) {
        run.stopped_with = EXIT_NODE_LOST;
    }
    temporary_folder_remove(run.folder);
    take_stop(&run, &outcome);
    tell_end(&run, &outcome);
    _exit(EXIT_SUCCESS);
}

mom_end shepherd_salvage(const struct setting *setting, const char *id, const char *folder,
                         const char *trouble)
{
    GString *kept = g_string_new(NULL);

    staging_salvage(setting, id, folder, kept);
    streams_salvage(setting, id, folder, kept);
    temporary_folder_remove(folder);
    return (mom_end){ MOM_LOST, EXIT_NODE_LOST, .trouble = g_strdup(trouble),
                      .undelivered = g_strchomp(g_string_free(kept, false)) };
}
