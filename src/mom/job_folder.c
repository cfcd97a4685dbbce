#include "mom/job_folder.h"

#include "mom/copy.h"
#include "mom/environment.h"
#include "mom/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define POINTER "jobdir" /* a link to it, in the run's folder */

static char *make_in(const char *parent)
{
    g_autofree char *pattern = g_build_filename(parent, JOB_FOLDER_PREFIX "XXXXXX", NULL);

    return mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
}

static bool share_a_disk(const char *first, const char *second)
{
    struct stat a;
    struct stat b;

    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev;
}

int job_folder_make(struct run *run, struct error *err)
{
    g_autofree char *pointer = g_build_filename(run->folder, POINTER, NULL);
    const char *start = environment_start_folder(run);

    if (!run->job->sandboxed && !share_a_disk(start, run->setting->home))
        run->job_folder = make_in(start);
    if (!run->job_folder)
        run->job_folder = make_in(run->setting->home);
    if (!run->job_folder)
        run->job_folder = make_in(run->folder);
    if (!run->job_folder || symlink(run->job_folder, pointer) < 0)
        return error_set(err, ERR_SYSTEM, "cannot make its private folder: %s", g_strerror(errno));
    return 0;
}

char *job_folder_of(const char *run_folder)
{
    g_autofree char *pointer = g_build_filename(run_folder, POINTER, NULL);

    return g_file_read_link(pointer, NULL);
}

void job_folder_make_way(const struct run *run, struct ledger *ledger, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, run->job_folder);
    g_autofree char *above = g_path_get_dirname(name);

    if (strcmp(name, ".") == 0)
        return;
    job_folder_make_way(run, ledger, above);
    if (mkdir(path, S_IRWXU) == 0)
        ledger_note(ledger, path);
}

/* The job never saw a file that is in the way, so it may have meant to add to it. */
static int hand_back_entry(const char *from, const char *to, GString *failures, struct error *err)
{
    g_autofree char *name = free_name(to);

    /* Another job may take a name first. */
    while (!rename_to_new(from, name) && errno == EEXIST) {
        g_free(name);
        name = free_name(to);
    }
    if (file_exists(from) && move_checked(from, name, err) < 0)
        return -1;
    if (strcmp(name, to) != 0)
        g_string_append_printf(failures,
                               "%s was not in the job's private folder, so the one that it made "
                               "there is now %s; a file that jobs share needs its full path\n",
                               to, name);
    return 0;
}

static int hand_back(const char *from, const char *to, GString *failures, struct error *err)
{
    if (!is_real_folder(from) || !g_file_test(to, G_FILE_TEST_IS_DIR))
        return hand_back_entry(from, to, failures, err);

    g_autoptr(GDir) folder = g_dir_open(from, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *source = g_build_filename(from, name, NULL);
        g_autofree char *target = g_build_filename(to, name, NULL);

        if (hand_back(source, target, failures, err) < 0)
            return -1;
    }
    if (rmdir(from) < 0)
        return error_set(err, ERR_SYSTEM, "cannot remove %s: %s", from, g_strerror(errno));
    return 0;
}

int job_folder_hand_back(const struct run *run, GString *failures, struct error *err)
{
    return hand_back(run->job_folder, environment_start_folder(run), failures, err);
}
