/* site_nodes.h - turns an inventory into the nodes of a site. */
#ifndef PBSGRID_IMPORT_SITE_NODES_H
#define PBSGRID_IMPORT_SITE_NODES_H

#include "import/inventory.h"

/* Adds the nodes to the site, in the order of their first mention, and appends to notes. */
int site_nodes_add(struct inventory *inventory, struct topology *grid, int32_t site,
                   GPtrArray *notes, struct error *err);

#endif
