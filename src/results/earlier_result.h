/* earlier_result.h - the files of a result folder, and what becomes of those that are there. */
#ifndef PBSGRID_RESULTS_EARLIER_RESULT_H
#define PBSGRID_RESULTS_EARLIER_RESULT_H

#include "lib/base/error.h"

#include <glib.h>
#include <stdbool.h>

#define REPORT_NAME "report.html"
#define PAGE_OPENING "<!DOCTYPE html>\n<!-- Written by pbsgrid report -->\n"

/* The tables come first. */
enum result {
    RESULT_JOBS,
    RESULT_TRANSFERS,
    RESULT_LOCAL,
    RESULT_RUNS,
    RESULT_NEEDS,
    RESULT_SHARES,
    RESULT_EVENTS,
    RESULT_TRACE,
    RESULT_GRID,
    RESULT_SUMMARY,
    RESULT_COUNT,
};

/* The caller frees it. */
char *result_path(const char *folder, enum result result);
/* A table's first line, without its end. */
const char *result_header(enum result result);

/* The folder of simulated accounting logs, which is made and marked as a result's. The caller frees
 * the path; NULL on failure. */
char *result_make_log_folder(const char *folder, struct error *err);

/* Refuses a result that would replace one of these inputs (paths) or, if it has logs, put them
 * among other files. It changes nothing. */
int earlier_result_check_logs(const char *folder, const GPtrArray *inputs, bool has_logs,
                              struct error *err);

/* Refuses a folder in which a result would replace a file that no replay wrote, or the grid file
 * at grid_path, which may be NULL. It changes nothing. */
int earlier_result_check(const char *folder, const char *grid_path, struct error *err);

/* Removes the result and its report. A grid.xml that is not as it was written gets another name;
 * *kept is then that path, which the caller frees, and otherwise NULL. */
int earlier_result_clear(const char *folder, char **kept, struct error *err);

/* Removes the folder's report, if pbsgrid wrote it. */
int earlier_result_drop_report(const char *folder, struct error *err);

/* Returns a grid file's text with a last line by which an edit shows. The caller frees it. */
char *result_seal_grid(const char *text);

#endif
