#include "policy/placement/select.h"

#include <glib.h>

/* Times within a hundredth of the shortest count as equal. */
#define TIME_TOLERANCE 100

/* tolerance is 0 for exact equals. */
static int32_t select_by(struct placement_view *view, const int32_t *sites, int32_t count,
                         site_measure *measure, int64_t sign, int64_t tolerance)
{
    g_autofree int32_t *equals = g_new0(int32_t, (gsize)count);
    g_autofree int64_t *values = g_new(int64_t, (gsize)count);
    int64_t least = INT64_MAX;
    int32_t found = 0;

    for (int32_t i = 0; i < count; i++) {
        values[i] = sign * measure(view, sites[i]);
        least = MIN(least, values[i]);
    }
    for (int32_t i = 0; i < count; i++)
        if (values[i] == least || (tolerance > 0 && values[i] - least <= least / tolerance))
            equals[found++] = sites[i];
    return found == 1 ? equals[0] : placement_earliest.choose(view, equals, found);
}

int32_t select_least(struct placement_view *view, const int32_t *sites, int32_t count,
                     site_measure *measure)
{
    return select_by(view, sites, count, measure, 1, 0);
}

int32_t select_most(struct placement_view *view, const int32_t *sites, int32_t count,
                    site_measure *measure)
{
    return select_by(view, sites, count, measure, -1, 0);
}

int32_t select_quickest(struct placement_view *view, const int32_t *sites, int32_t count,
                        site_measure *duration)
{
    return select_by(view, sites, count, duration, 1, TIME_TOLERANCE);
}

int32_t select_first(struct placement_view *view, const int32_t *sites, int32_t count,
                     site_test *test)
{
    for (int32_t i = 0; i < count; i++)
        if (test(view, sites[i]))
            return sites[i];
    return placement_earliest.choose(view, sites, count);
}
