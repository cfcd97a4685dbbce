#include "resource/fit.h"

#include "base/rng.h"
#include "base/select.h"
#include "resource/consumables.h"
#include "resource/node_choice.h"

#include <stdlib.h>
#include <string.h>

#define OUTLOOKS 256
#define OUTLOOK_LEAST_NODES 16
#define LENGTH_BITS 9 /* that an outlook tells apart */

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

/* A deep queue asks about the same piece and length again and again, while few nodes change. */
struct outlook {
    const struct tables *tables; /* NULL if this is about nothing */
    const struct need *need;     /* the first of those whose pieces are alike */
    int32_t site;
    int64_t speed, length;
    int64_t from, changes; /* when, and at which of the tables' changes, it was last right */
    number_list times;     /* by candidate: a time before which it cannot hold one piece */
    int64_t first;         /* of those */
    int32_t widest;        /* of the nodes that suit */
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
    struct outlook outlooks[OUTLOOKS];
};

/* One query, with nodes of at least one speed. */
struct search {
    struct fitter *fitter;
    const struct fit_query *query;
    int64_t speed, length;
    const struct outlook *outlook; /* of its only part, or NULL */
};

static void append_shares(struct allocation *to, const struct allocation *from)
{
    LIST_RESERVE(to->shares, to->shares.count + from->shares.count);
    for (int32_t i = 0; i < from->shares.count; i++)
        to->shares.items[to->shares.count++] = from->shares.items[i];
}

void allocation_copy(struct allocation *to, const struct allocation *from)
{
    to->site = from->site;
    to->start = from->start;
    to->end = from->end;
    to->speed = from->speed;
    to->cores = from->cores;
    to->spans = from->spans;
    to->cover = from->cover;
    to->shares.count = 0;
    append_shares(to, from);
}

bool allocation_next_site(const struct allocation *allocation, const struct topology *topology,
                          struct site_cores *part)
{
    const struct share *shares = allocation->shares.items;
    int32_t next = part->next_share;

    if (!allocation->spans) {
        *part = (struct site_cores){ allocation->site, allocation->cores, 1 };
        return next == 0;
    }
    if (next == allocation->shares.count)
        return false;
    *part = (struct site_cores){ .site = topology->nodes[shares[next].node].site };
    for (; next < allocation->shares.count && topology->nodes[shares[next].node].site == part->site;
         next++)
        part->cores += shares[next].cores;
    part->next_share = next;
    return true;
}

static void claim_uncovered(const struct allocation *allocation, const struct tables *tables,
                            claim_list *claims)
{
    for (int32_t i = 0; allocation->cover == COVER_CORES && i < allocation->shares.count; i++) {
        const struct share *share = &allocation->shares.items[i];

        tables_claim(tables, claims,
                     (struct claim){ tables_node(tables, share->node, NODE_MEMORY),
                                     allocation->start, allocation->end, share->memory });
    }
}

void allocation_claims(const struct allocation *allocation, const struct tables *tables,
                       claim_list *claims)
{
    const int64_t start = allocation->start;
    const int64_t end = allocation->end;

    if (allocation->cover != COVER_NONE) {
        claim_uncovered(allocation, tables, claims);
        return;
    }
    for (struct site_cores part = { 0 }; allocation_next_site(allocation, tables->topology, &part);)
        tables_claim(tables, claims,
                     (struct claim){ tables_pool(tables, part.site), start, end, part.cores });
    for (int32_t i = 0; i < allocation->shares.count; i++) {
        const struct share *share = &allocation->shares.items[i];
        const int32_t cores = tables_node(tables, share->node, NODE_CORES);

        if (cores != tables_pool(tables, tables->topology->nodes[share->node].site))
            tables_claim(tables, claims, (struct claim){ cores, start, end, share->cores });
        tables_claim(tables, claims,
                     (struct claim){ cores + NODE_MEMORY, start, end, share->memory });
        tables_claim(tables, claims, (struct claim){ cores + NODE_GPUS, start, end, share->gpus });
        if (share->consumed)
            consumables_claim(tables, share, start, end, claims);
        if (share->scratch > 0)
            tables_claim(
                tables, claims,
                (struct claim){ tables_scratch(tables, share->node), start, end, share->scratch });
    }
}

static int descending(const void *a, const void *b)
{
    const int64_t x = *(const int64_t *)a;
    const int64_t y = *(const int64_t *)b;

    return (x < y) - (x > y);
}

