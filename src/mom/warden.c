#include "mom/warden.h"

#include "contract/record.h"
#include "live/folder.h"
#include "mom/claims.h"
#include "mom/disk.h"
#include "mom/hook_copies.h"
#include "mom/processes.h"
#include "mom/root_hooks.h"
#include "mom/shepherd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define WARDEN_NAME "pbs_warden"
#define POINTER "lodging" /* a link to the owner's folder, in the run's */

struct warden {
    struct setting *setting;
    const mom_message *start;
    struct lodging *lodging;
    int end;
};

static void record_end(const struct warden *warden, mom_end end)
{
    if (lseek(warden->end, 0, SEEK_SET) == 0)
        message_write(warden->end,
                      &(mom_message){ warden->start->key, { MOM_END, { .end = end } } });
}

static void put_off(const struct warden *warden, struct error *err)
{
    error_prefix(err,
                 "its mom cannot run it as %.64s: ", warden->start->body.mom_body_u.start.job.user);
    record_end(warden, (mom_end){ MOM_TRY_LATER, .trouble = err->message, .undelivered = "" });
}

/* The mom's own streams may be root's terminal. */
static int stand_apart(struct error *err)
{
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    sigset_t stops;

    sigemptyset(&stops);
    sigaddset(&stops, SIGHUP);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    prctl(PR_SET_NAME, WARDEN_NAME);
    if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 || close(nothing) < 0 || setsid() < 0 ||
        prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_set(err, ERR_SYSTEM, "%s", g_strerror(errno));
    return 0;
}

static int furnish(const struct warden *warden, const char *folder, struct error *err)
{
    const struct setting *setting = warden->setting;
    struct lodging *lodging = warden->lodging;
    g_autofree char *pointer = g_build_filename(folder, POINTER, NULL);
    const uint16_t port = setting->joined ? 0 : folder_access(setting->system).port;

    disk_reserve(setting);
    lodging->server = port ? g_strdup_printf(LOOPBACK_NAME ":%u", port) : g_strdup("");
    lodging->end = warden->end;
    lodging->claims = claims_open(setting);
    if (symlink(lodging->work, pointer) < 0)
        return error_set(err, ERR_SYSTEM, "cannot write %s: %s", pointer, g_strerror(errno));
    return hook_copies_make(lodging, setting, err);
}

/* As fork, but the child is the job's owner. One that cannot be exits, having recorded why. */
static pid_t fork_owner(const struct warden *warden)
{
    const pid_t warden_id = getpid();
    const pid_t child = fork();
    struct error err;

    if (child != 0)
        return child;
    if (lodging_enter(warden->lodging, warden->setting, &err) < 0) {
        put_off(warden, &err);
        _exit(EXIT_SUCCESS);
    }
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != warden_id)
        _exit(EXIT_FAILURE);
    return 0;
}

static void salvage(const struct warden *warden)
{
    const pid_t child = fork_owner(warden);

    if (child == 0) {
        record_end(warden,
                   shepherd_salvage(warden->setting, warden->start->body.mom_body_u.start.job.id,
                                    warden->lodging->work, SHEPHERD_KILLED));
        _exit(EXIT_SUCCESS);
    }
    /* What could not be moved to safety must not be cleared away. */
    if (!lodging_await(child))
        _exit(EXIT_FAILURE);
}

static int guard(const struct warden *warden, const char *folder, int channel, int hatch,
                 struct error *err)
{
    const pid_t porter =
        root_hooks_open(warden->lodging, warden->setting, warden->start, folder, err);

    if (porter < 0)
        return -1;

    const pid_t shepherd = fork_owner(warden);
    if (shepherd < 0) {
        error_set(err, ERR_SYSTEM, "%s", g_strerror(errno));
        root_hooks_close(warden->lodging, porter, false);
        return -1;
    }
    if (shepherd == 0)
        shepherd_run(warden->setting, warden->start, warden->lodging->work, channel, hatch);
    close(warden->lodging->claims);

    const bool finished = lodging_await(shepherd);
    g_autoptr(GHashTable) spared = g_hash_table_new(NULL, NULL);

    g_hash_table_add(spared, GINT_TO_POINTER(porter));
    processes_sweep(spared);
    root_hooks_close(warden->lodging, porter, !finished);
    processes_sweep(NULL);
    if (disk_is_full(warden->setting->system))
        disk_relieve(warden->setting);
    if (!finished)
        salvage(warden);
    return 0;
}

/* It keeps the channel open to the last, for the mom takes its closing to mean that all is over. */
void warden_run(struct setting *setting, const mom_message *start, const char *folder, int channel,
                int hatch)
{
    g_autofree char *end = g_build_filename(folder, RUN_END, NULL);
    struct warden warden = { setting, start,
                             .end = open(end, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) };
    struct error err;

    if (stand_apart(&err) == 0)
        warden.lodging = lodging_open(setting, &start->body.mom_body_u.start.job, &err);
    if (!warden.lodging || furnish(&warden, folder, &err) < 0 ||
        guard(&warden, folder, channel, hatch, &err) < 0)
        put_off(&warden, &err);
    if (warden.lodging) {
        hook_copies_remove(warden.lodging);
        lodging_close(warden.lodging);
    }
    _exit(EXIT_SUCCESS);
}

char *warden_work_folder(const char *folder)
{
    g_autofree char *pointer = g_build_filename(folder, POINTER, NULL);
    g_autofree char *path = g_file_read_link(pointer, NULL);

    return path && g_file_test(path, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&path) : NULL;
}
