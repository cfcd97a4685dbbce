/* Memory, GPUs, scratch space, consumables and bandwidth: no more is ever taken than there is. */
#include "audit/ledger.h"

#include <string.h>

struct change {
    int64_t time, amount;
    struct origin origin;
    int64_t load; /* after it; set by sweep */
};

int64_t listed_amount(const char *list, const char *name)
{
    g_auto(GStrv) entries = g_strsplit(list ? list : "", " ", -1);
    const size_t length = strlen(name);
    int64_t amount = 0;

    for (char **entry = entries; *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=' &&
            parse_size(*entry + length + 1, &amount, NULL) == 0)
            break;
    return amount;
}

static int32_t count_of(const struct topology *grid, enum load_kind kind)
{
    if (kind == LOAD_HOP)
        return 2 * grid->link_count;
    if (kind == LOAD_CONSUMABLE)
        return grid->consumable_count * grid->node_count;
    return kind == LOAD_STORAGE ? grid->storage_count : grid->node_count;
}

static int64_t capacity_of(const struct topology *grid, enum load_kind kind, int32_t index)
{
    switch (kind) {
    case LOAD_MEMORY:
        return grid->nodes[index].memory;
    case LOAD_GPUS:
        return grid->nodes[index].gpus;
    case LOAD_SCRATCH:
        return grid->nodes[index].scratch > 0 ? grid->nodes[index].scratch : UNLIMITED;
    case LOAD_CONSUMABLE:
        return listed_amount(grid->nodes[index / grid->consumable_count].consumables,
                             grid->consumables[index % grid->consumable_count]);
    case LOAD_PORT:
        return grid->nodes[index].rate;
    case LOAD_HOP:
        return topology_hop_rate(grid, index);
    default:
        return grid->storage[index].rate;
    }
}

static char *describe(const struct topology *grid, enum load_kind kind, int32_t index)
{
    switch (kind) {
    case LOAD_MEMORY:
        return g_strdup_printf("bytes of memory on node %s", grid->nodes[index].name);
    case LOAD_GPUS:
        return g_strdup_printf("GPUs on node %s", grid->nodes[index].name);
    case LOAD_SCRATCH:
        return g_strdup_printf("bytes of scratch space on node %s", grid->nodes[index].name);
    case LOAD_CONSUMABLE:
        return g_strdup_printf("%s on node %s", grid->consumables[index % grid->consumable_count],
                               grid->nodes[index / grid->consumable_count].name);
    case LOAD_PORT:
        return g_strdup_printf("bytes/s on the port of node %s", grid->nodes[index].name);
    case LOAD_HOP:
        return g_strdup_printf("bytes/s on the link from %s to %s",
                               grid->vertices[topology_hop_start(grid, index)].name,
                               grid->vertices[topology_hop_end(grid, index)].name);
    default:
        return g_strdup_printf("bytes/s on storage %s", grid->storage[index].name);
    }
}

bool loads_are_limited(const struct ledger *ledger, struct load load)
{
    return load.index != NONE && capacity_of(ledger->grid, load.kind, load.index) != UNLIMITED;
}

bool loads_add(const struct ledger *ledger, enum load_kind kind, int32_t index, int64_t start,
               int64_t end, int64_t amount, struct origin origin)
{
    if (!loads_are_limited(ledger, (struct load){ kind, index }))
        return false;
    if (end <= start || amount == 0)
        return true;

    const struct change both[] = { { start, amount, origin, 0 }, { end, -amount, origin, 0 } };
    GArray *changes = g_hash_table_lookup(ledger->loads[kind], GINT_TO_POINTER(index));

    if (!changes) {
        changes = g_array_new(FALSE, FALSE, sizeof(struct change));
        g_hash_table_insert(ledger->loads[kind], GINT_TO_POINTER(index), changes);
    }
    g_array_append_vals(changes, both, 2);
    return true;
}

/* Within an instant, releases come first, and the largest claim last. */
static int compare_changes(const void *a, const void *b)
{
    const struct change *x = a;
    const struct change *y = b;

    return x->time != y->time ? COMPARE(x->time, y->time) : COMPARE(x->amount, y->amount);
}

