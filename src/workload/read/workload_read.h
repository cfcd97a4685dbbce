/* workload_read.h - reads accounting logs, SWF traces, job tables or workflows
 * (docs/guides/replay.md). */
#ifndef PBSGRID_READ_WORKLOAD_READ_H
#define PBSGRID_READ_WORKLOAD_READ_H

#include "text/progress.h"
#include "workload/workload.h"

/* paths ends with NULL, and names files, folders or "-" in any order. A file's content tells its
 * format, which must be the same for all. The sites and files that a job table names are checked
 * against grid, which is NULL when it is to be inferred. The caller owns the result; NULL on
 * failure, which includes finding no usable job. */
struct workload *workload_read(const char *const *paths, const struct topology *grid,
                               struct progress progress, struct error *err);

/* The same, and appends to fingerprint, unless it is NULL, a checksum of each file's content. */
struct workload *workload_read_marked(const char *const *paths, const struct topology *grid,
                                      struct progress progress, GString *fingerprint,
                                      struct error *err);

/* The same, but the result may have no job. */
struct workload *workload_read_any(const char *const *paths, struct error *err);

/* The same for one workflow or job table; see workload.open_inputs. */
struct workload *workload_read_workflow(const char *path, const struct topology *grid,
                                        bool open_inputs, struct error *err);

/* These tell a workflow or a job table from a script. The latter leaves a pipe unread. */
bool workload_text_is_workflow(const char *text);
bool workload_file_is_workflow(const char *path);
/* Whether it is a folder, or a file in any format that workload_read takes, and so no script. */
bool workload_path_is_workload(const char *path);

#endif