static void sort_distinct(number_list *speeds)
{
    int32_t distinct = 1;

    if (speeds->count == 0)
        return;
    qsort(speeds->items, (size_t)speeds->count, sizeof *speeds->items, descending);
    for (int32_t i = 1; i < speeds->count; i++)
        if (speeds->items[i] != speeds->items[distinct - 1])
            speeds->items[distinct++] = speeds->items[i];
    speeds->count = distinct;
}

struct fitter *fitter_create(const struct topology *topology)
{
    struct fitter *fitter = g_new0(struct fitter, 1);

    fitter->topology = topology;
    fitter->rooms = g_new0(struct room, (gsize)topology->node_count);
    fitter->closed = g_new0(bool, (gsize)topology->node_count);
    fitter->full = g_new0(bool, (gsize)topology->node_count);
    fitter->tenants = g_new0(struct tenants, (gsize)topology->node_count);
    fitter->closed_nodes = g_new0(int32_t, (gsize)topology->site_count);
    fitter->speeds = g_new0(number_list, (gsize)topology->site_count + 1);
    for (int32_t i = 0; i < topology->node_count; i++) {
        LIST_APPEND(fitter->speeds[topology->nodes[i].site], topology->nodes[i].speed);
        LIST_APPEND(fitter->speeds[topology->site_count], topology->nodes[i].speed);
    }
    for (int32_t i = 0; i <= topology->site_count; i++)
        sort_distinct(&fitter->speeds[i]);
    return fitter;
}

void fitter_destroy(struct fitter *fitter)
{
    for (int32_t i = 0; i <= fitter->topology->site_count; i++)
        LIST_FREE(fitter->speeds[i]);
    for (int32_t i = 0; i < OUTLOOKS; i++)
        LIST_FREE(fitter->outlooks[i].times);
    LIST_FREE(fitter->times);
    LIST_FREE(fitter->ranked);
    LIST_FREE(fitter->preferred);
    LIST_FREE(fitter->trial.shares);
    LIST_FREE(fitter->part.shares);
    g_free(fitter->closed_nodes);
    g_free(fitter->closed);
    g_free(fitter->full);
    g_free(fitter->tenants);
    g_free(fitter->speeds);
    g_free(fitter->rooms);
    g_free(fitter);
}

void fitter_set_choice(struct fitter *fitter, const struct node_choice *choice)
{
    fitter->choice = choice;
}

void fitter_close_node(struct fitter *fitter, int32_t node, bool closed)
{
    fitter->closed_nodes[fitter->topology->nodes[node].site] += closed - fitter->closed[node];
    for (int32_t i = 0; i < OUTLOOKS && closed != fitter->closed[node]; i++)
        fitter->outlooks[i].tables = NULL;
    fitter->closed[node] = closed;
}

void fitter_mark_full(struct fitter *fitter, int32_t node, bool full)
{
    fitter->full_nodes += full - fitter->full[node];
    fitter->full[node] = full;
}

bool fitter_has_full_nodes(const struct fitter *fitter)
{
    return fitter->full_nodes > 0;
}

static bool avoids_some(const struct fitter *fitter, const struct fit_query *query)
{
    return query->not_full && fitter_has_full_nodes(fitter);
}

uint64_t fitter_user(const char *name)
{
    struct rng hash = rng_stream(0, name ? name : "");

    return rng_next(&hash) | 1;
}

void fitter_count_user(struct fitter *fitter, int32_t node, uint64_t user, int32_t sign)
{
    fitter->tenants[node].runs += (uint64_t)sign;
    fitter->tenants[node].sum += (uint64_t)sign * user;
}

bool fitter_has_other_user(const struct fitter *fitter, int32_t node, uint64_t user)
{
    return fitter->tenants[node].sum != fitter->tenants[node].runs * user;
}

int64_t fitter_top_speed(const struct fitter *fitter, int32_t site)
{
    return fitter->speeds[site].count ? fitter->speeds[site].items[0] : FACTOR_ONE;
}

bool fitter_one_speed(const struct fitter *fitter, int32_t site)
{
    return fitter->speeds[site].count == 1;
}

bool fitter_only_counts(const struct fitter *fitter, const struct fit_query *query)
{
    return query->by_count && !query->user && !query->terms && !avoids_some(fitter, query) &&
           (fitter->closed_nodes[query->site] == 0 || query->even_closed);
}

