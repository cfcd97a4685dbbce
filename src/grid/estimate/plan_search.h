/* plan_search.h - where and when a job is to run, and how its inputs get there. A plan is made from
 * a query and booked afterwards, so it names replicas and transfers by id: they may be gone by
 * then.
 */
#ifndef PBSGRID_ESTIMATE_PLAN_SEARCH_H
#define PBSGRID_ESTIMATE_PLAN_SEARCH_H

#include "grid/data/movement.h"
#include "grid/state/job.h"

enum fetch_kind {
    FETCH_LOCAL,  /* read where it lies */
    FETCH_SHARED, /* joins a transfer in flight */
    FETCH_MOVE,   /* a transfer of its own; kept if the movement has a target */
};

struct fetch {
    enum fetch_kind kind;
    int64_t id; /* of the local replica, or of the shared transfer */
    int64_t arrival;
    int32_t read_from; /* the storage that is read during the run, or NONE */
    int64_t read_rate;
    struct movement movement;
};

struct plan {
    int64_t from;            /* when it is booked, and its transfers begin */
    struct allocation nodes; /* for a job without a deadline, only the site */
    struct fetch *fetches;   /* one for each input */
    int32_t fetch_count, capacity;
};

/* Empties the plan, or makes one if *plan is NULL. */
struct plan *plan_begin(struct plan **plan, const struct job *job, int32_t site, int64_t from);
void plan_free(struct plan *plan); /* may be NULL */

/* The first start that might do, and what rules out an earlier one. */
struct obstacle {
    int64_t not_before;
    int32_t resource; /* NONE when no release could help */
};

/* DMS and LDMS: plans the job's inputs for the plan's start, against the tables, which are left as
 * they were. It is feasible if not_before is at most that start. For a job without a deadline,
 * not_before is when its inputs arrive. */
struct obstacle dms_plan(struct grid *grid, struct tables *tables, const struct job *job,
                         struct plan *plan);

/* Appends the claims of a job's reading, on the storage and on its first node's port. */
void read_claims(const struct tables *tables, const struct allocation *nodes, int64_t end,
                 int32_t storage, int64_t rate, claim_list *claims);

/* Where a job that found no start may wait, and until when. */
struct refusal {
    int32_t resource; /* NONE when its deadline is out of reach */
    int64_t give_up;
};

#define REFUSAL_FINAL ((struct refusal){ NONE, 0 })

/* The earliest start at the site that ends by the deadline, by the nodes of one set of tables and
 * the links and storage of another. Otherwise false, and the resource in the way. */
bool plan_search(struct grid *grid, const struct job *job, const struct tables *node_tables,
                 struct tables *data_tables, struct plan *plan, int32_t *resource);

/* Both leave their plan in job->plan, and return false when they have none.
 * A proposal is the earliest free interval that an idle network would allow: its booking may well
 * fail. The earliest plan is the first that all bookings allow; without one, a final *refusal
 * is replaced if this site leaves the job any hope. refusal may be NULL. */
bool plan_proposal(struct grid *grid, struct job *job, int32_t site);
bool plan_earliest(struct grid *grid, struct job *job, int32_t site, struct refusal *refusal);

/* Sends job->plan to the model's book step: at once, or after the control latency. */
void plan_submit(struct grid *grid, struct job *job);

/* After a failure with nothing left booked: drops the job, or takes it to the model's retry step.
 */
void plan_failed(struct grid *grid, struct job *job, const char *reason);

/* Has the job wait on the resource that refused it, or rejects it. */
void plan_wait(struct grid *grid, struct job *job, struct refusal refusal);
void plan_give_up(struct grid *grid, struct job *job);

#endif
