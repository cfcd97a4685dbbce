/* log_shapes.h - fits the requests of a log or a trace to the grid on which they are replayed. */
#ifndef PBSGRID_STUDY_LOG_SHAPES_H
#define PBSGRID_STUDY_LOG_SHAPES_H

#include "workload/workload.h"

struct log_shape_rules {
    bool at_home;       /* a job needs the site of its server's cluster */
    bool given;         /* the grid is the user's, and may leave things unsaid */
    bool any_partition; /* its partition is only its origin */
};

/* Takes out of the requests the GPUs and properties that the log's hosts had and no node has, or
 * that would reject a job on a given grid, and counts them as not used. view is a shallow copy of
 * base; it gets shapes, traits and unused fields of its own, which the caller frees. Returns
 * whether any job is kept at home. */
bool log_shapes_fit(struct workload *view, const struct workload *base, const struct topology *grid,
                    struct log_shape_rules rules);

#endif
