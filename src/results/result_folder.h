/* result_folder.h - writes a replay's result folder as it runs (docs/reference/results.md).
 * summary.json is removed first and written last, so a folder that has one is complete. */
#ifndef PBSGRID_RESULTS_RESULT_FOLDER_H
#define PBSGRID_RESULTS_RESULT_FOLDER_H

#include "results/earlier_result.h"
#include "results/replay_report.h"

struct result_folder;

/* Creates the folder if need be; call earlier_result_check first. The replay is borrowed.
 * With accounting the run is also written as accounting logs. NULL on failure. */
struct result_folder *result_folder_open(const char *path, const struct replay *replay,
                                         bool accounting, struct error *err);

/* Where an edited grid.xml of the earlier result now is, or NULL. */
const char *result_folder_kept_grid(const struct result_folder *folder);

/* For replay_run. A failure to write is reported by result_folder_finish. */
struct record_sink result_folder_sink(struct result_folder *folder);

int result_folder_finish(struct result_folder *folder, const struct replay_report *report,
                         struct error *err);
void result_folder_close(struct result_folder *folder); /* may be NULL */

#endif