/* The nodes to look at for a part: its host, its shortlist, or all the site's. */
static struct index_list candidates(const struct search *search, const struct part *part)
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

static bool takes_whole(const struct search *search, int32_t node)
{
    const struct shape *shape = &search->query->need->shape;
    const enum node_sharing sharing = search->fitter->topology->nodes[node].sharing;

    if (sharing == SHARING_AS_ASKED)
        return shape->exclusive;
    return sharing == SHARING_NEVER ||
           (sharing == SHARING_ON_REQUEST && (shape->exclusive || !shape->shared));
}

static bool must_be_empty(const struct search *search, int32_t node)
{
    const uint64_t user = search->query->user;
    const struct tenants *tenants = &search->fitter->tenants[node];

    return takes_whole(search, node) ||
           (user && (tenants->runs == 0 || fitter_has_other_user(search->fitter, node, user)));
}

static const struct profile *profiles_of(const struct search *search, int32_t node)
{
    const struct tables *tables = search->query->tables;

    return &tables->profiles[tables_node(tables, node, NODE_CORES)];
}

static int64_t scratch_wanted(const struct search *search)
{
    return search->query->need->shape.chunks[0].scratch;
}

static const struct profile *scratch_of(const struct search *search, int32_t node)
{
    return &search->query->tables->profiles[tables_scratch(search->query->tables, node)];
}

/* No start from that one on, and before the result, is let onto the node by the query's terms. */
static int64_t barred_until(const struct search *search, int32_t node, int64_t start)
{
    const struct fit_terms *terms = search->query->terms;
    const struct time_span run = { start, later_by(start, search->length) };

    if (terms->among && !terms->among[node])
        return NEVER;
    return terms->reservations
               ? reservations_bar(terms->reservations, &terms->applicant, node, run).until
               : start;
}

static struct room *room_on(const struct search *search, int32_t node, int64_t start)
{
    struct room *room = &search->fitter->rooms[node];

    if (room->attempt == search->fitter->attempt)
        return room;

    const struct profile *profiles = profiles_of(search, node);
    const int64_t end = later_by(start, search->length);

    *room = (struct room){ .attempt = search->fitter->attempt,
                           .cores = profile_min(&profiles[NODE_CORES], start, end),
                           .share = NONE };
    if (must_be_empty(search, node) && room->cores < profiles[NODE_CORES].capacity)
        room->cores = 0;
    if (room->cores > 0 && search->query->terms && barred_until(search, node, start) > start)
        room->cores = 0;
    if (room->cores > 0 && scratch_wanted(search) > 0 &&
        profile_min(scratch_of(search, node), start, end) < scratch_wanted(search))
        room->cores = 0;
    if (room->cores > 0) {
        room->memory = profile_min(&profiles[NODE_MEMORY], start, end);
        room->gpus = profile_min(&profiles[NODE_GPUS], start, end);
    }
    return room;
}

static int64_t pieces_that_fit(const struct search *search, const struct part *part,
                               const struct room *room)
{
    const enum arrangement arrangement = search->query->need->shape.arrangement;

    if (room->cores < part->cores || (arrangement == ARRANGE_SCATTER && room->share != NONE))
        return 0;

    int64_t pieces = arrangement == ARRANGE_FREE ? room->cores / part->cores : 1;

    if (part->per_node)
        pieces = MIN(pieces, part->per_node);
    if (part->memory)
        pieces = MIN(pieces, room->memory / part->memory);
    if (part->gpus)
        pieces = MIN(pieces, room->gpus / part->gpus);
    return pieces;
}

static void put_pieces(const struct search *search, const struct part *part, int32_t node,
                       int32_t pieces, struct allocation *found)
{
    struct room *room = &search->fitter->rooms[node];
    const struct node *n = &search->fitter->topology->nodes[node];

    if (room->share == NONE) {
        room->share = found->shares.count;
        LIST_APPEND(found->shares,
                    ((struct share){ .node = node, .scratch = scratch_wanted(search) }));
        found->speed = MIN(found->speed, n->speed);
    }

    struct share *share = &found->shares.items[room->share];

    found->cores -= share->cores;
    share->slots += pieces * part->cores;
    share->cores = takes_whole(search, node) ? n->cores : share->slots;
    share->gpus += pieces * part->gpus;
    share->memory = later_by(share->memory, scale_up(pieces, part->memory, 1));
    if (part->consumes)
        consumables_add(search->fitter->topology, part, pieces, share);
    found->cores += share->cores;
    room->cores -= (int64_t)pieces * part->cores;
    room->gpus -= (int64_t)pieces * part->gpus;
    if (room->memory != UNLIMITED)
        room->memory -= pieces * part->memory;
}

