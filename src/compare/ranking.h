/* ranking.h - orders the variants of a finished comparison within each of its cases. */
#ifndef PBSGRID_RANKING_H
#define PBSGRID_RANKING_H

#include "compare/cells.h"
#include "compare/statistics.h"
#include "waiting/waiting.h"

/* How a variant stands against its reference: the baseline of its case, or else the first. */
enum rank_verdict {
    VERDICT_BEST,
    VERDICT_SAME,     /* under every seed */
    VERDICT_NOISE,    /* the interval of the difference holds 0 */
    VERDICT_WORSE,    /* it does not */
    VERDICT_BEHIND,   /* under the only seed */
    VERDICT_NO_VALUE, /* some replay of it lacks the measure */
    VERDICT_FEWER,    /* it leaves more jobs unrun or cut short, so its figure is of other jobs */
    /* Only with a baseline: */
    VERDICT_BASELINE,
    VERDICT_BETTER,
    VERDICT_AHEAD,
    VERDICT_MORE,
};

struct variant_standing {
    const struct variant *variant;
    const struct cell *cells; /* one for each seed */
    int32_t rank;             /* within its case, from 1; equals share one */
    struct estimate figures[MEASURE_COUNT];
    struct estimate gap; /* by how much it trails its reference, seed by seed */
    enum rank_verdict verdict;
};

/* The standings of one case, best first. */
struct ranked_case {
    struct variant_standing *standings;
    int32_t count;
    const struct variant_standing *reference;
};

struct ranking {
    const struct cells *cells; /* borrowed */
    enum measure_id measure;
    struct variant_standing *standings; /* case by case */
    int32_t count, seeds;
    LIST_OF(struct ranked_case) cases;
    int64_t comparisons;    /* the gaps' intervals are widened for so many */
    bool seeds_matter;      /* some variant's measure differs between seeds */
    struct waiting waiting; /* of the record; the caller may set it */
};

/* Every cell must be done. With MEASURE_COUNT it chooses the measure that fits the workload. */
struct ranking *ranking_create(const struct cells *cells, enum measure_id measure);
void ranking_destroy(struct ranking *ranking); /* may be NULL */

const char *verdict_name(enum rank_verdict verdict);

/* Whether a table should show the measure beside the one ranked by. */
bool ranking_shows(const struct ranking *ranking, enum measure_id id);

#endif
