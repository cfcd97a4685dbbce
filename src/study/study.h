/* study.h - the step between reading a workload and replaying it: applies --from, --to,
 * --sites-from, --load, --slack and --data, and infers a grid if none is given (docs/studies.md).
 * It changes nothing that it is given, so any number of studies can share one workload. */
#ifndef PBSGRID_STUDY_H
#define PBSGRID_STUDY_H

#include "study/window.h"

#define HOME_PLACEMENT "origin"

/* What was not in the workload or the grid file, as a sentence each, or NULL. */
struct inventions {
    char *grid, *origins;                /* inferred */
    char *policy;                        /* what is left out of a maui.cfg */
    char *arrivals, *deadlines, *inputs; /* synthetic */
};

struct study {
    const struct workload *workload; /* with the rows and ids of the one given */
    const struct topology *grid;
    struct window window;
    struct inventions invented;
    bool at_home; /* each server's jobs are kept on its cluster, as HOME_PLACEMENT asks */
};

/* The workload and the grid, which is NULL if it is to be inferred, must outlive the study.
 * NULL on failure. */
struct study *study_create(const struct workload *workload, const struct topology *grid,
                           const struct settings *settings, struct error *err);
void study_destroy(struct study *study); /* may be NULL */

/* Refuses what can be seen to be bad before any workload is read. */
int study_check(const struct settings *settings, struct error *err);

#endif
