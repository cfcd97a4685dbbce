/* rates.h - how long bytes take at constant rates. */
#ifndef PBSGRID_DATA_RATES_H
#define PBSGRID_DATA_RATES_H

#include "base/array.h"
#include "base/events.h"

/* Bytes that are to arrive a latency after they are sent. */
struct parcel {
    int64_t bytes, latency;
};

typedef LIST_OF(struct parcel) parcel_list;

/* The shortest time to their arrival in which constant rates, each rounded up, fit in what is
 * available (above 0); or NEVER. */
int64_t paced_span(const parcel_list *parcels, int64_t available);

/* At a constant rate, which may be UNLIMITED or 0. */
static inline int64_t sending_time(int64_t bytes, int64_t rate)
{
    if (bytes == 0 || rate == UNLIMITED)
        return 0;
    return rate > 0 ? scale_up(bytes, SECOND, rate) : NEVER;
}

#endif