/* Most nodes that a search passes are simply full. */
static int32_t skip_full(const struct search *search, const struct index_list *nodes, int32_t first,
                         int64_t start, int32_t cores)
{
    const struct profile *profiles = profiles_of(search, 0);

    while (first < nodes->count &&
           profile_begins_short(&profiles[(size_t)nodes->items[first] * NODE_PARTS], start, cores))
        first++;
    return first;
}

static int32_t skip_busy(const struct outlook *outlook, int32_t first, int64_t start)
{
    while (first < outlook->times.count && outlook->times.items[first] > start)
        first++;
    return first;
}

static int by_rank(const void *left, const void *right)
{
    const struct ranked_node *a = left;
    const struct ranked_node *b = right;

    for (size_t i = 0; i < G_N_ELEMENTS(a->rank.keys); i++)
        if (a->rank.keys[i] != b->rank.keys[i])
            return a->rank.keys[i] < b->rank.keys[i] ? -1 : 1;
    return a->node - b->node;
}

/* The candidates that have room, in the order of that choice. Valid until the next call. */
static struct index_list preferred(const struct search *search, const struct part *part,
                                   const struct node_choice *choice, int64_t start)
{
    struct fitter *fitter = search->fitter;
    const struct index_list nodes = candidates(search, part);

    fitter->ranked.count = fitter->preferred.count = 0;
    for (int32_t i = 0; i < nodes.count; i++) {
        const int32_t node = nodes.items[i];
        const int64_t cores = suits(search, part, node) ? room_on(search, node, start)->cores : 0;

        if (cores >= part->cores)
            LIST_APPEND(fitter->ranked,
                        ((struct ranked_node){ choice->rank(&fitter->topology->nodes[node], cores),
                                               node }));
    }
    if (fitter->ranked.count > 1)
        qsort(fitter->ranked.items, (size_t)fitter->ranked.count, sizeof(struct ranked_node),
              by_rank);
    for (int32_t i = 0; i < fitter->ranked.count; i++)
        LIST_APPEND(fitter->preferred, fitter->ranked.items[i].node);
    return index_list_of(fitter->preferred.items, fitter->preferred.count);
}

static int64_t pieces_supplied(const struct search *search, const struct part *part, int32_t node,
                               const struct allocation *found)
{
    const int32_t share = search->fitter->rooms[node].share;

    return consumables_pieces(search->query->tables, part, node,
                              share == NONE ? NULL : &found->shares.items[share], found->start,
                              later_by(found->start, search->length));
}

static bool fit_part(const struct search *search, const struct part *part,
                     const struct node_choice *choice, struct allocation *found)
{
    const struct index_list nodes =
        choice ? preferred(search, part, choice, found->start) : candidates(search, part);
    const bool one_each = search->query->need->shape.arrangement != ARRANGE_FREE;
    int32_t left = part->count;

    for (int32_t i = 0; left > 0; i++) {
        i = search->outlook && !choice ? skip_busy(search->outlook, i, found->start)
                                       : skip_full(search, &nodes, i, found->start, part->cores);
        if (nodes.count - i < (one_each ? left : 1))
            return false;

        const int32_t node = nodes.items[i];

        if (!suits(search, part, node))
            continue;

        const struct room *room = room_on(search, node, found->start);
        int64_t fitting = pieces_that_fit(search, part, room);

        if (fitting > 0 && part->consumes)
            fitting = MIN(fitting, pieces_supplied(search, part, node, found));
        if (fitting > 0) {
            const int32_t pieces = (int32_t)MIN(fitting, left);

            put_pieces(search, part, node, pieces, found);
            left -= pieces;
        }
    }
    return true;
}

static const struct profile *pool_of(const struct search *search)
{
    const struct tables *tables = search->query->tables;

    return &tables->profiles[tables_pool(tables, search->query->site)];
}

/* choice is NULL for grid-file order. */
static bool fit_parts(const struct search *search, const struct node_choice *choice,
                      struct allocation *found)
{
    const struct need *need = search->query->need;

