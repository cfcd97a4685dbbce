/* api.h - a whole replay: reads the grid and the workload, applies the study's options, calibrates,
 * runs the engine and writes the results. It prints nothing.
 *
 *     struct api_replay *replay = api_replay_load(&request, progress, err);
 *
 *     if (replay && api_replay_run(replay, progress, err) == 0)
 *         text = api_replay_json(replay);
 *     api_replay_destroy(replay);
 */
#ifndef PBSGRID_API_API_H
#define PBSGRID_API_API_H

#include "gridfile/settings.h"
#include "text/progress.h"

#include <stdbool.h>

/* All is borrowed, and must outlive the replay. */
struct api_request {
    const char *const *workloads; /* files, folders or "-", ending with NULL */
    const char *grid_path;        /* NULL to infer the grid from the workload */
    const struct settings *given; /* these beat the grid file's */
    const char *out;              /* the result folder; NULL for none */
    bool accounting;              /* the result folder gets the run as accounting logs too */
    bool calibrate;
    bool trace; /* record the services' messages */
    /* Without a result folder, this gets trace.csv a line at a time. May be NULL. */
    void (*trace_line)(const char *line, void *context);
    void *context;
};

struct api_replay;

/* Does all that comes before the first event, and writes nothing. NULL on failure. */
struct api_replay *api_replay_load(const struct api_request *request, struct progress progress,
                                   struct error *err);
void api_replay_destroy(struct api_replay *api); /* may be NULL */

/* Call it once. The result folder is complete only if this succeeds. */
int api_replay_run(struct api_replay *api, struct progress progress, struct error *err);

/* After a run: the new path of a grid.xml that had been edited in the result folder, or NULL. */
const char *api_replay_kept_grid(const struct api_replay *api);

/* After a run: summary.json, and the same as a table for people. The caller frees them. */
char *api_replay_json(const struct api_replay *api);
char *api_replay_table(const struct api_replay *api);

#endif
