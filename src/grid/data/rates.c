#include "grid/data/rates.h"

static bool rates_fit(const parcel_list *parcels, int64_t span, int64_t available)
{
    for (int32_t i = 0; i < parcels->count && available >= 0; i++) {
        if (span <= parcels->items[i].latency)
            return false;
        available -= scale_up(parcels->items[i].bytes, SECOND, span - parcels->items[i].latency);
    }
    return available >= 0;
}

int64_t paced_span(const parcel_list *parcels, int64_t available)
{
    int64_t bytes = 0;
    int64_t latency = NEVER;

    for (int32_t i = 0; i < parcels->count; i++) {
        bytes = later_by(bytes, parcels->items[i].bytes);
        latency = MIN(latency, parcels->items[i].latency);
    }

    int64_t enough = later_by(latency, scale_up(bytes, SECOND, available));
    int64_t too_short = enough - 1;

    for (int64_t stride = 1; enough > TIME_MAX || !rates_fit(parcels, enough, available);
         stride *= 2) {
        if (enough > TIME_MAX)
            return NEVER;
        too_short = enough;
        enough += stride;
    }
    while (enough - too_short > 1) {
        const int64_t middle = too_short + (enough - too_short) / 2;

        if (rates_fit(parcels, middle, available))
            enough = middle;
        else
            too_short = middle;
    }
    return enough;
}
