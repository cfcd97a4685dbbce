#include "compare/results.h"

#include "results/earlier_result.h"
#include "text/whole_file.h"

#include <errno.h>
#include <unistd.h>

#define CSV_NAME "compare.csv"
#define JSON_NAME "summary.json"
#define CELLS_NAME "cells"
#define MARK_NAME "README"
#define MARK "pbsgrid compare keeps each replay's summary here, to resume. It is safe to delete.\n"

static bool is_ours_or_empty(const char *cells)
{
    g_autofree char *mark = g_build_filename(cells, MARK_NAME, NULL);
    g_autoptr(GDir) folder = g_dir_open(cells, 0, NULL);

    if (!folder)
        return !g_file_test(cells, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
    return !g_dir_read_name(folder) ||
           (g_file_test(mark, G_FILE_TEST_EXISTS) && whole_file_may_replace(mark, MARK));
}

int comparison_folder_check(const char *path, struct error *err)
{
    g_autofree char *csv = g_build_filename(path, CSV_NAME, NULL);
    g_autofree char *json = g_build_filename(path, JSON_NAME, NULL);
    g_autofree char *cells = g_build_filename(path, CELLS_NAME, NULL);
    const char *foreign = !whole_file_may_replace(csv, COMPARISON_CSV_OPENING)     ? csv
                          : !whole_file_may_replace(json, COMPARISON_JSON_OPENING) ? json
                          : !is_ours_or_empty(cells)                               ? cells
                                                                                   : NULL;

    if (!*path)
        return error_set(err, ERR_USAGE, "--out needs a folder's name");
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return error_set(err, ERR_INVALID, "%s is not a folder", path);
    if (foreign)
        return error_set(err, ERR_INVALID,
                         "%s is not from an earlier comparison, and would be replaced; choose "
                         "another --out",
                         foreign);
    return 0;
}

char *comparison_folder_open(const char *path, struct error *err)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *cells = g_path_is_absolute(path)
                                 ? g_build_filename(path, CELLS_NAME, NULL)
                                 : g_build_filename(here, path, CELLS_NAME, NULL);
    g_autofree char *mark = g_build_filename(cells, MARK_NAME, NULL);

    if (g_mkdir_with_parents(cells, 0777) < 0) {
        error_set(err, ERR_SYSTEM, "cannot write %s: %s", cells, g_strerror(errno));
        return NULL;
    }
    if (!g_file_test(mark, G_FILE_TEST_EXISTS) && whole_file_write(mark, MARK, err) < 0)
        return NULL;
    return g_steal_pointer(&cells);
}

int comparison_folder_finish(const char *path, const struct ranking *ranking, struct error *err)
{
    g_autofree char *csv_path = g_build_filename(path, CSV_NAME, NULL);
    g_autofree char *json_path = g_build_filename(path, JSON_NAME, NULL);
    g_autofree char *csv = comparison_csv(ranking);
    g_autofree char *json = comparison_json(ranking);

    /* Again, for a study may take days. */
    if (comparison_folder_check(path, err) < 0 || earlier_result_drop_report(path, err) < 0)
        return -1;
    if (unlink(json_path) < 0 && errno != ENOENT)
        return error_set(err, ERR_SYSTEM, "cannot write %s: %s", json_path, g_strerror(errno));
    if (whole_file_write(csv_path, csv, err) < 0)
        return -1;
    return whole_file_write(json_path, json, err);
}