    found->shares.count = 0;
    found->speed = INT64_MAX;
    found->cores = 0;
    search->fitter->attempt++;
    for (int32_t i = 0; i < need->shape.chunk_count; i++)
        if (!fit_part(search, &need->parts[i], choice, found))
            return false;
    if (search->query->terms && search->query->terms->most_nodes > 0 &&
        found->shares.count > search->query->terms->most_nodes)
        return false;
    /* Whole nodes can take cores that are booked by count. */
    return found->cores == need->cores ||
           profile_min(pool_of(search), found->start, later_by(found->start, search->length)) >=
               found->cores;
}

static struct node_rank by_most_room(const struct node *node, int64_t cores)
{
    (void)node;
    return (struct node_rank){ { -cores } };
}

static bool fit_at(const struct search *search, int64_t start, struct allocation *found)
{
    static const struct node_choice fewest_nodes = { .rank = by_most_room };
    const struct fit_terms *terms = search->query->terms;
    const struct need *need = search->query->need;
    const struct node_choice *choice =
        search->fitter->choice ? search->fitter->choice
                               : search->fitter->topology->sites[search->query->site].node_choice;

    found->site = search->query->site;
    found->start = start;
    found->spans = false;
    found->shares.count = 0;
    if (fitter_only_counts(search->fitter, search->query)) {
        found->speed = search->speed;
        found->cores = need->cores;
        return true;
    }
    /* The site's choice never puts a start off: where it finds no room, first fit may. */
    return (choice && choice->rank && fit_parts(search, choice, found)) ||
           fit_parts(search, NULL, found) ||
           (terms && terms->most_nodes > 0 && fit_parts(search, &fewest_nodes, found));
}

/* Each of the node's resources pushes the time on, until all agree. */
static int64_t pieces_earliest(const struct search *search, const struct part *part, int32_t node,
                               int64_t from, int64_t pieces)
{
    const struct profile *profiles = profiles_of(search, node);
    const int64_t length = search->length;
    const int64_t cores =
        must_be_empty(search, node) ? profiles[NODE_CORES].capacity : pieces * part->cores;

    for (int64_t time = from;;) {
        const int64_t asked = time = profile_earliest(&profiles[NODE_CORES], time, length, cores);

        /* All else is held only with cores, so a node that is wholly free has all of it. */
        if (cores == profiles[NODE_CORES].capacity)
            return time;
        if (part->memory)
            time = profile_earliest(&profiles[NODE_MEMORY], time, length,
                                    scale_up(pieces, part->memory, 1));
        if (part->gpus)
            time = profile_earliest(&profiles[NODE_GPUS], time, length, pieces * part->gpus);
        if (part->consumes)
            time = consumables_earliest(search->query->tables, part, node, time, length);
        if (scratch_wanted(search) > 0)
            time = profile_earliest(scratch_of(search, node), time, length, scratch_wanted(search));
        if (time == asked || time == NEVER)
            return search->query->terms && time != NEVER ? barred_until(search, node, time) : time;
    }
}

/* A time before which the node cannot hold one piece. */
static int64_t piece_earliest(const struct search *search, const struct part *part, int32_t node,
                              int64_t from)
{
    return pieces_earliest(search, part, node, from, 1);
}

/* Pieces that may share a node still need so many nodes. */
static int64_t nodes_wanted(const struct part *part, int32_t widest)
{
    return MAX(part->rivals, (part->count - 1) / (widest / part->cores) + 1);
}

/* Whether the candidate is worth a look for a start by that time. */
static bool has_chance(const struct search *search, const struct part *part,
                       const struct index_list *nodes, int32_t index, int64_t until)
{
    return (!search->outlook || search->outlook->times.items[index] <= until) &&
           suits(search, part, nodes->items[index]);
}

/* A time before which too few nodes can hold the part's pieces. Any time after until stands for all
 * of them. */
static int64_t part_earliest(const struct search *search, const struct part *part, int64_t from,
                             int64_t until)
{
    const struct index_list nodes = candidates(search, part);
    number_list *times = &search->fitter->times;
    int32_t widest = part->cores;

    times->count = 0;
    for (int32_t i = 0; i < nodes.count; i++) {
        if (has_chance(search, part, &nodes, i, until)) {
            const int64_t known = search->outlook ? search->outlook->times.items[i] : from;

            LIST_APPEND(*times,
                        known > from ? known : piece_earliest(search, part, nodes.items[i], from));
            widest = MAX(widest, search->fitter->topology->nodes[nodes.items[i]].cores);
        }
    }

    const int64_t wanted = nodes_wanted(part, widest);

    return times->count < wanted ? NEVER
                                 : nth_smallest(times->items, times->count, (int32_t)wanted - 1);
}

