/* The free cores of each site over time, and so whether a queued job could have fitted. */
#include "finished/steps.h"

/* ---- The steps ---- */

static void add_change(GArray *steps, struct period when, int32_t used, int32_t closed)
{
    const struct room_step changes[] = { { when.start, used, closed },
                                         { when.end, -used, -closed } };

    if (when.end > when.start)
        g_array_append_vals(steps, changes, G_N_ELEMENTS(changes));
}

/* A run goes on while its node is offline; those cores are closed, and must not count twice. */
static void discount_closures(GArray *steps, const GArray *closures, struct period run,
                              int32_t cores)
{
    guint first = 0;

    for (guint high = closures->len; first < high;) {
        const guint middle = first + (high - first) / 2;

        if (g_array_index(closures, struct period, middle).end <= run.start)
            first = middle + 1;
        else
            high = middle;
    }
    for (guint i = first; i < closures->len; i++) {
        const struct period closed = g_array_index(closures, struct period, i);

        if (closed.start >= run.end)
            break;
        add_change(steps, (struct period){ MAX(closed.start, run.start), MIN(closed.end, run.end) },
                   -cores, 0);
    }
}

static void add_run(const struct finished_replay *replay, const struct finished_run *run)
{
    const struct period when = { run->start, run->end };
    int32_t site = run->site;
    int32_t used = 0;

    for (struct node_walk walk = { 0 }; finished_next_node(replay, run, &walk);) {
        const struct node *node = &replay->grid->nodes[walk.node];
        const GArray *closures = finished_closures(replay, ELEMENT_NODE, walk.node);
        const int32_t cores = run->exclusive ? node->cores : walk.cores;

        if (node->site != site) {
            add_change(replay->room[site], when, used, 0);
            site = node->site;
            used = 0;
        }
        used += cores;
        if (closures)
            discount_closures(replay->room[site], closures, when, cores);
    }
    add_change(replay->room[site], when, used, 0);
}

static int by_time(const void *a, const void *b)
{
    return ORDER_OF(((const struct room_step *)a)->time, ((const struct room_step *)b)->time);
}

/* From changes to levels, one for each instant. */
static void sum_changes(GArray *steps, int32_t cores)
{
    int64_t used = 0;
    int64_t closed = 0;
    guint count = 0;

    g_array_sort(steps, by_time);
    for (guint i = 0; i < steps->len; i++) {
        const struct room_step change = g_array_index(steps, struct room_step, i);

        used += change.used;
        closed += change.closed;
        if (i + 1 == steps->len || g_array_index(steps, struct room_step, i + 1).time > change.time)
            g_array_index(steps, struct room_step, count++) =
                (struct room_step){ change.time, (int32_t)MIN(used, cores - closed),
                                    (int32_t)closed };
    }
    g_array_set_size(steps, count);
}

static void find_steps(struct finished_replay *replay)
{
    const struct topology *grid = replay->grid;
    const struct room_step ends[] = { { -TIME_MAX, 0, 0 }, { NEVER, 0, 0 } };

    replay->room = g_new(GArray *, (gsize)grid->site_count);
    for (int32_t i = 0; i < grid->site_count; i++)
        replay->room[i] = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *ends), ends, 2);
    for (int32_t i = 0; i < grid->node_count; i++) {
        const GArray *closures = finished_closures(replay, ELEMENT_NODE, i);

        for (guint j = 0; closures && j < closures->len; j++)
            add_change(replay->room[grid->nodes[i].site], g_array_index(closures, struct period, j),
                       0, grid->nodes[i].cores);
    }
    for (int32_t i = 0; i < replay->runs.count; i++)
        add_run(replay, &replay->runs.items[i]);
    for (int32_t i = 0; i < grid->site_count; i++)
        sum_changes(replay->room[i], grid->sites[i].cores);
}

/* ---- How long each job found too few cores ---- */

struct keyed {
    int64_t key;
    int32_t index;
};

static int by_key(const void *a, const void *b)
{
    return ORDER_OF(((const struct keyed *)a)->key, ((const struct keyed *)b)->key);
}

static void add_keyed(GArray *list, int64_t key, int32_t index)
{
    g_array_append_vals(list, &(struct keyed){ key, index }, 1);
}

/* The steps with too few free cores for the job in hand, as a Fenwick tree of their lengths. */
struct shortage_tree {
    const struct room_step *steps;
    int32_t count; /* without the last, which is at NEVER */
    int64_t *sums; /* from 1 */
    bool *is_short;
};

