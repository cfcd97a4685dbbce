/* Lays a need's pieces on the nodes that have room from one given start. */
#include "resource/consumables.h"
#include "resource/fit_search.h"

#include <stdlib.h>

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
        i = search->outlook && !choice ? outlook_skip_busy(search->outlook, i, found->start)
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

bool search_nodes_at(const struct search *search, int64_t start, struct allocation *found)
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