/* Each spell of overbooking is blamed on the claim that began it. */
static void sweep(const struct ledger *ledger, enum load_kind kind, int32_t index, GArray *changes)
{
    const int64_t capacity = capacity_of(ledger->grid, kind, index);
    sum_t load = 0;

    g_array_sort(changes, compare_changes);
    for (guint i = 0; i < changes->len; i++) {
        struct change *change = &g_array_index(changes, struct change, i);

        load += change->amount;
        change->load = (int64_t)MIN(load, capacity);
        if (load > capacity && load - change->amount <= capacity) {
            g_autofree char *what = describe(ledger->grid, kind, index);

            ledger_fault(ledger, change->origin,
                         "at %s this makes %" PRIu64 " %s, which has %" PRId64,
                         SECONDS(change->time), (uint64_t)load, what, capacity);
        }
    }
}

/* What a hop with daily rates carries at that time; *until is when that next changes. */
static int64_t daily_rate(const struct ledger *ledger, int32_t hop, int64_t time, int64_t *until)
{
    const struct link *link = &ledger->grid->links[hop / 2];
    const double offset =
        json_number_value(json_object_get(ledger->summary, "time_of_day_at_zero"));
    const int64_t shift = (int64_t)CLAMP(offset * SECOND, 0, DAY);
    const int32_t count = link->daily_count;
    int64_t midnight = (time + shift) / DAY * DAY - shift;
    int32_t next = 0;

    midnight += DAY * ((timeline_by_wall_clock(ledger, midnight + DAY) <= time) -
                       (timeline_by_wall_clock(ledger, midnight) > time));
    while (next < count &&
           timeline_by_wall_clock(ledger, midnight + link->daily[next].time) <= time)
        next++;

    const int64_t change =
        midnight + (next < count ? link->daily[next].time : DAY + link->daily[0].time);

    /* No zone's changes could put it in the past, but an edited summary's could. */
    *until = timeline_by_wall_clock(ledger, change);
    *until = *until > time ? *until : time + DAY;
    return link_hop_rate(link, hop, link->daily[(next + count - 1) % count].rate);
}

/* The first instant of [start, end) at which the hop's rate for the time of day is below load,
 * or NEVER; *rate is that rate. */
static int64_t first_shortage(const struct ledger *ledger, int32_t hop, int64_t start, int64_t end,
                              sum_t load, int64_t *rate)
{
    for (int64_t time = start, until; time < MIN(end, start + 2 * DAY); time = until) {
        *rate = daily_rate(ledger, hop, time, &until);
        if (load > *rate)
            return time;
    }
    return NEVER;
}

/* The changes are in order. A shortage is blamed on the latest claim. */
static void sweep_days(const struct ledger *ledger, int32_t hop, const GArray *changes)
{
    struct origin latest = { 0 };
    sum_t load = 0;

    for (guint i = 0; i + 1 < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        int64_t rate;

        load += change->amount;
        if (change->amount > 0)
            latest = change->origin;
        if (change[1].time == change->time || load > topology_hop_rate(ledger->grid, hop))
            continue;

        const int64_t time = first_shortage(ledger, hop, change->time, change[1].time, load, &rate);
        g_autofree char *what = time == NEVER ? NULL : describe(ledger->grid, LOAD_HOP, hop);

        if (what)
            ledger_fault(ledger, latest,
                         "at %s this makes %" PRIu64 " %s, which has %" PRId64
                         " at that time of day",
                         SECONDS(time), (uint64_t)load, what, rate);
    }
}

void loads_check(const struct ledger *ledger)
{
    for (enum load_kind kind = 0; kind < LOAD_KINDS; kind++) {
        for (int32_t index = 0; index < count_of(ledger->grid, kind); index++) {
            GArray *changes = g_hash_table_lookup(ledger->loads[kind], GINT_TO_POINTER(index));

            if (changes)
                sweep(ledger, kind, index, changes);
            if (changes && kind == LOAD_HOP && ledger->grid->links[index / 2].daily_count > 0)
                sweep_days(ledger, index, changes);
        }
    }
}

int64_t loads_left(const struct ledger *ledger, struct load load, int64_t time, int64_t *until)
{
    GArray *changes = g_hash_table_lookup(ledger->loads[load.kind], GINT_TO_POINTER(load.index));
    const struct change key = { .time = time, .amount = INT64_MAX };
    const guint past = changes ? count_before(changes, &key, compare_changes) : 0;
    int64_t left = capacity_of(ledger->grid, load.kind, load.index);

    *until = NEVER;
    if (load.kind == LOAD_HOP && ledger->grid->links[load.index / 2].daily_count > 0)
        left = daily_rate(ledger, load.index, time, until);
    if (changes && past < changes->len)
        *until = MIN(*until, g_array_index(changes, struct change, past).time);
    if (past > 0)
        left -= g_array_index(changes, struct change, past - 1).load;
    return MAX(left, 0);
}
