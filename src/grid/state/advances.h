/* advances.h - the advance reservations that the grid has confirmed. Each keeps cores at one site,
 * for one or more occurrences, for the jobs of its queue: its members. */
#ifndef PBSGRID_STATE_ADVANCES_H
#define PBSGRID_STATE_ADVANCES_H

#include "grid/state/job.h"

struct advance {
    int64_t id;
    const char *queue, *user, *group;
    const struct need *need;
    LIST_OF(struct allocation) occurrences; /* those that have not ended, in order; never empty */
    bool begun;                             /* the first is under way */
    LIST_OF(int64_t) runs; /* never saved: the members that run in it, and some that have ended */
};

/* The grid takes it. */
void advance_add(struct grid *grid, struct advance *advance);
void advance_remove(struct grid *grid, const struct advance *advance);
void advance_free(struct advance *advance);

struct advance *advance_find(const struct grid *grid, int64_t id); /* or NULL */
struct advance *advance_of_queue(const struct grid *grid, const char *queue);

/* The one that the job is to run in, or NULL. An operator's order takes it out. */
static inline struct advance *advance_of(const struct grid *grid, const struct job *job)
{
    return grid->advances && !job->forced ? advance_of_queue(grid, job->queue) : NULL;
}

/* The member at that place in its runs, or NULL if that run has ended. */
struct job *advance_run(const struct grid *grid, const struct advance *advance, int32_t index);
bool advance_is_in_use(const struct grid *grid, const struct advance *advance);

/* When its first occurrence next begins or ends. */
int64_t advance_edge(const struct advance *advance);
/* The first edge of any, or NEVER. */
int64_t advances_next_edge(const struct grid *grid);

/* Notes a change of its edge, or of anything else that is saved. */
void advance_changed(struct grid *grid, const struct advance *advance);

#endif