/* The same for pieces that may share nodes, by the time of each node's first, second and so on. It
 * is dearer, and closer. */
static int64_t shared_part_earliest(const struct search *search, const struct part *part,
                                    int64_t from, int64_t until)
{
    const struct index_list nodes = candidates(search, part);
    number_list *times = &search->fitter->times;

    times->count = 0;
    for (int32_t i = 0; i < nodes.count; i++) {
        if (!has_chance(search, part, &nodes, i, until))
            continue;

        const int32_t node = nodes.items[i];
        const int32_t most = MIN(search->fitter->topology->nodes[node].cores / part->cores,
                                 part->per_node ? part->per_node : part->count);
        int64_t time = search->outlook ? MAX(from, search->outlook->times.items[i]) : from;

        for (int32_t pieces = 1; pieces <= most && time <= until; pieces++) {
            time = pieces_earliest(search, part, node, time, pieces);
            LIST_APPEND(*times, time);
        }
    }
    return times->count < part->count ? NEVER
                                      : nth_smallest(times->items, times->count, part->count - 1);
}

static int64_t look_at_node(const struct search *search, struct outlook *outlook, int32_t node)
{
    const struct part *part = outlook->need->parts;

    if (!suits(search, part, node))
        return NEVER;
    outlook->widest = MAX(outlook->widest, search->fitter->topology->nodes[node].cores);
    return piece_earliest(search, part, node, search->query->from);
}

static void update_outlook(const struct search *search, struct outlook *outlook)
{
    const struct index_list nodes = candidates(search, outlook->need->parts);
    const int64_t *changed_at = outlook->tables->changed_at;
    const int64_t from = search->query->from;
    const int64_t seen = outlook->from <= from ? outlook->changes : NONE;

    if (seen == outlook->tables->changes && outlook->first >= from) {
        outlook->from = from;
        return;
    }
    LIST_RESERVE(outlook->times, nodes.count);

    int64_t *times = outlook->times.items;
    int64_t first = NEVER;

    for (int32_t i = 0; i < nodes.count; i++) {
        const int32_t node = nodes.items[i];

        if (changed_at[node] > seen || times[i] < from)
            times[i] = look_at_node(search, outlook, node);
        first = MIN(first, times[i]);
    }
    outlook->first = first;
    outlook->times.count = nodes.count;
    outlook->from = from;
    outlook->changes = outlook->tables->changes;
}

/* Needs of one part that differ at most in how many pieces they have. */
static bool have_like_pieces(const struct need *a, const struct need *b)
{
    const struct part *x = a->parts;
    const struct part *y = b->parts;

    return x->cores == y->cores && x->gpus == y->gpus && x->memory == y->memory &&
           x->host == y->host && x->allowed == y->allowed && x->shortlist == y->shortlist &&
           x->chunk->scratch == y->chunk->scratch && !x->consumes && !y->consumes &&
           a->shape.exclusive == b->shape.exclusive && a->shape.shared == b->shape.shared;
}

static bool is_about(const struct outlook *outlook, const struct search *search)
{
    const struct fit_query *query = search->query;

    return outlook->tables == query->tables && outlook->length == search->length &&
           outlook->site == query->site && outlook->speed == search->speed &&
           (outlook->need == query->need || have_like_pieces(outlook->need, query->need));
}

/* A log's walltimes often differ by seconds, and what bounds a shorter run bounds a longer one. */
static struct search with_round_length(struct search search)
{
    const int32_t dropped = MAX((int32_t)g_bit_storage((gulong)search.length) - LENGTH_BITS, 0);

    search.length = search.length >> dropped << dropped;
    return search;
}

