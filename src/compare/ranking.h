/* ranking.h - orders the variants of a finished comparison, and says what that shows. */
#ifndef PBSGRID_RANKING_H
#define PBSGRID_RANKING_H

#include "compare/cells.h"
#include "compare/statistics.h"

/* How a variant stands against the first. */
enum rank_verdict {
    VERDICT_BEST,
    VERDICT_SAME,     /* under every seed */
    VERDICT_NOISE,    /* the interval of the difference holds 0 */
    VERDICT_WORSE,    /* it does not */
    VERDICT_BEHIND,   /* under the only seed */
    VERDICT_NO_VALUE, /* some replay of it lacks the measure */
};

struct variant_standing {
    const struct variant *variant;
    const struct cell *cells; /* one for each seed */
    int32_t rank;             /* from 1; equal means share one */
    struct estimate figures[MEASURE_COUNT];
    struct estimate gap; /* by how much it trails the first, seed by seed */
    enum rank_verdict verdict;
};

struct ranking {
    const struct cells *cells; /* borrowed */
    enum measure_id measure;
    struct variant_standing *standings; /* best first */
    int32_t count, seeds;
    bool seeds_matter; /* some variant's measure differs between seeds */
};

/* Every cell must be done. With MEASURE_COUNT it chooses the measure that fits the workload. */
struct ranking *ranking_create(const struct cells *cells, enum measure_id measure);
void ranking_destroy(struct ranking *ranking); /* may be NULL */

const char *verdict_name(enum rank_verdict verdict);

/* Whether a table should show the measure beside the one ranked by. */
bool ranking_shows(const struct ranking *ranking, enum measure_id id);

#endif
