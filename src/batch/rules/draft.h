/* draft.h - a job from its first request to its commit. Until then it is a draft, which belongs
 * to its sender alone. */
#ifndef PBSGRID_RULES_DRAFT_H
#define PBSGRID_RULES_DRAFT_H

#include "batch/rules/caller.h"

#define SCRIPT_MAX (16U << 20)

struct draft {
    int64_t number;
    char id[JOB_ID_SIZE];
    char *queue; /* by name, for it may be deleted before the commit */
    struct attribute_list attributes;
    GString *script;
    uint32_t chunks;
    bool routed; /* it comes from another server's routing queue */
    /* For a job that comes with others: */
    int64_t ahead;                  /* so many will be committed before it, and count to limits */
    int64_t segment, after_segment; /* as in struct job_spec */
    bool unsettled;                 /* its commit leaves batch_settle to the caller */
};

/* Checks the request, and uses up a job number either way. NULL if it is refused. */
struct draft *draft_create(struct batch *batch, const struct caller *caller,
                           const char *destination, const struct attribute_list *attributes,
                           struct error *err);
void draft_destroy(struct draft *draft); /* may be NULL */

/* Refuses what draft_commit would refuse now, its dependencies and its route included. */
int draft_check(struct batch *batch, const struct caller *caller, const struct draft *draft,
                struct error *err);

/* Makes the job or array. Either way the draft is then good only for draft_destroy. */
int draft_commit(struct batch *batch, const struct caller *caller, const struct draft *draft,
                 struct error *err);

#endif
