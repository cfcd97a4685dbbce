/* node_use.h - what the running jobs take of each node. */
#ifndef PBSGRID_OPENPBS_NODE_USE_H
#define PBSGRID_OPENPBS_NODE_USE_H

#include "server/state/system.h"

struct node_use {
    struct attribute_list assigned; /* resources_assigned; a size is in kb */
    bool exclusive;
};

/* An array of struct node_use, by the node's index, for g_array_unref. */
GArray *node_use_survey(const struct system *system);

/* Adds so many times an amount, which is a count or a size, to an entry of a list. A sum of sizes
 * is in kb. Any other value is left out. */
void list_add_amount(struct attribute_list *list, const char *name, const char *resource,
                     const char *value, int64_t times);

/* The entry as a count or in bytes; 0 if it is absent. */
int64_t list_amount(const struct attribute_list *list, const char *name, const char *resource);

/* Adds to the entries of that name what all the chunks of a job that has run use up. */
void list_add_chunks(struct attribute_list *list, const char *name, const struct system *system,
                     const struct live_job *job);

#endif
