/* maui_pass.h - one pass of the discipline "maui", as its files share it. */
#ifndef PBSGRID_DISCIPLINE_MAUI_PASS_H
#define PBSGRID_DISCIPLINE_MAUI_PASS_H

#include "grid/policy/accounts.h"

struct ranked_node {
    int32_t node;
    bool preferred;
    int64_t key; /* the greatest goes first */
};

/* The shortest job of one need that did not fit. */
struct misfit {
    int64_t round; /* it says nothing about another */
    const struct job *job;
};

/* Nothing here outlasts a pass, but for the room in its lists. */
struct maui_pass {
    struct grid *grid;
    struct run_queue *queue;
    struct policy_ledger *ledger;
    const struct pass_policy *policy;
    struct index_list nodes; /* that the queue serves */

    job_list waiting, running; /* by falling priority */
    job_list hard, soft;
    job_list reserved, reserved_before;
    bool unruled;       /* there is no rule that could hold a job back */
    bool any_over_hard; /* a waiting job was beyond a hard limit, or held back otherwise */
    bool reserving;     /* nodes are being chosen for a promise, not for a start */
    bool hopeful;       /* a job may start although no other ends or comes */

    /* Scratch space. */
    struct allocation found, other;
    LIST_OF(struct ranked_node) ranked;
    LIST_OF(int32_t) order;
    job_list candidates;
    LIST_OF(struct misfit) misfits; /* by the need's index */
    int64_t round;                  /* within one, room only shrinks */
    bool *among;                    /* by node */
};

static inline bool goes_before(const struct job *a, const struct job *b)
{
    const int64_t of_a = a->state == JOB_RUNNING ? a->standing->run_rank : a->rank;
    const int64_t of_b = b->state == JOB_RUNNING ? b->standing->run_rank : b->rank;

    return of_a != of_b ? of_a < of_b : a->serial < b->serial;
}

/* Something may be different from that time on. */
static inline void maui_wake_by(struct maui_pass *pass, int64_t time)
{
    if (time > pass->grid->now)
        pass->ledger->wake = MIN(pass->ledger->wake, time);
}

/* ---- maui_nodes.c ---- */

/* For how long from now the node stays as it is for the job; NEVER for no end. Without a job, this
 * is its window for backfill. */
int64_t maui_horizon(const struct maui_pass *pass, int32_t node, const struct job *job);

/* Leaves in pass->order the site's nodes, in the order in which the job takes them at that time. */
void maui_order_nodes(struct maui_pass *pass, const struct job *job, int32_t site, int64_t start);

/* ---- maui_fit.c ---- */

/* Whether no rule keeps a waiting job from starting now, at that level of limits. */
bool maui_allows(struct maui_pass *pass, struct job *job, enum limit_level level);

/* Notes that a job does not fit now; and tells whether that is known, in this round, of a job that
 * is like it and no longer. */
void maui_note_misfit(struct maui_pass *pass, const struct job *job);
bool maui_is_misfit(const struct maui_pass *pass, const struct job *job);

/* Starts it if it fits now. among, unless NULL, says which nodes it may take. */
bool maui_start(struct maui_pass *pass, struct job *job, const bool *among);

/* Promises it the first time at which it fits, if there is one. */
void maui_reserve(struct maui_pass *pass, struct job *job);

/* ---- maui_backfill.c ---- */

/* It may take jobs out of the list. */
void maui_backfill(struct maui_pass *pass, job_list *jobs);

/* ---- maui_rest.c ---- */

/* After a pass: a time before which every poll would only repeat it; or NEVER. */
int64_t maui_rest_until(struct maui_pass *pass);

#endif
