/* input_plan.h - the planning of a job's inputs: which are local, which are kept, and how the rest
 * move. It leaves the tables as they were. */
#ifndef PBSGRID_DATA_INPUT_PLAN_H
#define PBSGRID_DATA_INPUT_PLAN_H

#include "grid/state/job.h"

/* The first start that might do, and what rules out an earlier one. */
struct obstacle {
    int64_t not_before;
    int32_t resource; /* NONE when no release could help */
};

struct input_planner *input_planner_create(void);
void input_planner_destroy(struct input_planner *planner);

/* Plans the inputs for a run on the plan's nodes, against the firm or the idle tables. The plan is
 * feasible if not_before is at most its start. */
struct obstacle input_plan_for_start(struct grid *grid, const struct tables *tables,
                                     const struct job *job, struct booking_plan *plan);
/* The same, whether or not the reading during the run finds its bandwidth. */
struct obstacle input_plan_transfers_for_start(struct grid *grid, const struct tables *tables,
                                               const struct job *job, struct booking_plan *plan);

/* Plans them to be at the plan's site as soon as they can, and returns when that is expected. */
int64_t input_plan_soonest(struct grid *grid, const struct job *job, struct booking_plan *plan);

#endif
