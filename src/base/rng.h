/* rng.h - seeded random streams (SplitMix64). A stream is its one word of state. */
#ifndef PBSGRID_BASE_RNG_H
#define PBSGRID_BASE_RNG_H

#include <stdint.h>

struct rng {
    uint64_t state;
};

/* Streams of one seed and different purposes are independent, so drawing more numbers for one
 * purpose leaves the others as they were. */
struct rng rng_stream(int64_t seed, const char *purpose);

uint64_t rng_next(struct rng *rng);
int64_t rng_below(struct rng *rng, int64_t bound); /* 0 to bound - 1; bound > 0 */
double rng_unit(struct rng *rng);                  /* in [0, 1) */
/* Of mean 1; sigma is the standard deviation of its logarithm. */
double rng_lognormal(struct rng *rng, double sigma);

#endif
