#include "mom/folder_choice.h"

#include "live/folder.h"
#include "mom/files.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Counts of entries: in one folder's tree, in all such trees, and in all that the script names. */
#define SMALL_FOLDER_MAX 1000
#define SMALL_TOTAL_MAX 10000
#define NAMED_TOTAL_MAX 100000

struct folder_choice {
    const struct run *run;
    GHashTable *named;
    int64_t small_left, named_left;
};

/* The last name of each word that may be a relative path. A final slash follows a link anyway. */
static GHashTable *names_in(const mom_job *job)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *text =
        g_strndup(job->script.script_len ? job->script.script_val : "", job->script.script_len);
    char *rest = NULL;

    for (const char *word, *from = text;
         (word = strtok_r((char *)from, " \t\r\n;&|()<>=`'\"", &rest)); from = NULL) {
        const char *slash = strrchr(word, '/');

        if (*word != '~' && !g_str_has_prefix(word, "$HOME/"))
            g_hash_table_add(names, g_strdup(slash ? slash + 1 : word));
    }
    return names;
}

struct folder_choice *folder_choice_create(const struct run *run)
{
    struct folder_choice *choice = g_new(struct folder_choice, 1);

    *choice = (struct folder_choice){ run, names_in(run->job), SMALL_TOTAL_MAX, NAMED_TOTAL_MAX };
    return choice;
}

void folder_choice_destroy(struct folder_choice *choice)
{
    g_hash_table_destroy(choice->named);
    g_free(choice);
}

bool folder_choice_allows(const struct folder_choice *choice, const char *path)
{
    g_autofree char *system_mark = g_build_filename(path, FOLDER_PRIVATE, NULL);
    struct stat real;
    struct stat own;

    return lstat(path, &real) == 0 && stat(choice->run->job_folder, &own) == 0 &&
           real.st_dev == own.st_dev && access(path, R_OK | X_OK) == 0 && !file_exists(system_mark);
}

/* Counts down for each entry of the tree, and stops below 0. */
static void measure(const char *path, int64_t *left)
{
    DIR *folder = opendir(path);

    if (!folder)
        return;
    for (const struct dirent *entry; *left >= 0 && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
            g_str_has_prefix(entry->d_name, STAGING_PREFIX))
            continue;
        --*left;

        g_autofree char *inner = g_build_filename(path, entry->d_name, NULL);
        if (entry->d_type == DT_DIR || (entry->d_type == DT_UNKNOWN && is_real_folder(inner)))
            measure(inner, left);
    }
    closedir(folder);
}

bool folder_choice_affords(struct folder_choice *choice, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    const bool named = g_hash_table_contains(choice->named, name);
    int64_t *total = named ? &choice->named_left : &choice->small_left;
    const int64_t most = named ? *total : MIN(*total, SMALL_FOLDER_MAX);
    int64_t left = most - 1;

    if (!named && *name == '.')
        return false;
    measure(path, &left);
    *total -= most - MAX(left, 0);
    return left >= 0;
}
