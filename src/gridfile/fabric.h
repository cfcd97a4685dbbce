/* fabric.h - made-up storage and links, for a grid that has only its sites and nodes. */
#ifndef PBSGRID_GRIDFILE_FABRIC_H
#define PBSGRID_GRIDFILE_FABRIC_H

#include "resource/topology.h"

struct fabric {
    int64_t link_rate, latency;
    int64_t capacity, storage_rate;
};

/* One storage element at each site. A site without nodes is an archive, of unlimited capacity. */
void fabric_add_storage(struct topology *grid, const struct fabric *fabric);

/* Links each site to one router, unless there is only one site. */
void fabric_add_star(struct topology *grid, const struct fabric *fabric);

/* Appends a clause that states the figures. */
void fabric_describe(const struct fabric *fabric, GString *out);

#endif
