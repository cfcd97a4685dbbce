/* What the fitter knows of the nodes, beside their bookings. */
#include "resource/fit_search.h"

#include <stdlib.h>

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
    fitter->outlooks = outlooks_create(topology->node_count);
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
    outlooks_destroy(fitter->outlooks);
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
    if (closed != fitter->closed[node])
        outlooks_forget(fitter->outlooks);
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

uint64_t fitter_user(const char *name)
{
    uint64_t hash = 1;

    for (; name && *name; name++) {
        hash = (hash ^ (uint8_t)*name) * UINT64_C(0xbf58476d1ce4e5b9);
        hash ^= hash >> 29;
    }
    hash *= UINT64_C(0x94d049bb133111eb);
    return (hash ^ hash >> 31) | 1;
}

void fitter_count_user(struct fitter *fitter, int32_t node, uint64_t user, int32_t sign)
{
    fitter->tenants[node].runs += (uint64_t)sign;
    fitter->tenants[node].sum += (uint64_t)sign * user;
}

bool fitter_has_other_user(const struct fitter *fitter, int32_t node, uint64_t user)
{
    return has_other_user(&fitter->tenants[node], user);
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
