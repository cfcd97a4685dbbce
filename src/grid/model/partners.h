/* partners.h - where a job goes next in the distributed model. Both give a site that it has not
 * visited, or NONE. */
#ifndef PBSGRID_MODEL_PARTNERS_H
#define PBSGRID_MODEL_PARTNERS_H

#include "grid/state/job.h"

/* The placement policy's choice among the partners of its site that could run it. */
int32_t partners_choose_near(struct grid *grid, const struct job *job);

/* The same; failing that, among the partners of every site that it has visited; and last, one of
 * those that cannot run it, but may have partners that can. It may first count as visited the
 * sites where the job is bound to fail. */
int32_t partners_choose_any(struct grid *grid, struct job *job);

#endif
