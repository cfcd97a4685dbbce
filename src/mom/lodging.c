#include "mom/lodging.h"

#include "lib/wire/ownership.h"
#include "live/folder.h"
#include "live/removal.h"
#include "mom/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Unlike /tmp it is on a disk, and outlasts a restart. */
#define USUAL_PARENT "/var/tmp"
#define CHOSEN_PARENT FOLDER_MOM_PRIVATE "/users"

static int fail(const char *action, const char *path, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "cannot %s %s: %s", action, path, g_strerror(errno));
}

static int give_folder(const struct lodging *lodging, const char *path, struct error *err)
{
    if (mkdir(path, S_IRWXU) < 0 || chown(path, lodging->account.uid, lodging->account.gid) < 0)
        return fail("make", path, err);
    return 0;
}

char *lodging_parent(const char *system)
{
    g_autofree char *chosen = g_build_filename(system, CHOSEN_PARENT, NULL);

    return g_strdup(file_exists(chosen) ? chosen : USUAL_PARENT);
}

static int make_folders(struct lodging *lodging, const char *system, struct error *err)
{
    g_autofree char *named = lodging_parent(system);
    g_autofree char *parent = realpath(named, NULL);

    if (!parent)
        return fail("find", named, err);

    g_autofree char *top = g_build_filename(parent, "pbsgrid-run-XXXXXX", NULL);
    if (!mkdtemp(top))
        return fail("make a folder in", parent, err);
    if (ownership_check(top, system, TRUST_TO_SERVE, err) < 0) {
        rmdir(top);
        return -1;
    }
    lodging->work = g_build_filename(top, "run", NULL);
    lodging->kept = g_build_filename(top, "kept", NULL);
    lodging->top = g_steal_pointer(&top);
    lodging->hold = open(lodging->top, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lodging->hold < 0 || fchmod(lodging->hold, S_IRWXU | S_IXGRP | S_IXOTH) < 0)
        return fail("open", lodging->top, err);
    flock(lodging->hold, LOCK_SH | LOCK_NB);
    return give_folder(lodging, lodging->work, err) < 0 ? -1
                                                        : give_folder(lodging, lodging->kept, err);
}

static void release(struct lodging *lodging)
{
    if (lodging->top) {
        rmdir(lodging->work);
        rmdir(lodging->kept);
        rmdir(lodging->top);
    }
    if (lodging->hold >= 0)
        close(lodging->hold);
    account_clear(&lodging->account);
    g_free(lodging->top);
    g_free(lodging->work);
    g_free(lodging->kept);
    g_free(lodging->server);
    g_free(lodging);
}

static int find_owner(struct account *account, const mom_job *job, struct error *err)
{
    if (account_find(account, job->user, job->group, err) < 0)
        return -1;
    /* On the server's machine, that name may be an ordinary user's. */
    if (account->uid == 0)
        return error_set(err, ERR_STATE, "the account %.64s is another name for root", job->user);
    return 0;
}

struct lodging *lodging_open(const struct setting *setting, const mom_job *job, struct error *err)
{
    struct lodging *lodging = g_new(struct lodging, 1);

    *lodging = (struct lodging){ .hold = -1, .end = -1, .claims = -1, .porter = -1 };
    if (find_owner(&lodging->account, job, err) == 0 &&
        make_folders(lodging, setting->system, err) == 0)
        return lodging;
    release(lodging);
    return NULL;
}

int lodging_enter(const struct lodging *lodging, struct setting *setting, struct error *err)
{
    const struct account *account = &lodging->account;

    if (account_become(account, err) < 0)
        return -1;
    if (access(lodging->work, W_OK | X_OK) < 0)
        return fail("let its owner reach", lodging->work, err);
    unsetenv("SHELL");
    setting->lodging = lodging;
    setting->homeless = *account->home != '/' || !g_file_test(account->home, G_FILE_TEST_IS_DIR);
    g_free(setting->home);
    g_free(setting->shell);
    setting->home = g_strdup(setting->homeless ? lodging->kept : account->home);
    setting->shell = g_strdup(account->shell);
    *setting->commands = '\0';
    return 0;
}

bool lodging_await(pid_t child)
{
    int status = 0;

    while (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, WUNTRACED)) == child) {
        if (!WIFSTOPPED(status))
            return status == 0;
        kill(child, SIGCONT);
    }
    return false;
}

void lodging_close(struct lodging *lodging)
{
    const pid_t child = fork();

    if (child == 0) {
        if (account_become(&lodging->account, NULL) == 0)
            remove_tree(lodging->work, "", NULL);
        _exit(EXIT_SUCCESS);
    }
    lodging_await(child);
    release(lodging);
}
