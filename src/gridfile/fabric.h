/* fabric.h - made-up storage and links, for a grid that has only its sites and nodes. */
#ifndef PBSGRID_GRIDFILE_FABRIC_H
#define PBSGRID_GRIDFILE_FABRIC_H

#include "resource/topology.h"

struct fabric {
    int64_t link_rate, latency;
    int64_t capacity, storage_rate;
    int64_t masters;     /* the part of the capacity that is set aside for master copies */
    int64_t sigma, seed; /* of the sites' weights; a sigma (a factor) of 0 makes them all 1 */
};

/* How large the site is beside the mean, as drawn from a lognormal law. */
double site_weight(int64_t sigma, int64_t seed, int32_t site);

/* A rate or capacity of the fabric's, at a site. One without nodes has the weight 1. */
int64_t fabric_at(const struct fabric *fabric, const struct topology *grid, int32_t site,
                  int64_t amount);

/* One storage element at each site. A site without nodes is an archive, of unlimited capacity. */
void fabric_add_storage(struct topology *grid, const struct fabric *fabric);

/* Links each site to one router, unless there is only one site. */
void fabric_add_star(struct topology *grid, const struct fabric *fabric);

/* Appends a clause that states the figures. */
void fabric_describe(const struct fabric *fabric, GString *out);

#endif
