/* window.h - the part of a workload that is replayed: all of it, or --from to --to. */
#ifndef PBSGRID_STUDY_WINDOW_H
#define PBSGRID_STUDY_WINDOW_H

#include "gridfile/settings.h"
#include "workload/workload.h"

struct window {
    int64_t from, to;   /* as asked for; 0 and NEVER when not */
    int64_t start, end; /* those, within a log's records; for others the end may be NEVER */
};

/* Reads the options from and to, and refuses a window that holds nothing of the workload. */
int window_choose(struct window *window, const struct workload *workload,
                  const struct settings *settings, struct error *err);

/* Of a log, the jobs that were in the system during the window; otherwise, those submitted in it.
 */
bool window_has_job(const struct window *window, const struct workload *workload, int32_t row);

/* A date and time at the workload's site, or seconds if it has no dates. */
struct unit_text window_describe(const struct workload *workload, int64_t time);

#endif
