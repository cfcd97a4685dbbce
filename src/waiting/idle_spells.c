#include "waiting/idle_spells.h"

#include "base/events.h"
#include "study/infer_grid.h"

#include <stdlib.h>

int32_t recorded_node(const struct workload *workload, const struct topology *grid, int32_t row,
                      int32_t share)
{
    const char *origin = names_text(workload->names, workload_traits(workload, row)->origin);
    const int32_t host =
        workload->shares.items[workload_run(workload, row).hosts.first + share].host;

    return infer_node_of_host(grid, names_text(workload->hosts, host),
                              origin ? topology_find_site(grid, origin) : NONE);
}

static int by_node(const void *left, const void *right)
{
    const struct idle_spell *a = left;
    const struct idle_spell *b = right;

    return a->node != b->node ? a->node - b->node : (a->start > b->start) - (a->start < b->start);
}

static void add_if_long(idle_spell_list *spells, struct idle_spell spell)
{
    if (spell.end - spell.start >= ABSENCE)
        LIST_APPEND(*spells, spell);
}

idle_spell_list idle_spells_find(const struct workload *workload, const struct topology *grid)
{
    idle_spell_list spells = { 0 };

    if (workload->format != WORKLOAD_LOG)
        return spells;

    g_autofree int64_t *busy_until = g_new(int64_t, (gsize)grid->node_count + 1);
    struct event_queue starts = { 0 };

    for (int32_t node = 0; node < grid->node_count; node++)
        busy_until[node] = workload->start;
    for (int32_t row = 0; row < workload->job_count; row++)
        if (workload_run(workload, row).start != NEVER)
            events_push(&starts, (struct event){ workload_run(workload, row).start, row, row, 0 });
    while (starts.count > 0) {
        const struct event start = events_pop(&starts);
        const int32_t row = (int32_t)start.id;

        for (int32_t i = 0; i < workload_run(workload, row).hosts.count; i++) {
            const int32_t node = recorded_node(workload, grid, row, i);

            if (node == NONE)
                continue;
            add_if_long(&spells, (struct idle_spell){ node, busy_until[node], start.time });
            busy_until[node] =
                MAX(busy_until[node], start.time + workload_job(workload, row).runtime);
        }
    }
    for (int32_t node = 0; node < grid->node_count; node++)
        add_if_long(&spells, (struct idle_spell){ node, busy_until[node], workload->end });
    if (spells.count > 1)
        qsort(spells.items, (size_t)spells.count, sizeof *spells.items, by_node);
    events_clear(&starts);
    return spells;
}
