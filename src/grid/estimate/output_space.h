/* output_space.h - whether a job's outputs could be stored, were it to run at a site. */
#ifndef PBSGRID_ESTIMATE_OUTPUT_SPACE_H
#define PBSGRID_ESTIMATE_OUTPUT_SPACE_H

#include "grid/state/job.h"

/* Whether any has no target of its own, so that the answer depends on the site. */
bool outputs_follow_job(const struct job *job);

/* The first of those that could never be stored, or NULL. With after_others, the outputs of the
 * jobs that the site has already are taken to be there first. */
const struct file *output_without_space(const struct grid *grid, const struct job *job,
                                        int32_t site, bool after_others);

#endif
