/* idle_way.h - how a file would reach a site if nothing else moved. */
#ifndef PBSGRID_DATA_IDLE_WAY_H
#define PBSGRID_DATA_IDLE_WAY_H

#include "grid/state/file.h"
#include "grid/state/grid.h"

struct idle_way {
    const struct replica *replica; /* NULL when none can be reached */
    int64_t rate, latency;
    int32_t hops, narrowest;
};

/* tree is the site's idle one. */
struct idle_way idle_way_quickest(const struct grid *grid, const int32_t *tree,
                                  const struct file *file);

static inline int64_t idle_way_time(const struct idle_way *way, int64_t size)
{
    return later_by(way->latency, way->rate == UNLIMITED ? 0 : scale_up(size, SECOND, way->rate));
}

#endif