/* NULL for a query that is not plain, or is the first of its kind. */
static const struct outlook *outlook_for(const struct search *exact)
{
    const struct search rounded = with_round_length(*exact);
    const struct search *search = &rounded;
    const struct fit_query *query = search->query;
    const struct part *part = query->need->parts;

    if (search->fitter->topology->sites[query->site].nodes.count < OUTLOOK_LEAST_NODES ||
        query->need->shape.chunk_count != 1 || query->need->split || query->terms || query->user ||
        query->even_closed || avoids_some(search->fitter, search->query))
        return NULL;

    const uint64_t key = (uint64_t)search->length * 31 + (uint64_t)part->memory * 1021 +
                         (uint64_t)part->cores * 8191 + (uint64_t)query->site * 131 +
                         (uint64_t)search->speed * 7 + (part->allowed != NULL);
    struct outlook *pair =
        &search->fitter->outlooks[(key * 0x9e3779b97f4a7c15U >> 32) % (OUTLOOKS / 2) * 2];
    struct outlook *outlook = is_about(&pair[0], search) ? &pair[0] : &pair[1];

    if (!is_about(outlook, search)) {
        const number_list room = pair[1].times;

        pair[1] = pair[0];
        pair[0] = (struct outlook){ query->tables, query->need,          query->site,
                                    search->speed, search->length,       .changes = NONE,
                                    .times = room, .widest = part->cores };
        return NULL;
    }
    update_outlook(search, outlook);
    return outlook;
}

/* By the outlook alone. Any time after until stands for all of them. */
static int64_t first_chance(const struct search *search, int64_t until)
{
    const struct outlook *outlook = search->outlook;
    const int64_t wanted = nodes_wanted(search->query->need->parts, outlook->widest);
    number_list *times = &search->fitter->times;

    if (wanted == 1)
        return outlook->first;
    times->count = 0;
    for (int32_t i = 0; i < outlook->times.count; i++)
        if (outlook->times.items[i] <= until)
            LIST_APPEND(*times, outlook->times.items[i]);
    return times->count < wanted ? NEVER
                                 : nth_smallest(times->items, times->count, (int32_t)wanted - 1);
}

/* The next time at which any of the site's bookings begins or ends. */
static int64_t next_change(const struct search *search, int64_t time)
{
    const struct index_list *nodes = &search->fitter->topology->sites[search->query->site].nodes;
    int64_t next;

    profile_at(pool_of(search), time, &next);
    if (search->query->terms && search->query->terms->reservations)
        next = MIN(next, reservations_next_edge(search->query->terms->reservations, time));
    for (int32_t i = 0; i < nodes->count; i++) {
        int64_t until;

        for (int32_t part = NODE_CORES; part <= NODE_GPUS; part++) {
            profile_at(&profiles_of(search, nodes->items[i])[part], time, &until);
            next = MIN(next, until);
        }
        if (search->fitter->topology->consumable_count > 0)
            next = MIN(next, consumables_next_change(search->query->tables, nodes->items[i], time));
        if (scratch_wanted(search) > 0) {
            profile_at(scratch_of(search, nodes->items[i]), time, &until);
            next = MIN(next, until);
        }
    }
    return next;
}

/* The next start worth trying after one that failed. */
static int64_t next_chance(const struct search *search, int64_t failed, int64_t until)
{
    const struct need *need = search->query->need;
    int64_t time = failed;

    for (int32_t i = 0; i < need->shape.chunk_count && time != NEVER; i++)
        time = part_earliest(search, &need->parts[i], time, until);
    for (int32_t i = 0; i < need->shape.chunk_count && time == failed; i++)
        if (need->shape.arrangement == ARRANGE_FREE && need->parts[i].count > 1)
            time = shared_part_earliest(search, &need->parts[i], time, until);
    return time > failed ? time : next_change(search, failed);
}

/* When all bookings have ended, one week shows all that reservations and hours will ever allow. */
static int64_t last_worth_trying(const struct search *search)
{
    const struct fit_terms *terms = search->query->terms;
    const struct profile *pool = pool_of(search);
    int64_t last = search->query->from;

    for (int32_t i = MAX(pool->steps.count - 2, 0); i < pool->steps.count; i++)
        if (pool->steps.items[i].time != NEVER)
            last = MAX(last, pool->steps.items[i].time);
    if (terms->reservations)
        last = MAX(last, reservations_regular_from(terms->reservations, terms->applicant.known_at));
    return later_by(last, WEEK);
}

/* The first time from start on at which the site has enough cores, within the job's hours. */
static int64_t first_opening(const struct search *search, int64_t start, int64_t until)
{
    const struct fit_query *query = search->query;

    for (;;) {
        start = profile_earliest(pool_of(search), start, search->length, query->need->cores);
        if (start > until || !query->terms || !query->terms->hours)
            return start;

        const struct hours_subject job = { query->terms->queue, query->walltime,
                                           query->need->cores };
        const int64_t open = hours_next_start(query->terms->hours,
                                              &search->fitter->topology->rules.clock, job, start);

        if (open == start || open > until)
            return open;
        start = open;
    }
}

