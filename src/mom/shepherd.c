#include "mom/shepherd.h"

#include "contract/record.h"
#include "lib/base/units.h"
#include "lib/wire/surroundings.h"
#include "mom/environment.h"
#include "mom/launch.h"
#include "mom/processes.h"
#include "mom/staging.h"
#include "mom/streams.h"
#include "mom/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Torque's statuses for a job that could not start. */
#define EXIT_NO_LAUNCH (-1)
#define EXIT_PROLOGUE (-2)
#define EXIT_NO_STREAMS (-9)

#define END_ROOM (16 << 10)

struct outcome {
    mom_verdict verdict;
    int32_t status;
    struct error trouble;
    GString *undelivered;
};

/* ---- Prologues and epilogues ---- */

/* The site's, then the job's own; epilogues go in the reverse order. */
static GPtrArray *find_hooks(const struct run *run, const char *name, const char *own)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    const char *folder = g_environ_getenv(run->environment, "PBS_O_WORKDIR");

    for (int user = 0; user < 2; user++) {
        g_autofree char *path =
            g_strconcat(run->setting->system, "/mom_priv/", name, user ? ".user" : "", NULL);

        if (g_file_test(path, G_FILE_TEST_EXISTS))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    if (*own)
        g_ptr_array_add(paths, g_build_filename(*own != '/' && folder ? folder : "", own, NULL));
    return paths;
}

static int32_t run_hook(struct run *run, enum phase phase, const char *const *words)
{
    const pid_t pid = launch_hook(run, words);

    return pid < 0 ? EXIT_NO_LAUNCH : watch(run, phase, &pid, 1);
}

static bool run_prologues(struct run *run, struct outcome *outcome)
{
    const mom_job *job = run->job;
    g_autoptr(GPtrArray) paths = find_hooks(run, "prologue", job->prologue);
    g_autofree char *script = g_build_filename(run->folder, RUN_SCRIPT, NULL);

    for (guint i = 0; i < paths->len && watch_may_start(run); i++) {
        const char *const words[] = { paths->pdata[i], job->id,
                                      job->user,       job->group,
                                      job->name,       job->resources,
                                      job->queue,      *job->account ? job->account : NULL,
                                      script,          NULL };
        const int32_t status = run_hook(run, PHASE_PROLOGUE, words);

        if (status != 0 && watch_may_start(run)) {
            error_set(&outcome->trouble, ERR_STATE, "its prologue %s ended with status %" PRId32,
                      words[0], status);
            outcome->verdict = status == 1 ? MOM_RAN : MOM_TRY_LATER;
            outcome->status = EXIT_PROLOGUE;
            return false;
        }
    }
    return watch_may_start(run);
}

static void run_epilogues(struct run *run, int32_t status)
{
    const mom_job *job = run->job;
    const mom_usage *usage = &run->usage;
    g_autoptr(GPtrArray) paths = find_hooks(run, "epilogue", job->epilogue);
    g_autofree char *script = g_build_filename(run->folder, RUN_SCRIPT, NULL);
    g_autofree char *session = g_strdup_printf("%" PRId64, (int64_t)usage->session);
    g_autofree char *ending = g_strdup_printf("%" PRId32, status);
    g_autofree char *used =
        g_strdup_printf("cput=%s,energy_used=0,mem=%" PRId64 "kb,vmem=%" PRId64 "kb,walltime=%s",
                        format_clock(usage->cput).text, (int64_t)usage->mem / 1024,
                        (int64_t)usage->vmem / 1024, format_clock(usage->walltime).text);

    for (guint i = paths->len; i-- > 0 && run->channel >= 0;)
        run_hook(run, PHASE_EPILOGUE,
                 (const char *[]){ paths->pdata[i], job->id, job->user, job->group, job->name,
                                   session, job->resources, used, job->queue, job->account, ending,
                                   script, NULL });
}

/* ---- The run ---- */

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
    }
    outcome->status = watch(run, PHASE_SCRIPT, children, count);
    run_epilogues(run, run->stopped_with ? run->stopped_with : outcome->status);
}

/* Else a disk that fills meanwhile could lose the end, and the job would be run again. */
static int reserve_end(const struct run *run, struct error *err)
{
    g_autofree char *path = g_build_filename(run->folder, RUN_END, NULL);
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const int cause = fd < 0 ? errno : posix_fallocate(fd, 0, END_ROOM);

    if (fd >= 0)
        close(fd);
    return cause ? error_set(err, ERR_SYSTEM, "cannot write %s: %s", path, g_strerror(cause)) : 0;
}

static void see_through(struct run *run, struct outcome *outcome, GPtrArray *spent)
{
    if (stage_in(run, spent, &outcome->trouble) < 0) {
        outcome->verdict = MOM_NO_INPUT;
        return;
    }
    if (reserve_end(run, &outcome->trouble) < 0 ||
        environment_write_files(run, &outcome->trouble) < 0) {
        outcome->verdict = MOM_TRY_LATER;
        return;
    }
    if (streams_open(run, &outcome->trouble) < 0) {
        outcome->status = EXIT_NO_STREAMS;
        return;
    }
    if (run_prologues(run, outcome))
        run_script(run, outcome);
    processes_sweep(NULL);
    if (run->usage.session && run->stopped_with != EXIT_DELETED &&
        run->stopped_with != EXIT_NODE_LOST)
        stage_out(run, spent, outcome->undelivered);
    if (outcome->verdict == MOM_RAN)
        streams_deliver(run, outcome->undelivered);
}

static void take_stop(const struct run *run, struct outcome *outcome)
{
    if (run->stopped_with)
        outcome->status = run->stopped_with;
    if (run->stopped_with == EXIT_CPUT)
        error_set(&outcome->trouble, ERR_LIMIT, "killed at its cput limit");
    if (run->stopped_with == EXIT_NODE_LOST) {
        outcome->verdict = MOM_LOST;
        error_set(&outcome->trouble, ERR_STATE, "its mom was stopped while it ran");
    }
}

/* The file is for a later mom, should this one go before the server has heard. */
static void tell_end(const struct run *run, struct outcome *outcome)
{
    const mom_end end = { outcome->verdict, outcome->status, run->usage, outcome->trouble.message,
                          g_strchomp(outcome->undelivered->str) };
    const mom_message message = { run->key, { MOM_END, { .end = end } } };
    g_autofree char *path = g_build_filename(run->folder, RUN_END, NULL);
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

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
                  int channel)
{
    struct run run = { .setting = setting,
                       .key = start->key,
                       .job = &start->body.mom_body_u.start.job,
                       .steering = start->body.mom_body_u.start.steering,
                       .folder = folder,
                       .channel = channel,
                       .signals = open_signals() };
    struct outcome outcome = { .verdict = MOM_RAN, .undelivered = g_string_new(NULL) };
    GPtrArray *spent = g_ptr_array_new_with_free_func(g_free);

    setsid();
    prctl(PR_SET_NAME, SHEPHERD_NAME);
    sigemptyset(&run.sent);
    run.environment = environment_for(&run, 0);
    if (run.signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) {
        error_set(&outcome.trouble, ERR_SYSTEM, "cannot watch it: %s", g_strerror(errno));
        outcome.status = EXIT_NO_LAUNCH;
    } else {
        see_through(&run, &outcome, spent);
    }
    stage_clean(spent);
    take_stop(&run, &outcome);
    tell_end(&run, &outcome);
    _exit(EXIT_SUCCESS);
}
