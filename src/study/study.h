/* study.h - the step between reading a workload and replaying it: applies --from, --to,
 * --sites-from, --load, --slack, --data and the what-ifs, and infers a grid if none is given
 * (docs/guides/studies.md, docs/guides/what-if.md).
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
    char *nodes, *walltimes;             /* changed to ask what if */
    char *shake;                         /* the jobs are still much as recorded */
};

/* Whether the replay is no longer meant to repeat the record. */
static inline bool inventions_depart(const struct inventions *invented)
{
    return invented->arrivals || invented->deadlines || invented->inputs || invented->nodes ||
           invented->walltimes;
}

struct study {
    const struct workload *workload; /* with the rows and ids of the one given */
    const struct topology *grid;
    struct window window;
    struct inventions invented;
    bool at_home;  /* each server's jobs are kept on its cluster, as HOME_PLACEMENT asks */
    bool is_plain; /* it has the recorded arrivals and requests, on the grid that they imply */
};

/* The workload and the grid, which is NULL if it is to be inferred, must outlive the study.
 * NULL on failure. */
struct study *study_create(const struct workload *workload, const struct topology *grid,
                           const struct settings *settings, struct error *err);
void study_destroy(struct study *study); /* may be NULL */

/* Applies --add-nodes to grid, which is the study's own or that with fitted rules, so that new
 * nodes share the rules of those that they copy. Call it once. The result is grid itself or the
 * study's; NULL on failure. */
const struct topology *study_resize(struct study *study, const struct topology *grid,
                                    const struct settings *settings, struct error *err);

/* Refuses what can be seen to be bad before any workload is read. */
int study_check(const struct settings *settings, struct error *err);

#endif
