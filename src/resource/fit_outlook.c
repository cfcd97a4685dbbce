#include "resource/fit_outlook.h"

#include "base/select.h"
#include "resource/fit_search.h"

#define OUTLOOKS 256
#define OUTLOOK_LEAST_NODES 16
#define LENGTH_BITS 9 /* that an outlook tells apart */

struct outlooks {
    struct outlook items[OUTLOOKS];
    LIST_OF(int32_t) doubted; /* scratch space: nodes, and a flag by node */
    bool *is_doubted;
};

struct outlooks *outlooks_create(int32_t node_count)
{
    struct outlooks *outlooks = g_new0(struct outlooks, 1);

    outlooks->is_doubted = g_new0(bool, (gsize)node_count);
    return outlooks;
}

void outlooks_destroy(struct outlooks *outlooks)
{
    for (int32_t i = 0; i < OUTLOOKS; i++) {
        LIST_FREE(outlooks->items[i].times);
        LIST_FREE(outlooks->items[i].places);
    }
    LIST_FREE(outlooks->doubted);
    g_free(outlooks->is_doubted);
    g_free(outlooks);
}

void outlooks_forget(struct outlooks *outlooks)
{
    for (int32_t i = 0; i < OUTLOOKS; i++)
        outlooks->items[i].tables = NULL;
}

/* No start before since will do for it. */
static int64_t look_at_node(const struct search *search, struct outlook *outlook, int32_t node,
                            int64_t since)
{
    const struct part *part = outlook->need->parts;

    if (!suits(search, part, node))
        return NEVER;
    outlook->widest = MAX(outlook->widest, search->fitter->topology->nodes[node].cores);
    return search_piece_earliest(search, part, node, MAX(since, search->query->from));
}

static void list_candidates(struct outlook *outlook, const struct index_list *nodes)
{
    int32_t last = 0;

    outlook->first_node = INT32_MAX;
    for (int32_t i = 0; i < nodes->count; i++) {
        outlook->first_node = MIN(outlook->first_node, nodes->items[i]);
        last = MAX(last, nodes->items[i]);
    }
    outlook->places.count = 0;
    while (outlook->places.count <= last - outlook->first_node)
        LIST_APPEND(outlook->places, NONE);
    for (int32_t i = 0; i < nodes->count; i++)
        outlook->places.items[nodes->items[i] - outlook->first_node] = i;
    LIST_RESERVE(outlook->times, nodes->count);
    outlook->times.count = nodes->count;
}

/* Looks at the nodes that have changed after that count, or whose time has gone by. */
static void look_at_all(const struct search *search, struct outlook *outlook, int64_t seen)
{
    const struct index_list nodes = candidates(search, outlook->need->parts);
    const int64_t *changed_at = outlook->tables->changed_at;
    const int64_t from = search->query->from;
    int64_t first = NEVER;

    if (outlook->changes == NONE)
        list_candidates(outlook, &nodes);

    int64_t *times = outlook->times.items;

    for (int32_t i = 0; i < nodes.count; i++) {
        const int32_t node = nodes.items[i];

        if (changed_at[node] > seen || times[i] < from)
            times[i] = look_at_node(search, outlook, node, from);
        first = MIN(first, times[i]);
    }
    outlook->first = first;
}

/* Lists the nodes whose time the changes may have moved, and lowers it to a bound. Most changes lie
 * further ahead than the run that would start at that time. Returns the least time that was lost.
 */
static int64_t read_journal(struct outlook *outlook, struct outlooks *outlooks)
{
    const struct tables *tables = outlook->tables;
    int64_t lost = NEVER;

    outlooks->doubted.count = 0;
    for (int64_t number = outlook->changes; number < tables->changes; number++) {
        const struct node_change *change = tables_change(tables, number);
        const uint32_t offset = (uint32_t)(change->node - outlook->first_node);

        if (offset >= (uint32_t)outlook->places.count || outlook->places.items[offset] == NONE)
            continue;

        int64_t *time = &outlook->times.items[outlook->places.items[offset]];
        const int64_t reach = change->start - outlook->length + 1; /* the first start to meet it */

        if (*time < reach || (!change->freed && *time >= change->end))
            continue;
        lost = MIN(lost, *time);
        *time = change->freed ? reach : *time;
        if (!outlooks->is_doubted[change->node])
            LIST_APPEND(outlooks->doubted, change->node);
        outlooks->is_doubted[change->node] = true;
    }
    return lost;
}

static int64_t least_time(const struct outlook *outlook)
{
    int64_t least = NEVER;

    for (int32_t i = 0; i < outlook->times.count; i++)
        least = MIN(least, outlook->times.items[i]);
    return least;
}

static void follow_journal(const struct search *search, struct outlook *outlook)
{
    struct outlooks *outlooks = search->fitter->outlooks;
    const int64_t lost = read_journal(outlook, outlooks);
    int64_t found = NEVER;

    for (int32_t i = 0; i < outlooks->doubted.count; i++) {
        const int32_t node = outlooks->doubted.items[i];
        int64_t *time = &outlook->times.items[outlook->places.items[node - outlook->first_node]];

        *time = look_at_node(search, outlook, node, *time);
        found = MIN(found, *time);
        outlooks->is_doubted[node] = false;
    }
    if (found <= outlook->first)
        outlook->first = found;
    else if (lost <= outlook->first)
        outlook->first = least_time(outlook);
}

static void update_outlook(const struct search *search, struct outlook *outlook)
{
    const struct tables *tables = outlook->tables;
    const int64_t from = search->query->from;
    const int64_t seen = outlook->from <= from ? outlook->changes : NONE;

    if (seen == NONE || tables->changes - seen > tables->journal_size)
        look_at_all(search, outlook, seen);
    else if (seen < tables->changes)
        follow_journal(search, outlook);
    outlook->changes = tables->changes;
    outlook->from = from;
    if (outlook->first < from)
        look_at_all(search, outlook, outlook->changes);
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
        pair[0] = (struct outlook){ query->tables,         query->need,
                                    query->site,           search->speed,
                                    search->length,        .changes = NONE,
                                    .times = oldest.times, .places = oldest.places,
                                    .widest = part->cores };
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
