#include "base/rng.h"

#include <math.h>

struct rng rng_stream(int64_t seed, const char *purpose)
{
    struct rng rng = { (uint64_t)seed };

    for (const char *p = purpose; *p; p++)
        rng.state = rng_next(&rng) ^ (uint8_t)*p;
    return rng;
}

uint64_t rng_next(struct rng *rng)
{
    rng->state += UINT64_C(0x9e3779b97f4a7c15);

    uint64_t z = rng->state;

    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

int64_t rng_below(struct rng *rng, int64_t bound)
{
    return (int64_t)(rng_next(rng) % (uint64_t)bound);
}

double rng_unit(struct rng *rng)
{
    return (double)(rng_next(rng) >> 11) * 0x1p-53;
}

/* By Box and Muller's method. */
double rng_lognormal(struct rng *rng, double sigma)
{
    const double radius = sqrt(-2 * log1p(-rng_unit(rng)));
    const double normal = radius * cos(2 * M_PI * rng_unit(rng));

    return exp(sigma * normal - sigma * sigma / 2);
}
