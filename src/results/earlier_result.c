#include "results/earlier_result.h"

#include "results/result_rows.h"
#include "text/whole_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOG_FOLDER "accounting"
#define LOG_MARK ".simulated"
#define LOG_MARK_TEXT "pbsgrid replay wrote these logs, and the next replay removes them.\n"
#define SEAL_OPENING "<!-- A replay replaces this file only while the lines above have the SHA-256 "

/* A file is an earlier result if it and jobs.csv begin as ours do. */
static const struct {
    const char *name, *opening;
} results[RESULT_COUNT] = {
    [RESULT_JOBS] = { "jobs.csv", JOBS_OPENING },
    [RESULT_TRANSFERS] = { "transfers.csv", TRANSFERS_OPENING },
    [RESULT_LOCAL] = { "local.csv", TRANSFERS_OPENING },
    [RESULT_RUNS] = { "runs.csv", RUNS_OPENING },
    [RESULT_NEEDS] = { "needs.csv", NEEDS_HEADER },
    [RESULT_SHARES] = { "shares.csv", SHARES_OPENING },
    [RESULT_EVENTS] = { "events.csv", EVENTS_HEADER },
    [RESULT_TRACE] = { "trace.csv", TRACE_HEADER },
    [RESULT_GRID] = { "grid.xml", "<?xml" },
    [RESULT_SUMMARY] = { "summary.json", "{\n  \"format\": " },
};

char *result_path(const char *folder, enum result result)
{
    return g_build_filename(folder, results[result].name, NULL);
}

const char *result_header(enum result result)
{
    if (result == RESULT_TRANSFERS || result == RESULT_LOCAL)
        return TRANSFERS_HEADER;
    if (result == RESULT_RUNS)
        return RUNS_HEADER;
    if (result == RESULT_SHARES)
        return SHARES_HEADER;
    return result == RESULT_JOBS ? JOBS_HEADER : results[result].opening;
}

static bool is_ours(const char *path, const char *opening)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) && whole_file_may_replace(path, opening);
}

int earlier_result_check(const char *folder, const char *grid_path, struct error *err)
{
    g_autofree char *jobs = result_path(folder, RESULT_JOBS);
    struct stat grid;
    struct stat found;
    const bool has_grid = grid_path && stat(grid_path, &grid) == 0;

    if (!*folder)
        return error_set(err, ERR_USAGE, "--out needs a folder's name");
    if (stat(folder, &found) == 0 && !S_ISDIR(found.st_mode))
        return error_set(err, ERR_INVALID, "%s is not a folder", folder);
    for (enum result result = 0; result < RESULT_COUNT; result++) {
        g_autofree char *file = result_path(folder, result);

        /* A full disk leaves an empty file, which has nothing to lose. */
        if (lstat(file, &found) < 0 || (S_ISREG(found.st_mode) && found.st_size == 0))
            continue;
        if (has_grid && found.st_dev == grid.st_dev && found.st_ino == grid.st_ino)
            return error_set(err, ERR_INVALID,
                             "%s is this run's grid, and would be replaced; choose another --out",
                             file);
        if (!is_ours(jobs, JOBS_OPENING) || !is_ours(file, results[result].opening))
            return error_set(err, ERR_INVALID,
                             "%s is not from an earlier replay, and would be replaced; choose "
                             "another --out",
                             file);
    }
    return 0;
}

char *result_seal_grid(const char *text)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

    return g_strconcat(text, SEAL_OPENING, digest, " -->\n", NULL);
}

/* Format 1 has no seal, so its grid may always have been edited. */
static bool may_be_edited(const char *path)
{
    g_autofree char *text = NULL;
    gsize length = 0;

    if (!g_file_get_contents(path, &text, &length, NULL))
        return g_file_test(path, G_FILE_TEST_EXISTS);

    const char *seal = g_strrstr(text, SEAL_OPENING);
    g_autofree char *above = seal ? g_strndup(text, (gsize)(seal - text)) : NULL;
    g_autofree char *sealed = seal ? result_seal_grid(above) : NULL;

    return length > 0 && g_strcmp0(sealed, text) != 0;
}