static void mark_short(const struct shortage_tree *tree, int32_t step)
{
    const int64_t length =
        step + 1 < tree->count ? tree->steps[step + 1].time - tree->steps[step].time : 0;

    tree->is_short[step] = true;
    for (int32_t i = step + 1; i <= tree->count; i += i & -i)
        tree->sums[i] += length;
}

static int64_t short_before(const struct shortage_tree *tree, int64_t time)
{
    int32_t step = 0;

    for (int32_t high = tree->count; high - step > 1;) {
        const int32_t middle = step + (high - step) / 2;

        *(tree->steps[middle].time <= time ? &step : &high) = middle;
    }

    int64_t sum = tree->is_short[step] ? time - tree->steps[step].time : 0;

    for (int32_t i = step; i > 0; i -= i & -i)
        sum += tree->sums[i];
    return sum;
}

/* Jobs are taken narrowest first, so that steps are only ever added. */
static void measure_site(const struct finished_replay *replay, int32_t site, GArray *phases)
{
    const GArray *room = replay->room[site];
    g_autofree int64_t *sums = g_new0(int64_t, room->len);
    g_autofree bool *is_short = g_new0(bool, room->len);
    const struct shortage_tree tree = { &g_array_index(room, struct room_step, 0),
                                        (int32_t)room->len - 1, sums, is_short };
    g_autoptr(GArray) frees = g_array_new(FALSE, FALSE, sizeof(struct keyed));

    for (int32_t i = 0; i < tree.count; i++)
        add_keyed(frees,
                  replay->grid->sites[site].cores - tree.steps[i].used - tree.steps[i].closed, i);
    g_array_sort(frees, by_key);
    g_array_sort(phases, by_key);
    for (guint i = 0, next = 0; i < phases->len; i++) {
        const struct keyed asked = g_array_index(phases, struct keyed, i);
        struct job_phase *phase = &replay->phases.items[asked.index];

        while (next < frees->len && g_array_index(frees, struct keyed, next).key < asked.key)
            mark_short(&tree, g_array_index(frees, struct keyed, next++).index);
        phase->no_room = short_before(&tree, phase->end) - short_before(&tree, phase->start);
    }
}

static int32_t cores_at_its_site(const struct finished_replay *replay,
                                 const struct finished_run *run)
{
    int32_t cores = 0;

    for (struct node_walk walk = { 0 }; finished_next_node(replay, run, &walk);)
        cores += replay->grid->nodes[walk.node].site == run->site ? walk.cores : 0;
    return cores;
}

static void measure_shortages(const struct finished_replay *replay)
{
    g_autofree GArray **queued = g_new0(GArray *, (gsize)replay->grid->site_count);

    for (int32_t i = 0; i < replay->phases.count; i++) {
        const struct finished_run *run = &replay->runs.items[replay->phases.items[i].run];

        if (replay->phases.items[i].kind != PHASE_QUEUED)
            continue;
        if (!queued[run->site])
            queued[run->site] = g_array_new(FALSE, FALSE, sizeof(struct keyed));
        add_keyed(queued[run->site], cores_at_its_site(replay, run), i);
    }
    for (int32_t site = 0; site < replay->grid->site_count; site++) {
        if (queued[site]) {
            measure_site(replay, site, queued[site]);
            g_array_unref(queued[site]);
        }
    }
}

/* ---- Whom each run followed ---- */

static void find_predecessors(const struct finished_replay *replay)
{
    struct finished_run *runs = replay->runs.items;
    g_autoptr(GArray) turns = g_array_new(FALSE, FALSE, sizeof(struct keyed));
    g_autofree int32_t *left = g_new0(int32_t, (gsize)replay->grid->node_count); /* a run plus 1 */

    /* Within an instant the ends, whose keys are even, come first. */
    for (int32_t i = 0; i < replay->runs.count; i++) {
        add_keyed(turns, 2 * runs[i].start + 1, i);
        if (runs[i].end > runs[i].start)
            add_keyed(turns, 2 * runs[i].end, i);
    }
    g_array_sort(turns, by_key);
    for (guint i = 0; i < turns->len; i++) {
        const struct keyed turn = g_array_index(turns, struct keyed, i);
        struct finished_run *run = &runs[turn.index];

        for (struct node_walk walk = { 0 }; finished_next_node(replay, run, &walk);) {
            const int32_t other = left[walk.node] - 1;

            if (turn.key % 2 == 0)
                left[walk.node] = turn.index + 1;
            else if (other != NONE &&
                     (run->after == NONE || runs[other].end > runs[run->after].end))
                run->after = other;
        }
    }
}

void finished_find_room(struct finished_replay *replay)
{
    find_steps(replay);
    measure_shortages(replay);
    find_predecessors(replay);
}
