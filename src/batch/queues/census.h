/* census.h - running totals of the jobs in a queue, or in the server. */
#ifndef PBSGRID_QUEUES_CENSUS_H
#define PBSGRID_QUEUES_CENSUS_H

#include "batch/attributes/attribute_list.h"

/* The states that are counted, in the order of Torque's state_count. S counts as R. */
#define JOB_LETTERS "TQHWREC"

/* Zero it to start. */
struct census {
    int64_t states[sizeof JOB_LETTERS - 1];
    int64_t total;
    int64_t kibibytes, nodes; /* that running jobs asked for */
    GHashTable *by_user;      /* uid -> jobs that are neither complete nor at another server */
};

struct census_entry {
    char letter;
    int64_t uid, kibibytes, nodes;
};

void census_count(struct census *census, const struct census_entry *entry, int64_t change);
void census_clear(struct census *census);

int64_t census_in_state(const struct census *census, char letter);
int64_t census_unfinished(const struct census *census);
int64_t census_unfinished_of(const struct census *census, int64_t uid);

/* Adds total_jobs, state_count and resources_assigned. */
void census_describe(const struct census *census, struct attribute_list *out);

#endif
