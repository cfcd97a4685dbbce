/* targets.h - the members of one family that a request is for. */
#ifndef PBSGRID_RULES_TARGETS_H
#define PBSGRID_RULES_TARGETS_H

#include "batch/rules/caller.h"

#define STATES_WAITING "QHW"
#define STATES_RUNNING "RS"

typedef struct targets {
    struct family *family;
    GPtrArray *members; /* those named that are not complete */
    bool whole;         /* it names the job or the array, and not some members */
    int64_t slot_limit; /* that a range ends with; NONE if it has none */
} targets_t;

/* Reads the id and the range (may be NULL), and checks that the caller may change the job. */
int targets_find(struct targets *targets, const struct batch *batch, const struct caller *caller,
                 const char *id, const char *range, struct error *err);
/* Keeps those in these states. Fails (PBSE_BADSTATE) if that leaves none. */
int targets_keep(struct targets *targets, const char *states, struct error *err);
void targets_clear(struct targets *targets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(targets_t, targets_clear)

#endif
