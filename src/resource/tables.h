/* tables.h - a profile for everything in a grid that is booked over time, and all-or-nothing
 * bookings across them. A resource is an index into the tables. Storage space is not here: it is
 * only ever booked from now on, so a count of bytes is exact. */
#ifndef PBSGRID_TABLES_H
#define PBSGRID_TABLES_H

#include "resource/profile.h"
#include "resource/topology.h"

enum node_part { NODE_CORES, NODE_MEMORY, NODE_GPUS, NODE_PORT, NODE_PARTS };

/* Over the span, a node has more of something (freed) or less. */
struct node_change {
    int64_t start, end;
    int32_t node;
    bool freed;
};

struct tables {
    const struct topology *topology;
    const int64_t *now; /* the owner's clock: what lies before it is dropped */
    struct profile *profiles;
    int32_t first_storage, first_link, first_node, first_scratch, first_consumable, count;
    int64_t changes;             /* counts those of the nodes' profiles */
    int64_t *changed_at;         /* by node: that count at its last */
    struct node_change *journal; /* a ring of the latest; see tables_change */
    int64_t journal_size;        /* a power of two */
};

struct claim {
    int32_t resource;
    int64_t start, end, amount;
};

typedef LIST_OF(struct claim) claim_list;

struct tables *tables_create(const struct topology *topology, const int64_t *now);
void tables_destroy(struct tables *tables); /* may be NULL */

/* A site's index is also the resource that stands for all its cores. */

static inline int32_t tables_storage(const struct tables *tables, int32_t storage)
{
    return tables->first_storage + storage;
}

static inline int32_t tables_hop(const struct tables *tables, int32_t hop)
{
    return tables->first_link + hop;
}

static inline int32_t tables_node(const struct tables *tables, int32_t node, enum node_part part)
{
    return tables->first_node + node * NODE_PARTS + (int32_t)part;
}

static inline int32_t tables_scratch(const struct tables *tables, int32_t node)
{
    return tables->first_scratch + node;
}

static inline int32_t tables_consumable(const struct tables *tables, int32_t node, int32_t which)
{
    return tables->first_consumable + node * tables->topology->consumable_count + which;
}

/* Where a site's cores are counted together. For a site of one node that is the node itself. */
static inline int32_t tables_pool(const struct tables *tables, int32_t site)
{
    const struct index_list *nodes = &tables->topology->sites[site].nodes;

    return nodes->count == 1 ? tables_node(tables, nodes->items[0], NODE_CORES) : site;
}

/* The change that followed so many others. It must be among the last journal_size. */
static inline struct node_change *tables_change(const struct tables *tables, int64_t number)
{
    return &tables->journal[number & (tables->journal_size - 1)];
}

/* Appends a claim, unless it would change nothing. */
static inline void tables_claim(const struct tables *tables, claim_list *claims, struct claim claim)
{
    if (claim.amount > 0 && claim.start < claim.end &&
        tables->profiles[claim.resource].capacity != UNLIMITED)
        LIST_APPEND(*claims, claim);
}

/* Takes every claim and returns NONE, or takes none and returns the resource that lacks room. */
int32_t tables_book(struct tables *tables, const claim_list *claims);

/* Takes the claims from first on whether they fit or not. */
void tables_take(struct tables *tables, const claim_list *claims, int32_t first);

/* The first resource that is overbooked where one of the claims lies, or NONE. */
int32_t tables_overbooked(const struct tables *tables, const claim_list *claims);

/* Gives back what is still to come of claims that were taken. */
void tables_release(struct tables *tables, const claim_list *claims);

/* Moves a claim that was taken to an earlier start, from now on. Returns the part that it gives
 * back. */
struct claim tables_bring_forward(struct tables *tables, const struct claim *claim, int64_t start);

/* In words, such as "the link from a to b". The caller frees it. */
char *tables_describe(const struct tables *tables, int32_t resource);

#endif
