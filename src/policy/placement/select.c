#include "policy/placement/select.h"

#include <glib.h>

static int32_t select_by(struct placement_view *view, const int32_t *sites, int32_t count,
                         site_measure *measure, int64_t sign)
{
    g_autofree int32_t *equals = g_new(int32_t, (gsize)count);
    int32_t found = 1;
    int64_t least = sign * measure(view, sites[0]);

    equals[0] = sites[0];
    for (int32_t i = 1; i < count; i++) {
        const int64_t value = sign * measure(view, sites[i]);

        if (value < least) {
            least = value;
            found = 0;
        }
        if (value == least)
            equals[found++] = sites[i];
    }
    return found == 1 ? equals[0] : placement_earliest.choose(view, equals, found);
}

int32_t select_least(struct placement_view *view, const int32_t *sites, int32_t count,
                     site_measure *measure)
{
    return select_by(view, sites, count, measure, 1);
}

int32_t select_most(struct placement_view *view, const int32_t *sites, int32_t count,
                    site_measure *measure)
{
    return select_by(view, sites, count, measure, -1);
}

int32_t select_first(struct placement_view *view, const int32_t *sites, int32_t count,
                     site_test *test)
{
    for (int32_t i = 0; i < count; i++)
        if (test(view, sites[i]))
            return sites[i];
    return placement_earliest.choose(view, sites, count);
}
