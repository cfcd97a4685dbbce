/* plain_cluster.h - the grid of --nodes COUNTxCORES: one site of equal nodes, each of which is
 * named by a loopback address of its own. */
#ifndef PBSGRID_LIVE_PLAIN_CLUSTER_H
#define PBSGRID_LIVE_PLAIN_CLUSTER_H

#include "resource/topology.h"

struct plain_cluster {
    int32_t count, cores;
};

/* Returns 0, or -1 (ERR_USAGE). */
int plain_cluster_parse(const char *text, struct plain_cluster *cluster, struct error *err);

/* The caller owns the result. NULL on failure. */
struct topology *plain_cluster_grid(const char *text, struct error *err);

/* Whether the grid has those nodes and no others. */
bool plain_cluster_is(struct plain_cluster cluster, const struct topology *grid);

#endif
