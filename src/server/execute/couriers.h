/* couriers.h - the server's couriers: one for each run on a joined node that is moving files. */
#ifndef PBSGRID_EXECUTE_COURIERS_H
#define PBSGRID_EXECUTE_COURIERS_H

#include "server/execute/contacts.h"

struct couriers;

struct couriers *couriers_create(const struct contacts *contacts);
void couriers_destroy(struct couriers *couriers);

/* After a commit: gives a copy of the node's connection to that run's courier, which it starts if
 * need be. ERR_STATE if the run is not, or no longer, that node's. */
int couriers_connect(struct couriers *couriers, const char *node, mom_key key, int fd,
                     struct error *err);

/* After a commit: stops those whose runs are over. */
void couriers_review(struct couriers *couriers);

#endif
