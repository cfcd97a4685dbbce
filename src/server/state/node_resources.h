/* node_resources.h - a node's custom resources and sharing, between its attributes and the engine.
 */
#ifndef PBSGRID_STATE_NODE_RESOURCES_H
#define PBSGRID_STATE_NODE_RESOURCES_H

#include "batch/attributes/attribute_list.h"
#include "resource/topology.h"

/* Sets the node's values, consumables and sharing from its attributes, by what the server has
 * declared. Returns 0, or -1 with Torque's number. */
int node_resources_read(struct node *node, const struct attribute_list *attributes,
                        const struct attribute_list *server, struct error *err);

/* Adds the resources_available that the grid file gave the node. */
void node_resources_describe(const struct node *node, struct attribute_list *attributes);

#endif
