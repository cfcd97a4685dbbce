/* select.h - ways of picking a site that several placement policies share. */
#ifndef PBSGRID_PLACEMENT_SELECT_H
#define PBSGRID_PLACEMENT_SELECT_H

#include "policy/policies.h"

typedef int64_t site_measure(struct placement_view *view, int32_t site);
typedef bool site_test(struct placement_view *view, int32_t site);

/* Among equals, the one that the default policy picks. */
int32_t select_least(struct placement_view *view, const int32_t *sites, int32_t count,
                     site_measure *measure);
int32_t select_most(struct placement_view *view, const int32_t *sites, int32_t count,
                    site_measure *measure);

/* The same for a length of time, where nearly equal is equal: a job should not queue for hours at
 * one site to save the latency of a link. */
int32_t select_quickest(struct placement_view *view, const int32_t *sites, int32_t count,
                        site_measure *duration);

/* The first that passes; if none does, the one that the default policy picks. */
int32_t select_first(struct placement_view *view, const int32_t *sites, int32_t count,
                     site_test *test);

#endif
