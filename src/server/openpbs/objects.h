/* objects.h - queues, the server and nodes with OpenPBS's attributes. */
#ifndef PBSGRID_OPENPBS_OBJECTS_H
#define PBSGRID_OPENPBS_OBJECTS_H

#include "lib/wire/batch.h"
#include "server/state/system.h"

/* The names of that kind's attributes, in the order of a reply, with spaces between them. */
const char *openpbs_attribute_names(enum batch_object_type type);

/* Refuses an attribute that only Torque has. */
int openpbs_check_names(enum batch_object_type type, const struct attribute_list *changes,
                        struct error *err);

/* Appends total_jobs, state_count and resources_assigned, of a queue or with NULL of the server.
 * It costs a walk over all the jobs. */
void openpbs_count_jobs(const struct system *system, const struct queue *queue,
                        struct attribute_list *out);

/* Appends the rest of the server's, but for the custom resources that it declares. */
void openpbs_describe_server(const struct system *system, struct attribute_list *out);

typedef void node_visitor(const char *name, const struct attribute_list *attributes, void *context);

/* Visits each of the nodes whose indexes are in the array. */
void openpbs_describe_nodes(const struct system *system, const GArray *chosen, node_visitor *visit,
                            void *context);

#endif
