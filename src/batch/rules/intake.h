/* intake.h - from the attributes that a client sent to those that the job keeps. */
#ifndef PBSGRID_RULES_INTAKE_H
#define PBSGRID_RULES_INTAKE_H

#include "batch/rules/caller.h"

struct intake {
    const struct batch *batch;
    const struct caller *caller;
    int64_t number;
    struct attribute_list *attributes; /* the job's */
};

/* For a new job: takes what the caller may set, and adds the owner and the defaults. Returns the
 * queue that destination names, or NULL. */
struct queue *intake_submission(const struct intake *intake, const struct attribute_list *given,
                                const char *destination, struct error *err);

/* For qalter, of a job in that state. An empty value takes the attribute away. */
int intake_changes(const struct intake *intake, const struct attribute_list *changes, char state,
                   struct error *err);

#endif
