/* dependency.h - judges dependencies, for every driver. A parent is one job or an array, and is
 * judged by its totals, so the cost does not multiply with the sizes of two arrays. The caller
 * owns all the structures. */
#ifndef PBSGRID_DEPEND_DEPENDENCY_H
#define PBSGRID_DEPEND_DEPENDENCY_H

#include "lib/script/depend.h"

#include <glib.h>
#include <stdint.h>

/* What one job has done so far. It is complete once its stage-out has ended. */
struct milestones {
    bool started, complete, succeeded;
};

/* The same, counted over a parent's jobs. Zero it to start. */
struct parent_totals {
    int64_t jobs, started, complete, succeeded;
    int64_t skipped; /* complete, and never started */
};

/* Adds so many jobs that have got that far; a negative count takes them away. */
void parent_totals_count(struct parent_totals *totals, struct milestones job, int64_t count);
struct parent_totals parent_totals_of(struct milestones job);

enum depend_verdict { VERDICT_OPEN, VERDICT_MET, VERDICT_BROKEN };

/* A job or an array that has dependencies. Zero it to start. */
struct dependant {
    int64_t unmet; /* how many of them hold it back */
};

struct dependency {
    enum depend_kind kind;
    enum depend_verdict verdict;
    int32_t needed; /* so many of the parent's jobs; 0 for all */
    bool until;     /* the dependant does not wait for this, but must start before it */
    struct dependant *dependant;
    GQueue *watchers; /* the parent's list that it is in, or NULL */
    GList link;
};

enum depend_verdict dependency_judge(const struct dependency *dependency,
                                     const struct parent_totals *parent);

/* Counts a dependency that has its verdict to the dependant, and lists it among the parent's
 * watchers unless those are NULL. It must not move until it is detached. */
void dependency_attach(struct dependency *dependency, struct dependant *dependant,
                       GQueue *watchers);
void dependency_detach(struct dependency *dependency);

/* Call when one of a parent's jobs has started or is complete. Appends to decided each dependency
 * that this meets or breaks. */
void dependencies_review(const GQueue *watchers, const struct parent_totals *parent,
                         GQueue *decided);

/* Empties the list of a parent that is being forgotten. */
void dependencies_orphan(GQueue *watchers);

#endif