static bool search_until(const struct search *search, int64_t until, struct allocation *found)
{
    const struct fit_query *query = search->query;

    if (query->terms && until > query->from)
        until = MIN(until, last_worth_trying(search));
    for (int64_t start = search->outlook ? first_chance(search, until) : query->from;
         start <= until; start = next_chance(search, start, until)) {
        start = first_opening(search, start, until);
        if (start > until)
            return false;
        if (fit_at(search, start, found)) {
            found->end = later_by(start, at_speed(query->walltime, found->speed));
            return true;
        }
        if (start == until)
            return false;
    }
    return false;
}

/* Each site pushes the start on, until all agree. */
static bool search_together(const struct search *search, int64_t until, struct allocation *found)
{
    const struct need *need = search->query->need;
    struct allocation *part = &search->fitter->part;
    struct fit_query query = *search->query;
    const struct search there = { search->fitter, &query, search->speed, search->length, NULL };

    if (query.site != need->split[0].site)
        return false;
    if (query.terms) {
        int64_t last = query.from;

        for (int32_t i = 0; i < need->split_count; i++) {
            query.site = need->split[i].site;
            last = MAX(last, last_worth_trying(&there));
        }
        until = MIN(until, last);
    }
    for (int32_t i = 0; i < need->split_count;) {
        query.site = need->split[i].site;
        query.need = need->split[i].need;
        if (!search_until(&there, until, part))
            return false;
        if (i == 0) {
            allocation_copy(found, part);
        } else if (part->start == found->start) {
            append_shares(found, part);
            found->cores += part->cores;
            found->speed = MIN(found->speed, part->speed);
            found->end = MAX(found->end, part->end);
        }
        query.from = part->start;
        i = part->start == found->start ? i + 1 : 0;
    }
    found->spans = true;
    return true;
}

bool fitter_find(struct fitter *fitter, const struct fit_query *query, struct allocation *found)
{
    const bool split = query->need->split;
    const number_list *speeds = &fitter->speeds[split ? fitter->topology->site_count : query->site];
    int64_t until = query->until;
    bool any = false;

    /* Slower nodes mean a longer run, so each speed is a search of its own. */
    for (int32_t i = 0; i < speeds->count && !query->need->hostless; i++) {
        const int64_t length =
            query->at_any_speed ? query->walltime : at_speed(query->walltime, speeds->items[i]);
        struct search search = { fitter, query, speeds->items[i], MAX(length, 1), NULL };
        const int64_t last = MIN(query->deadline, NEVER - 1) - length;

        if (!query->by_count && query->until > query->from)
            search.outlook = outlook_for(&search);
        if (!(split ? search_together : search_until)(&search, MIN(until, last),
                                                      any ? &fitter->trial : found))
            continue;
        if (any)
            allocation_copy(found, &fitter->trial);
        any = true;
        until = found->start - 1;
    }
    return any;
}

/* A start that overlaps the held time needs room on one of its nodes just before that. */
static bool has_room_ahead(const struct tables *tables, const struct part *part,
                           const struct allocation *held)
{
    const int64_t time = held->start - 1;

    for (int32_t i = 0; i < held->shares.count; i++) {
        const struct profile *profiles =
            &tables->profiles[tables_node(tables, held->shares.items[i].node, NODE_CORES)];

        if (profile_min(&profiles[NODE_CORES], time, time) >= part->cores &&
            profile_min(&profiles[NODE_MEMORY], time, time) >= part->memory)
            return true;
    }
    return false;
}

bool fitter_may_improve(struct fitter *fitter, const struct fit_query *query,
                        const struct allocation *held)
{
    const number_list *speeds = &fitter->speeds[query->site];

    if (query->by_count)
        return true;
    for (int32_t i = 0; i < speeds->count; i++) {
        const int64_t length = at_speed(query->walltime, speeds->items[i]);
        const struct search search = { fitter, query, speeds->items[i], MAX(length, 1), NULL };
        const struct outlook *outlook = outlook_for(&search);

        if (!outlook || outlook->first <= query->until)
            return true;
    }
    return has_room_ahead(query->tables, query->need->parts, held);
}
