/* need.h - a shape matched against one grid's nodes. Jobs of equal shape share one. */
#ifndef PBSGRID_NEED_H
#define PBSGRID_NEED_H

#include "resource/shape.h"
#include "resource/topology.h"

/* A chunk, ready for fitting. */
struct part {
    int32_t count, cores, gpus, per_node;
    int64_t memory;
    int32_t host;        /* the one node that will do, or NONE */
    const bool *allowed; /* by node, whether it has the properties; NULL when any will do */
    int64_t rivals;      /* how many distinct nodes the job needs that can each hold this piece */
    const struct chunk *chunk;
    int64_t *consumes; /* by the grid's consumable, what one piece uses up; NULL for none */
    /* The nodes with its properties and memory, which spares a search the rest; or NULL. */
    const struct index_list *shortlist;
};

/* What a co-allocated job needs at one of its sites. */
struct site_need {
    int32_t site;
    const struct need *need;
};

struct need {
    int32_t index;      /* counted from 0, for those who keep something about each */
    int32_t during;     /* the number after TOPOLOGY_DURING, or 0 */
    struct shape shape; /* with packed pieces joined into one */
    struct part *parts; /* one for each chunk, the hardest to place first */
    int64_t cores;
    bool fluid;    /* any cores will do, so that only their count matters */
    bool hostless; /* it names a host that the grid lacks */

    int32_t split_count;
    struct site_need *split; /* in order of rank; NULL unless it is co-allocated */
};

struct needs;

struct needs *needs_create(const struct topology *topology);
void needs_destroy(struct needs *needs);

/* The result lives as long as needs. */
const struct need *needs_intern(struct needs *needs, const struct shape *shape);

/* The same need, with so many bytes of scratch space on each of its nodes. */
const struct need *needs_with_scratch(struct needs *needs, const struct need *need, int64_t bytes);

/* Why no set of the site's nodes (NONE: of any one site's) can hold it. The caller frees it. */
char *need_explain(const struct need *need, const struct topology *topology, int32_t site);

#endif
