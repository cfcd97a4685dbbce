/* nodes_file.h - Torque's server_priv/nodes. The store has the nodes; the file shows them, and
 * replaces them at the next start if someone has edited it. */
#ifndef PBSGRID_STATE_NODES_FILE_H
#define PBSGRID_STATE_NODES_FILE_H

#include "server/state/nodes.h"

/* Returns 1 if the file was edited and its nodes have been taken, 0 if not, or -1. */
int nodes_file_read(struct nodes *nodes, const struct node_change *change, struct error *err);

/* Call after a commit. It does nothing unless the nodes have changed, or it failed before. */
void nodes_file_write(struct nodes *nodes);

#endif
