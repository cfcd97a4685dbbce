/* foresight.h - why a job waits and what is on its way, and the changes that turn an engine into a
 * forecast. Those changes are not saved, so they are for a copy that is thrown away. */
#ifndef PBSGRID_FORESIGHT_H
#define PBSGRID_FORESIGHT_H

#include "contract/priority_parts.h"
#include "engine/engine.h"

/* From now on every job, present or future, is simulated, lasts for its walltime and succeeds. A
 * suspended job is resumed, and a run that is past its walltime or was told to end ends now. */
void engine_assume_walltimes(struct engine *engine);

/* Goes on under other options. If only the discipline or the order differs, waiting jobs keep their
 * sites, transfers and firm bookings; otherwise they are scheduled anew. After a failure other than
 * ERR_USAGE the engine is good only for engine_destroy. */
int engine_switch_options(struct engine *engine, const struct grid_options *options,
                          struct error *err);

struct queue_place {
    int32_t ahead; /* how many jobs come before it */
    int64_t head;  /* the first of those that no run rule holds back, or NONE */
    bool allowed;  /* no run rule holds the job itself back */
    int64_t cycle; /* the scheduler's next, if it has cycles; else NEVER */
};

/* False unless the job waits in a discipline's queue. */
bool engine_queue_place(struct engine *engine, int64_t id, struct queue_place *place);

struct job_priority {
    struct priority_parts parts; /* at the next poll, if the discipline polls */
    int64_t promised;            /* the start that is reserved for it, or NEVER */
};

/* False unless the job waits in a queue that the site's policy orders by priority. */
bool engine_job_priority(struct engine *engine, int64_t id, struct job_priority *priority);

/* A time that does not apply is NEVER. */
struct site_room {
    int64_t first;                    /* when the job would fit, were no other job waiting */
    int64_t outage_start, outage_end; /* of the site's next outage, or of one under way */
};

/* For a job that waits, and a site that engine_assess calls able. A job that is co-allocated, or
 * has booked its nodes, gets no first time. */
struct site_room engine_site_room(struct engine *engine, int64_t id, int32_t site);

/* The part of an unfinished transfer that takes one route. It is borrowed for the call. */
struct flow_progress {
    int64_t transfer;
    int64_t job; /* that asked first, or NONE */
    enum transfer_kind kind;
    const char *file;
    const int32_t *route; /* vertices; just one within a site */
    int32_t route_length;
    int64_t bytes, sent;
    int64_t start, arrival; /* the latter as now expected */
};

typedef void flow_visitor(const struct flow_progress *flow, void *context);

/* Visits, by arrival, the transfers that the job waits for; for NONE, all. */
void engine_each_flow(const struct engine *engine, int64_t job, flow_visitor *visit, void *context);

bool engine_transfer_is_under_way(const struct engine *engine, int64_t transfer);

#endif
