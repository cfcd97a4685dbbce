/* node_rows.h - a grid whose nodes have been changed, and its row in the store. */
#ifndef PBSGRID_STORE_NODE_ROWS_H
#define PBSGRID_STORE_NODE_ROWS_H

#include "resource/topology.h"
#include "server/store/store.h"

/* The network and the files. Add the nodes, and then call topology_copy_timeline_and_rules. */
struct topology *topology_without_nodes(const struct topology *grid);

/* grid is the one that the nodes will be loaded onto. */
void node_rows_save(struct store *store, const struct topology *topology,
                    const struct topology *grid);

/* Makes *topology the grid with the saved nodes, if any were saved. Destroy it either way. */
int node_rows_load(struct store *store, const struct topology *grid, struct topology **topology,
                   struct error *err);

#endif
