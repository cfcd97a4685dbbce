#include "live/private_system.h"

#include "lib/wire/refusals.h"
#include "live/folder.h"
#include "live/login_path.h"
#include "live/loose_ends.h"
#include "live/mom_stop.h"
#include "live/path_mark.h"
#include "live/removal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail(const char *action, const char *path, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "cannot %s %s: %s", action, path, g_strerror(errno));
}

/* ---- Making it ---- */

static bool has_entry(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static int make_entry(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return mkdir(path, S_IRWXU);
}

/* Returns 1, or 0 if another run has it, or -1. Making the folders settles a race between two runs,
 * and leaves no name for another user to take meanwhile. */
static int claim(const char *place, struct error *err)
{
    static const char *const names[] = { FOLDER_LOGS, FOLDER_PRIVATE, FOLDER_UNDELIVERED };

    if (g_mkdir_with_parents(place, S_IRWXU) < 0)
        return fail("keep files in", place, err);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (has_entry(place, names[i]))
            return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (make_entry(place, names[i]) < 0)
            return errno == EEXIST ? 0 : fail("keep files in", place, err);
    return 1;
}

static char *claim_place(const char *keep, struct error *err)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *first = g_build_filename(g_path_is_absolute(keep) ? "" : here, keep, NULL);

    for (int run = 1;; run++) {
        g_autofree char *place = run == 1 ? g_strdup(first) : g_strdup_printf("%s/%d", first, run);
        const int claimed = claim(place, err);

        if (claimed)
            return claimed > 0 ? g_steal_pointer(&place) : NULL;
    }
}

int private_system_make(struct private_system *system, const char *keep, struct error *err)
{
    g_autofree char *pattern = g_build_filename(g_get_tmp_dir(), "pbsgrid-XXXXXX", NULL);

    system->kept = keep ? claim_place(keep, err) : NULL;
    if (keep && !system->kept)
        return -1;
    system->folder = g_canonicalize_filename(pattern, NULL);
    return g_mkdtemp(system->folder) ? 0 : fail("make a folder in", g_get_tmp_dir(), err);
}

void private_system_clear(struct private_system *system)
{
    g_free(system->folder);
    g_free(system->kept);
}

/* ---- Leading to it ---- */

/* A test runner may pass these on, and drop PBSGRID_DIR. */
static GStrv set_server_variables(GStrv environment, const char *folder)
{
    static const char *const names[] = { "PBS_DEFAULT", "PBS_SERVER" };
    struct location location;
    const uint16_t port = folder_live_access(folder).port;
    g_autofree char *address = g_strdup_printf(LOOPBACK_NAME ":%u", port);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (locate_is_address(g_environ_getenv(environment, names[i])))
            environment = g_environ_unsetenv(environment, names[i]);
    if (port)
        environment = g_environ_setenv(environment, "PBS_DEFAULT", address, true);
    environment = g_environ_unsetenv(environment, LOCATE_DIALECT_VARIABLE);
    if (locate_dialect(folder) != DIALECT_TORQUE && locate_folder(folder, &location, NULL) == 0) {
        environment = g_environ_setenv(environment, LOCATE_DIALECT_VARIABLE,
                                       dialect_name(locate_dialect(folder)), true);
        environment = g_environ_setenv(environment, "PBS_SERVER", location.name, true);
    }
    return g_environ_setenv(environment, "PBSGRID_DIR", folder, true);
}

GStrv private_system_environment(const struct private_system *system, const char *programs,
                                 struct error *err)
{
    const char *inherited = g_getenv("PATH");
    g_autofree char *refusals = g_build_filename(system->folder, REFUSALS_FILE, NULL);
    g_autofree char *private = g_build_filename(system->folder, FOLDER_PRIVATE, NULL);
    g_autofree char *mark = path_mark(system->folder);
    g_autofree char *own = g_strconcat(programs, ":", mark, NULL);
    g_autofree char *rest =
        path_without_other_marks(inherited ? inherited : "/usr/bin:/bin", system->folder);
    g_autofree char *path = g_strconcat(own, ":", rest, NULL);

    if (mknod(refusals, S_IFREG | S_IRUSR | S_IWUSR, 0) < 0) {
        fail("make", refusals, err);
        return NULL;
    }
    if (login_path_write(private, own, err) < 0)
        return NULL;

    GStrv environment = g_environ_setenv(g_get_environ(), "PATH", path, true);
    return login_path_apply(set_server_variables(environment, system->folder), private);
}

/* ---- Ending it ---- */

int private_system_stop(const struct private_system *system, struct error *err)
{
    if (folder_stop_server(system->folder, err) < 0)
        return -1;
    moms_stop(system->folder);
    return 0;
}

/* The two are often on different file systems, which mv(1) deals with. */
static int keep_part(const struct private_system *system, const char *name, struct error *err)
{
    g_autofree char *from = g_build_filename(system->folder, name, NULL);
    g_autofree char *to = g_build_filename(system->kept, name, NULL);
    g_autofree char *parent = g_path_get_dirname(to);
    g_autofree char *complaint = NULL;
    g_autoptr(GError) failure = NULL;
    int status;

    if (!has_entry(system->folder, name))
        return 0;
    /* The command may have cleaned up the place. */
    g_mkdir_with_parents(parent, S_IRWXU);
    if (g_spawn_sync(NULL, (char *[]){ "/bin/mv", "-T", from, to, NULL }, NULL, G_SPAWN_DEFAULT,
                     NULL, NULL, NULL, &complaint, &status, &failure) &&
        status == 0)
        return 0;
    return error_set(err, ERR_SYSTEM, "%s stays, for it cannot be kept in %s: %s", from,
                     system->kept, failure ? failure->message : g_strchomp(complaint));
}

/* Returns whether there is any. An empty folder is removed. */
static bool note_undelivered(const char *folder, GPtrArray *notes)
{
    g_autofree char *path = g_build_filename(folder, FOLDER_UNDELIVERED, NULL);

    if (rmdir(path) == 0 || errno == ENOENT)
        return false;
    g_ptr_array_add(notes, g_strdup_printf("undelivered output is in %s", path));
    return true;
}

int private_system_remove(const struct private_system *system, GPtrArray *notes, struct error *err)
{
    static const char *const kept[] = { FOLDER_UNDELIVERED, FOLDER_LOGS, FOLDER_ACCOUNTING };
    int result = 0;

    loose_ends_of_jobs(system->folder, notes);
    loose_ends_of_commands(system->folder, notes);
    for (size_t i = 0; system->kept && result == 0 && i < G_N_ELEMENTS(kept); i++)
        result = keep_part(system, kept[i], err);
    if (system->kept)
        note_undelivered(system->kept, notes);

    const bool undelivered = note_undelivered(system->folder, notes);
    return result < 0 ? -1
                      : remove_tree(system->folder, undelivered ? FOLDER_UNDELIVERED : NULL, err);
}
