/* prerequisites.h - a PBS job's -W depend=: which jobs it names, the hold that follows, and how it
 * is shown. batch/depend/dependency.h judges. */
#ifndef PBSGRID_RULES_PREREQUISITES_H
#define PBSGRID_RULES_PREREQUISITES_H

#include "batch/rules/caller.h"

/* One dependency of a family, which owns it. */
struct prerequisite {
    struct dependency dependency; /* first, so that it leads here */
    int64_t key;                  /* tells it from all others, for a store */
    struct family *child;
    int64_t parent, index; /* a job id, which may be that of a whole array */
    bool array;            /* it was spelt as one of the kinds for arrays */
};

/* What a value of depend asks, checked against the jobs that there are or have been. */
typedef struct resolved_depend resolved_depend_t;

/* depend may be NULL. family is NULL for a job yet to be made. What is ignored is added to notes.
 * NULL (PBSE_BADDEPEND) if it is refused. */
resolved_depend_t *depend_resolve(const struct batch *batch, const char *depend,
                                  const struct family *family, const struct caller *caller,
                                  struct attribute_list *notes, struct error *err);
void resolved_depend_destroy(resolved_depend_t *resolved); /* may be NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(resolved_depend_t, resolved_depend_destroy)

/* Replaces what the family waits for. Returns whether its members must now have HOLD_DEPEND. */
bool prerequisites_set(struct batch *batch, struct family *family,
                       const resolved_depend_t *resolved);

/* Makes a job that has not started depend on a plain one, and holds it. */
void prerequisites_add_after(struct batch *batch, struct live_job *child, struct live_job *parent,
                             enum depend_kind kind);

/* Call when a job has started or is complete. It does not use the engine. */
void prerequisites_learn(struct batch *batch, struct live_job *job);
/* Releases and aborts jobs by what has been learnt. Returns whether there was any news. */
bool prerequisites_enforce(struct batch *batch);

/* The value of depend, with the mirror image of what waits for the job (NULL: the whole array). */
void prerequisites_describe(const struct batch *batch, const struct family *family,
                            const struct live_job *job, GString *text);

void prerequisites_forget(struct batch *batch, struct family *family);

/* Gives its child a copy of one that was saved. False if it is open and its parent is gone. */
bool prerequisite_restore(const struct jobs *jobs, const struct prerequisite *saved);

#endif
