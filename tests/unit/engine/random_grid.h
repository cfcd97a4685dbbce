/* random_grid.h - seeded grids, options and jobs, small and tight enough for things to collide. */
#ifndef PBSGRID_TEST_RANDOM_GRID_H
#define PBSGRID_TEST_RANDOM_GRID_H

#include "base/rng.h"
#include "engine/engine.h"

#define RANDOM_MOST 3 /* of a job's inputs, and its outputs */

struct random_job {
    struct job_spec spec;
    struct shape shape;
    struct job_file inputs[RANDOM_MOST], outputs[RANDOM_MOST];
};

/* The same seed gives the same grid; spare nodes come first, so that they renumber the others. */
struct topology *random_topology(int64_t seed, bool faults, int32_t spare_nodes);
/* Two in five of those grids have one. The caller owns it. */
struct site_policy *random_policy(int64_t seed);
void random_options(struct rng *rng, struct grid_options *options);
void random_rules(struct rng *rng, struct engine *engine);

/* The caller clears its shape. */
void random_job(struct rng *rng, const struct topology *topology, int64_t id, int64_t now,
                struct random_job *job);

static inline bool one_in(struct rng *rng, int64_t n)
{
    return rng_below(rng, n) == 0;
}

#endif
