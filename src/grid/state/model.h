/* model.h - a scheduling model: one wiring of the shared services. */
#ifndef PBSGRID_STATE_MODEL_H
#define PBSGRID_STATE_MODEL_H

#include "grid/state/trace.h"
#include "lib/include/pbsgrid_policy.h"

struct model {
    struct choice choice;
    const char *numeral;

    /* Who does each part of job scheduling: the grid's service, or a site's. */
    enum service reception;       /* takes a job from its user; a site's is the origin's */
    enum service queue_scheduler; /* has the run queue, and starts its jobs */
    enum service coallocator;     /* books a job's parts together; a site's is the origin's */

    const struct dissemination *dissemination;

    /* The scheduler takes the job from its queue: on arrival, or as a period ends. */
    void (*schedule)(struct grid *grid, struct job *job);
    /* The job's plan reaches the reservation services, one control latency after it was made. */
    void (*book)(struct grid *grid, struct job *job);
    /* A booking failed, or what refused the job was released. NULL where no job waits. */
    void (*retry)(struct grid *grid, struct job *job);
};

/* Whether one run queue serves all sites. */
static inline bool model_has_one_queue(const struct model *model)
{
    return service_is_grid_wide(model->queue_scheduler);
}

extern const struct model model_hierarchical, model_central, model_joint, model_distributed;

/* Ends in NULL; the first is the default. */
extern const struct choice *const models[];

#endif
