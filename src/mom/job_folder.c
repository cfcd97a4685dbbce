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

int job_folder_make(struct run *run, struct error *err)
{
    g_autofree char *pointer = g_build_filename(run->folder, POINTER, NULL);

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

void job_folder_link(const struct run *run, struct ledger *ledger, const char *name,
                     GHashTable *unlinked)
{
    g_autofree char *real = g_canonicalize_filename(name, environment_start_folder(run));
    g_autoptr(GDir) folder = g_dir_open(real, 0, NULL);

    for (const char *entry; folder && (entry = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(strcmp(name, ".") == 0 ? "" : name, entry, NULL);
        g_autofree char *target = g_build_filename(real, entry, NULL);
        g_autofree char *link = g_build_filename(run->job_folder, inner, NULL);

        if (g_str_has_prefix(entry, JOB_FOLDER_PREFIX) || g_hash_table_contains(unlinked, inner))
            continue;
        if (symlink(target, link) == 0)
            ledger_note(ledger, link);
        else if (is_real_folder(link))
            job_folder_link(run, ledger, inner, unlinked);
    }
}

/* A job that put a file in the place of a link meant to replace what that led to. */
static int hand_back_entry(const char *from, const char *to, const struct ledger *ledger,
                           GString *notes, struct error *err)
{
    if (ledger_has_link(ledger, from))
        displace(to, notes);

    g_autofree char *name = free_name(to);
    /* Another job may take a name first. */
    while (!rename_to_new(from, name) && errno == EEXIST) {
        g_free(name);
        name = free_name(to);
    }
    if (file_exists(from) && move_checked(from, name, err) < 0)
        return -1;
    if (strcmp(name, to) != 0)
        g_string_append_printf(notes, "PBS: %s exists, so the job's is %s\n", to, name);
    return 0;
}

static int hand_back(const char *from, const char *to, const struct ledger *ledger, GString *notes,
                     struct error *err)
{
    if (!is_real_folder(from) || !g_file_test(to, G_FILE_TEST_IS_DIR) ||
        ledger_has_link(ledger, from))
        return hand_back_entry(from, to, ledger, notes, err);

    g_autoptr(GDir) folder = g_dir_open(from, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *source = g_build_filename(from, name, NULL);
        g_autofree char *target = g_build_filename(to, name, NULL);

        if (hand_back(source, target, ledger, notes, err) < 0)
            return -1;
    }
    if (rmdir(from) < 0)
        return error_set(err, ERR_SYSTEM, "cannot remove %s: %s", from, g_strerror(errno));
    return 0;
}

int job_folder_hand_back(const struct run *run, const struct ledger *ledger, GString *notes,
                         struct error *err)
{
    return hand_back(run->job_folder, environment_start_folder(run), ledger, notes, err);
}
