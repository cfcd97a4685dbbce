/* model.h - a scheduling model: one wiring of the shared services. */
#ifndef PBSGRID_STATE_MODEL_H
#define PBSGRID_STATE_MODEL_H

#include "grid/state/policy_views.h"

struct grid;
struct job;

/* Why a job is dropped. */
#define NO_INTERVAL "dropped: no free interval ends by its deadline"
#define BOOKING_FAILED "dropped: a booking failed"

struct model {
    struct choice choice;
    const char *numeral;
    bool central;       /* schedules and disseminates at the centre, not at the sites */
    bool sees_bookings; /* its scheduler reads link and storage bookings */
    bool distributed;   /* it has no grid-wide scheduler */

    /* The scheduler takes the job from its queue: on arrival, or as a period ends. */
    void (*schedule)(struct grid *grid, struct job *job);
    /* The job's plan reaches the reservation services, one control latency after it was made. */
    void (*book)(struct grid *grid, struct job *job);
    /* A booking failed, or what refused the job was released. NULL where no job waits. */
    void (*retry)(struct grid *grid, struct job *job);
};

extern const struct model model_hierarchical, model_central, model_joint, model_distributed;

/* Ends in NULL; the first is the default. */
extern const struct choice *const models[];

#endif
