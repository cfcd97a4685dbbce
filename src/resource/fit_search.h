/* fit_search.h - what the fitter's own files share: its state, and one search. */
#ifndef PBSGRID_FIT_SEARCH_H
#define PBSGRID_FIT_SEARCH_H

#include "resource/fit.h"
#include "resource/fit_outlook.h"
#include "resource/node_choice.h"

/* What is left of a node in the attempt at hand. */
struct room {
    int64_t attempt;
    int64_t cores, gpus, memory;
    int32_t share; /* its index in the allocation, or NONE */
};

/* Users are hashes, so the sum tells whether all the runs are one user's. */
struct tenants {
    uint64_t runs, sum;
};

typedef LIST_OF(int64_t) number_list;

struct ranked_node {
    struct node_rank rank;
    int32_t node;
};

struct fitter {
    const struct topology *topology;
    const struct node_choice *choice; /* for all sites, or NULL */
    number_list *speeds;   /* by site: those of its nodes, fastest first; and last, the grid's */
    int32_t *closed_nodes; /* by site */
    struct room *rooms;    /* by node */
    bool *closed, *full;
    int32_t full_nodes;
    struct tenants *tenants;
    int64_t attempt;
    number_list times;
    LIST_OF(struct ranked_node) ranked;
    LIST_OF(int32_t) preferred;
    struct allocation trial, part;
    struct outlooks *outlooks;
};

/* One query, with nodes of at least one speed. */
struct search {
    struct fitter *fitter;
    const struct fit_query *query;
    int64_t speed, length;
    const struct outlook *outlook; /* of its only part, or NULL */
};

static inline bool avoids_some(const struct fitter *fitter, const struct fit_query *query)
{
    return query->not_full && fitter->full_nodes > 0;
}

static inline bool has_other_user(const struct tenants *tenants, uint64_t user)
{
    return tenants->sum != tenants->runs * user;
}

/* The nodes to look at for a part: its host, its shortlist, or all the site's. */
static inline struct index_list candidates(const struct search *search, const struct part *part)
{
    const struct topology *topology = search->fitter->topology;

    if (search->query->terms && search->query->terms->order && part->host == NONE)
        return *search->query->terms->order;
    if (part->shortlist)
        return *part->shortlist;
    if (part->host == NONE)
        return topology->sites[search->query->site].nodes;
    return index_list_of(&part->host, topology->nodes[part->host].site == search->query->site);
}

static inline bool suits(const struct search *search, const struct part *part, int32_t node)
{
    const struct node *n = &search->fitter->topology->nodes[node];

    return (!part->allowed || part->allowed[node]) && n->cores >= part->cores &&
           n->speed >= search->speed && n->gpus >= part->gpus && n->memory >= part->memory &&
           (!search->fitter->closed[node] || search->query->even_closed) &&
           !(avoids_some(search->fitter, search->query) && search->fitter->full[node]);
}

static inline bool takes_whole(const struct search *search, int32_t node)
{
    const struct shape *shape = &search->query->need->shape;
    const enum node_sharing sharing = search->fitter->topology->nodes[node].sharing;

    if (sharing == SHARING_AS_ASKED)
        return shape->exclusive;
    return sharing == SHARING_NEVER ||
           (sharing == SHARING_ON_REQUEST && (shape->exclusive || !shape->shared));
}

static inline bool must_be_empty(const struct search *search, int32_t node)
{
    const uint64_t user = search->query->user;
    const struct tenants *tenants = &search->fitter->tenants[node];

    return takes_whole(search, node) ||
           (user && (tenants->runs == 0 || has_other_user(tenants, user)));
}

static inline const struct profile *profiles_of(const struct search *search, int32_t node)
{
    const struct tables *tables = search->query->tables;

    return &tables->profiles[tables_node(tables, node, NODE_CORES)];
}

static inline int64_t scratch_wanted(const struct search *search)
{
    return search->query->need->shape.chunks[0].scratch;
}

static inline const struct profile *scratch_of(const struct search *search, int32_t node)
{
    return &search->query->tables->profiles[tables_scratch(search->query->tables, node)];
}

/* No start from that one on, and before the result, is let onto the node by the query's terms. */
static inline int64_t barred_until(const struct search *search, int32_t node, int64_t start)
{
    const struct fit_terms *terms = search->query->terms;
    const struct time_span run = { start, later_by(start, search->length) };

    if (terms->among && !terms->among[node])
        return NEVER;
    return terms->reservations
               ? reservations_bar(terms->reservations, &terms->applicant, node, run).until
               : start;
}

static inline const struct profile *pool_of(const struct search *search)
{
    const struct tables *tables = search->query->tables;

    return &tables->profiles[tables_pool(tables, search->query->site)];
}

/* Pieces that may share a node still need so many nodes. */
static inline int64_t nodes_wanted(const struct part *part, int32_t widest)
{
    return MAX(part->rivals, (part->count - 1) / (widest / part->cores) + 1);
}

/* In fit_nodes.c. Chooses nodes for that start, and sets all of found but its end. */
bool search_nodes_at(const struct search *search, int64_t start, struct allocation *found);

/* In fit_times.c. A time before which the node cannot hold one piece; and the next start worth
 * trying after one that failed. */
int64_t search_piece_earliest(const struct search *search, const struct part *part, int32_t node,
                              int64_t from);
int64_t search_next_chance(const struct search *search, int64_t failed, int64_t until);
/* False only if no start within those times has room for all the part's pieces. */
bool search_part_has_chance(const struct search *search, const struct part *part, int64_t from,
                            int64_t until);

#endif
