/* grid_queues.h - a grid file's queues and limits, as the attributes that qmgr shows and sets. */
#ifndef PBSGRID_QUEUES_GRID_QUEUES_H
#define PBSGRID_QUEUES_GRID_QUEUES_H

#include "batch/attributes/attribute_list.h"
#include "resource/site_rules.h"
#include "resource/topology.h"

/* The queues that the rules name, each once. The caller frees the array; the names are borrowed. */
GPtrArray *grid_queue_names(const struct site_rules *rules);

/* Adds to the attributes of that queue, or with NULL of the server, what the rules say of it. */
void grid_queue_attributes(const struct site_rules *rules, const char *queue,
                           struct attribute_list *attributes);

/* Declares the grid's consumables, and the resources that it limits, unless the server has them. */
void grid_declare_resources(const struct topology *grid, struct attribute_list *server);

#endif