static int keep_grid(const char *folder, char **kept, struct error *err)
{
    g_autofree char *grid = result_path(folder, RESULT_GRID);
    struct stat found;

    for (int32_t number = may_be_edited(grid); number > 0 && !*kept; number++) {
        g_autofree char *name = g_strdup_printf("grid-kept-%d.xml", number);
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (lstat(path, &found) == 0)
            continue;
        if (rename(grid, path) < 0)
            return error_set(err, ERR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
        *kept = g_steal_pointer(&path);
    }
    return 0;
}

static int remove_file(const char *path, struct error *err)
{
    if (unlink(path) < 0 && errno != ENOENT)
        return error_set(err, ERR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
    return 0;
}

int earlier_result_drop_report(const char *folder, struct error *err)
{
    g_autofree char *report = g_build_filename(folder, REPORT_NAME, NULL);

    return is_ours(report, PAGE_OPENING) ? remove_file(report, err) : 0;
}

/* Only a mark tells simulated logs from a server's own. */
static bool has_own_logs(const char *folder)
{
    g_autofree char *mark = g_build_filename(folder, LOG_FOLDER, LOG_MARK, NULL);

    return g_file_test(mark, G_FILE_TEST_EXISTS);
}

static bool is_day(const char *name)
{
    return strlen(name) == strlen("YYYYMMDD") && !name[strspn(name, G_CSET_DIGITS)];
}

static bool lies_in(const char *path, const char *folder)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *parent = real ? g_path_get_dirname(real) : NULL;
    g_autofree char *real_folder = realpath(folder, NULL);

    return parent && g_strcmp0(parent, real_folder) == 0;
}

int earlier_result_check_logs(const char *folder, const GPtrArray *inputs, bool has_logs,
                              struct error *err)
{
    g_autofree char *logs = g_build_filename(folder, LOG_FOLDER, NULL);
    g_autoptr(GDir) listing = g_dir_open(logs, 0, NULL);
    const bool own = has_own_logs(folder);

    for (guint i = 0; own && i < inputs->len; i++)
        if (lies_in(inputs->pdata[i], logs))
            return error_set(err, ERR_INVALID,
                             "%s is this run's input, and would be replaced; choose another --out",
                             logs);
    if (has_logs && !own &&
        (listing ? g_dir_read_name(listing) != NULL : g_file_test(logs, G_FILE_TEST_EXISTS)))
        return error_set(err, ERR_INVALID, "%s is not from an earlier replay; choose another --out",
                         logs);
    return 0;
}

char *result_make_log_folder(const char *folder, struct error *err)
{
    g_autofree char *logs = g_build_filename(folder, LOG_FOLDER, NULL);
    g_autofree char *mark = g_build_filename(logs, LOG_MARK, NULL);

    if (g_mkdir_with_parents(logs, 0777) < 0) {
        error_set(err, ERR_SYSTEM, "cannot write %s: %s", logs, g_strerror(errno));
        return NULL;
    }
    return whole_file_write(mark, LOG_MARK_TEXT, err) < 0 ? NULL : g_steal_pointer(&logs);
}

/* The folder stays, with its mark, if the user has put something else there. */
static int remove_logs(const char *folder, struct error *err)
{
    g_autofree char *logs = g_build_filename(folder, LOG_FOLDER, NULL);
    g_autofree char *mark = g_build_filename(logs, LOG_MARK, NULL);
    g_autoptr(GDir) listing = has_own_logs(folder) ? g_dir_open(logs, 0, NULL) : NULL;
    bool emptied = listing != NULL;

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *file = g_build_filename(logs, name, NULL);

        if (is_day(name) && remove_file(file, err) < 0)
            return -1;
        emptied = emptied && (is_day(name) || strcmp(name, LOG_MARK) == 0);
    }
    if (emptied && unlink(mark) == 0)
        rmdir(logs);
    return 0;
}

/* From summary.json back to jobs.csv, by which the others are known as ours. */
int earlier_result_clear(const char *folder, char **kept, struct error *err)
{
    *kept = NULL;
    if (earlier_result_drop_report(folder, err) < 0)
        return -1;
    for (int32_t result = RESULT_COUNT - 1; result >= 0; result--) {
        g_autofree char *file = result_path(folder, (enum result)result);

        if ((result == RESULT_GRID &&
             (keep_grid(folder, kept, err) < 0 || remove_logs(folder, err) < 0)) ||
            remove_file(file, err) < 0)
            return -1;
    }
    return 0;
}
