/* inventory.h - one site's nodes, gathered from any number of dumps. */
#ifndef PBSGRID_IMPORT_INVENTORY_H
#define PBSGRID_IMPORT_INVENTORY_H

#include "resource/topology.h"

struct inventory;
struct host;

struct inventory *inventory_create(void);
void inventory_destroy(struct inventory *inventory); /* may be NULL */

/* Finds or adds the node, which the inventory owns. NULL for a name that no host could have. */
struct host *inventory_host(struct inventory *inventory, const char *name, struct error *err);

enum host_change { HOST_SET = '=', HOST_ADD = '+', HOST_REMOVE = '-' };

/* Takes a Torque or PBS Pro node attribute, and passes over those that a grid has no use for. */
int host_change(struct host *host, const char *attribute, enum host_change change,
                const char *value, struct error *err);

/* Evidence from jobs, which counts where no dump states a node's cores. Its memory, GPUs and
 * properties then count too, unless a dump states those. */
int inventory_add_use(struct inventory *inventory, const struct node *used, struct error *err);
int inventory_add_job(struct inventory *inventory, const char *exec_host, bool running,
                      struct error *err);

#endif
