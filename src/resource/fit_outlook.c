#include "resource/fit_outlook.h"

#include "base/select.h"
#include "resource/fit_search.h"

#define OUTLOOKS 256
#define OUTLOOK_LEAST_NODES 16
#define LENGTH_BITS 9 /* that an outlook tells apart */

struct outlooks {
    struct outlook items[OUTLOOKS];
};

struct outlooks *outlooks_create(void)
{
    return g_new0(struct outlooks, 1);
}

void outlooks_destroy(struct outlooks *outlooks)
{
    for (int32_t i = 0; i < OUTLOOKS; i++)
        LIST_FREE(outlooks->items[i].times);
    g_free(outlooks);
}

void outlooks_forget(struct outlooks *outlooks)
{
    for (int32_t i = 0; i < OUTLOOKS; i++)
        outlooks->items[i].tables = NULL;
}

static int64_t look_at_node(const struct search *search, struct outlook *outlook, int32_t node)
{
    const struct part *part = outlook->need->parts;

    if (!suits(search, part, node))
        return NEVER;
    outlook->widest = MAX(outlook->widest, search->fitter->topology->nodes[node].cores);
    return search_piece_earliest(search, part, node, search->query->from);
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

const struct outlook *outlook_for(const struct search *exact)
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
        &search->fitter->outlooks->items[(key * 0x9e3779b97f4a7c15U >> 32) % (OUTLOOKS / 2) * 2];
    struct outlook *outlook = is_about(&pair[0], search) ? &pair[0] : &pair[1];

    if (!is_about(outlook, search)) {
        const struct outlook oldest = pair[1];

        pair[1] = pair[0];
        pair[0] = (struct outlook){ query->tables,         query->need,          query->site,
                                    search->speed,         search->length,       .changes = NONE,
                                    .times = oldest.times, .widest = part->cores };
        return NULL;
    }
    update_outlook(search, outlook);
    return outlook;
}

int64_t outlook_first_chance(const struct search *search, int64_t until)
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
