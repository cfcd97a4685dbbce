/* reserved_nodes.h - which nodes a reservation holds. */
#ifndef PBSGRID_RESERVED_NODES_H
#define PBSGRID_RESERVED_NODES_H

#include "resource/topology.h"

/* Appends them in the grid's order. Returns -1 for a pattern that is no regular expression. */
int reserved_nodes(const struct topology *topology, const struct reservation *reservation,
                   struct index_list *nodes, struct error *err);

/* Fails unless it is one regular expression that host_patterns may hold. */
int host_pattern_check(const char *pattern, struct error *err);

#endif
