/* The order in which a job takes nodes. */
#include "grid/discipline/maui_pass.h"

#include <stdlib.h>

#define LEAST_MEMORY_CLASS (INT64_C(64) << 20)
#define MEMORY_CLASSES 8

static const struct profile *cores_of(const struct grid *grid, int32_t node)
{
    return &grid->promised->profiles[tables_node(grid->promised, node, NODE_CORES)];
}

static bool promise_begins(const struct maui_pass *pass, int32_t node, int64_t time)
{
    for (int32_t i = 0; i < pass->reserved.count; i++) {
        const struct job *job = pass->reserved.items[i];

        if (job->booking != NODES_PROMISED || job->nodes.start != time)
            continue;
        for (int32_t j = 0; j < job->nodes.shares.count; j++)
            if (job->nodes.shares.items[j].node == node)
                return true;
    }
    return false;
}

static bool admits(const struct grid *grid, int32_t index, struct time_span span,
                   const struct job *job, int64_t start)
{
    return !job || job->exempt || job->forced ||
           reservation_admits(grid->steward->reservations, index, span,
                              &job->standing->terms.applicant,
                              (struct time_span){ start, later_by(start, job->walltime) });
}

/* A node at one time, as a job sees it. */
struct sight {
    int64_t count; /* of unbooked cores */
    int64_t next;  /* when a booking next begins or ends */
    bool covered;  /* by a reservation, its ends included */
};

static struct sight look_at(const struct grid *grid, int32_t node, const struct job *job,
                            int64_t time)
{
    const struct reservations *book = grid->steward->reservations;
    struct sight sight = { 0 };

    sight.count = profile_at(cores_of(grid, node), time, &sight.next);
    for (int32_t i = 0; book && i < reservations_on(book, node)->count; i++) {
        const int32_t index = reservations_on(book, node)->items[i];
        struct time_span span = reservation_span(book, index, grid->now, time - 1);

        sight.covered |= span.start <= time;
        while (span.start != NEVER &&
               (span.end <= time || admits(grid, index, span, job, grid->now)))
            span = reservation_span(book, index, grid->now, span.end);
        if (span.start <= time)
            sight.count = 0;
        sight.next = MIN(sight.next, span.start <= time ? span.end : span.start);
    }
    return sight;
}

int64_t maui_horizon(const struct maui_pass *pass, int32_t node, const struct job *job)
{
    const struct grid *grid = pass->grid;
    const int64_t cores = job ? job->need->cores : 1;
    const int64_t walltime = job ? job->walltime : SECOND;
    struct sight sight = look_at(grid, node, job, grid->now);
    int64_t count = sight.count;
    bool first = true;

    while (sight.next != NEVER) {
        const int64_t time = sight.next;
        const int64_t before = sight.count;

        sight = look_at(grid, node, job, time);

        const bool more = sight.count > count;

        if (sight.count == count ||
            (more && count >= cores &&
             (sight.covered || sight.count < before || promise_begins(pass, node, time))))
            continue;
        if (time - grid->now >= walltime && !(first && more))
            return time - grid->now;
        first = false;
        count = sight.count;
    }
    return NEVER;
}

/* Whether a booking that begins after now, and by that time, leaves too few cores for a piece. */
static bool is_taken_by(const struct maui_pass *pass, int32_t node, int64_t cores, int64_t by)
{
    const struct profile *profile = cores_of(pass->grid, node);
    int64_t next;
    int64_t before = profile_at(profile, pass->grid->now, &next);

    while (next <= by) {
        const int64_t time = next;
        const int64_t count = profile_at(profile, time, &next);

        if (count < cores && (count < before || promise_begins(pass, node, time)))
            return true;
        before = count;
    }
    return false;
}

static bool is_preferred(const struct maui_pass *pass, int32_t node, const struct job *job,
                         int64_t start)
{
    const struct grid *grid = pass->grid;
    const struct reservations *book = grid->steward->reservations;

    for (int32_t i = 0; book && i < reservations_on(book, node)->count; i++) {
        const int32_t index = reservations_on(book, node)->items[i];

        for (struct time_span span = reservation_span(book, index, grid->now, start);
             span.start != NEVER; span = reservation_span(book, index, grid->now, span.end))
            if (admits(grid, index, span, job, start) &&
                (pass->reserving ||
                 !is_taken_by(pass, node, job->need->parts[0].cores, span.start)))
                return true;
    }
    return false;
}

static int64_t memory_class(int64_t memory)
{
    int64_t class = 0;

    while (class < MEMORY_CLASSES - 1 && memory > LEAST_MEMORY_CLASS << class)
        class ++;
    return class;
}

static int by_rank(const void *left, const void *right)
{
    const struct ranked_node *a = left;
    const struct ranked_node *b = right;

    if (a->preferred != b->preferred)
        return b->preferred - a->preferred;
    return a->key != b->key ? (a->key < b->key) - (a->key > b->key) : b->node - a->node;
}

void maui_order_nodes(struct maui_pass *pass, const struct job *job, int32_t site, int64_t start)
{
    const struct topology *topology = pass->grid->topology;
    const struct index_list *nodes = &topology->sites[site].nodes;

    pass->ranked.count = pass->order.count = 0;
    for (int32_t i = 0; i < nodes->count; i++) {
        struct ranked_node ranked = { .node = nodes->items[i] };

        if (profile_min(cores_of(pass->grid, ranked.node), start, start) <= 0)
            continue;
        if (pass->policy->node_order == NODES_LEAST_MEMORY)
            ranked.key = -memory_class(topology->nodes[ranked.node].memory);
        else if (!pass->reserving)
            ranked.key = maui_horizon(pass, ranked.node, job);
        ranked.preferred = is_preferred(pass, ranked.node, job, start);
        LIST_APPEND(pass->ranked, ranked);
    }
    if (pass->ranked.count > 1)
        qsort(pass->ranked.items, (size_t)pass->ranked.count, sizeof *pass->ranked.items, by_rank);
    for (int32_t i = 0; i < pass->ranked.count; i++)
        LIST_APPEND(pass->order, pass->ranked.items[i].node);
}
