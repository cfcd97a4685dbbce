#include "mom/temporary_folder.h"

#include "live/removal.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define POINTER "tmpdir" /* a link to it, in the run's folder */

void temporary_folder_choose(struct run *run)
{
    const char *id = run->job->id;
    const char *parent = g_get_tmp_dir();

    /* A system that was started within a job may outlast that job's folder. */
    if (run->job->has_tmpdir)
        run->temporary_folder = g_strdup_printf(
            "%s/pbs.%.*s.%08x%08x", *parent == '/' && access(parent, W_OK) == 0 ? parent : P_tmpdir,
            (int)strspn(id, G_CSET_DIGITS), id, g_random_int(), g_random_int());
}

int temporary_folder_make(const struct run *run, struct error *err)
{
    g_autofree char *pointer = g_build_filename(run->folder, POINTER, NULL);
    const char *path = run->temporary_folder;

    if (!path || (mkdir(path, S_IRWXU) == 0 && symlink(path, pointer) == 0))
        return 0;
    return error_set(err, ERR_SYSTEM, "cannot make %s: %s", path, g_strerror(errno));
}

void temporary_folder_remove(const char *run_folder)
{
    g_autofree char *pointer = g_build_filename(run_folder, POINTER, NULL);
    g_autofree char *path = g_file_read_link(pointer, NULL);

    if (path && is_temporary_folder(path))
        remove_tree(path, NULL, NULL);
}

bool is_temporary_folder(const char *path)
{
    return g_regex_match_simple("/pbs\\.[0-9]+\\.[0-9a-f]{16}$", path, G_REGEX_RAW, 0);
}
