#include "mom/staged_file.h"

#include "mom/copy.h"
#include "mom/environment.h"
#include "mom/files.h"

#include <glob.h>
#include <string.h>

#define WILDCARDS "*?["
/* Any absolute path would do. */
#define STAND_IN "/" JOB_FOLDER_PREFIX

static bool names_a_folder(const char *path)
{
    return g_str_has_suffix(path, "/") || g_str_has_suffix(path, "/.") ||
           g_str_has_suffix(path, "/..");
}

static void clear_staged(void *data)
{
    struct staged *file = data;

    g_free(file->remote);
    g_free(file->fetched_from);
    g_free(file->name);
    g_free(file->shared);
    g_free(file->pattern);
    for (int i = 0; i < OUTSIDE_PLACES; i++)
        g_free(file->outside[i].path);
}

static char *escape_wildcards(const char *text)
{
    GString *escaped = g_string_new(NULL);

    for (; *text; text++)
        g_string_append_c(g_string_append(escaped, strchr(WILDCARDS "\\", *text) ? "\\" : ""),
                          *text);
    return g_string_free(escaped, false);
}

/* Only what was typed is wild: an array member's PBS_JOBID has brackets. */
static char *pattern_of(const struct run *run, GStrv environment, const char *local, bool private)
{
    g_auto(GStrv) escaped = g_new0(char *, g_strv_length(environment) + 1);
    g_autofree char *home = escape_wildcards(run->setting->home);

    for (guint i = 0; environment[i]; i++)
        escaped[i] = escape_wildcards(environment[i]);

    g_autofree char *path = environment_path(escaped, local, private ? STAND_IN : home);
    g_autofree char *plain = g_canonicalize_filename(path, "/");

    if (!private)
        return g_steal_pointer(&path);
    return g_str_has_prefix(plain, STAND_IN "/") ? g_strdup(plain + strlen(STAND_IN "/")) : NULL;
}

static struct staged resolve(const struct run *run, GStrv environment, const mom_staged *given)
{
    g_autofree char *local = environment_path(environment, given->local, STAND_IN);
    g_autofree char *plain = g_canonicalize_filename(local, "/");
    const char *folder = *run->job->work_folder ? run->job->work_folder : run->setting->home;
    struct staged file = { .remote = environment_path(run->environment, given->remote, folder),
                           .into_folder = names_a_folder(local) };

    if (is_within(plain, STAND_IN)) {
        file.name = g_strdup(plain[strlen(STAND_IN)] ? plain + strlen(STAND_IN "/") : ".");
        file.shared = g_canonicalize_filename(file.name, environment_start_folder(run));
    } else {
        file.shared = environment_path(run->environment, given->local, run->setting->home);
    }
    if (strpbrk(given->local, WILDCARDS))
        file.pattern = pattern_of(run, environment, given->local, file.name != NULL);
    return file;
}

GArray *staged_list(const struct run *run, const mom_staged *files, u_int count)
{
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(run->environment), "PBS_JOBDIR", STAND_IN, true);
    GArray *list = g_array_new(false, false, sizeof(struct staged));

    g_array_set_clear_func(list, clear_staged);
    for (u_int i = 0; i < count; i++) {
        const struct staged file = resolve(run, environment, &files[i]);

        g_array_append_val(list, file);
    }
    return list;
}

GPtrArray *staged_matches(const struct staged *file, const char *folder)
{
    g_autofree char *start = escape_wildcards(file->name ? folder : "");
    g_autofree char *pattern = g_build_filename(start, file->pattern, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    glob_t found = { 0 };

    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        g_autofree char *name = g_path_get_basename(found.gl_pathv[i]);

        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
            !g_str_has_prefix(name, STAGING_PREFIX))
            g_ptr_array_add(paths, g_strdup(found.gl_pathv[i]));
    }
    globfree(&found);
    return paths;
}

bool staged_in_place(const struct staged *file)
{
    g_autofree char *local = settled_path(file->shared);
    g_autofree char *remote = settled_path(file->remote);

    return !file->name && (strcmp(local, remote) == 0 || is_same_file(local, remote));
}

/* Staging made it, or it has the same name or an entry of the same name and no such copy inside.
 * It is none of the user's main folders. */
static bool is_earlier_copy(const struct run *run, const char *from, const char *to,
                            const char *inside)
{
    g_autofree char *name = g_path_get_basename(from);
    g_autofree char *other = g_path_get_basename(to);
    g_autoptr(GDir) folder = g_dir_open(from, 0, NULL);
    bool alike = strcmp(name, other) == 0;

    if (!folder || names_a_folder(to) || is_same_file(to, run->setting->home) ||
        is_same_file(to, run->job->work_folder))
        return false;
    for (const char *entry; !alike && (entry = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(to, entry, NULL);

        alike = file_exists(path);
    }
    return is_copied_folder(to) || (alike && !file_exists(inside));
}

char *staged_target(const struct run *run, const char *from, const char *to)
{
    g_autofree char *name = g_path_get_basename(from);
    g_autofree char *inside = g_build_filename(to, name, NULL);

    if (!g_file_test(to, G_FILE_TEST_IS_DIR) || is_same_file(from, to) ||
        is_earlier_copy(run, from, to, inside))
        return g_strdup(to);
    return g_steal_pointer(&inside);
}
