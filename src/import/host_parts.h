/* host_parts.h - hosts that a batch system cuts up: PBS Pro's vnodes and Torque's NUMA boards. */
#ifndef PBSGRID_IMPORT_HOST_PARTS_H
#define PBSGRID_IMPORT_HOST_PARTS_H

#include "import/host.h"

/* Returns the nodes that jobs are placed on, in the order of hosts: vnodes are joined into their
 * host, and a host with boards gives way to them. The caller unrefs the result, whose items the
 * inventory owns; NULL on failure. */
GPtrArray *host_parts_resolve(struct inventory *inventory, const GPtrArray *hosts,
                              struct error *err);

#endif
