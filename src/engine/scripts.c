#include "engine/scripts.h"

#include "grid/state/run_queue.h"

/* Machines are numbered from the server's, which is 0. */
struct scripts {
    struct grid *grid;
    int64_t limit;
    int32_t first, end;  /* the machines that have nodes */
    int32_t *machine_of; /* by node; NULL if there is only the server's */
    int64_t *running;    /* by machine */
};

struct scripts *scripts_create(struct grid *grid, const struct run_rules *rules)
{
    const struct topology *topology = grid->topology;
    g_auto(GStrv) joined = g_strsplit(rules->joined_nodes ? rules->joined_nodes : "", " ", -1);
    struct scripts *scripts = g_new(struct scripts, 1);

    *scripts = (struct scripts){ grid, rules->scripts, .end = 1 };
    for (char **name = joined; *name; name++) {
        const int32_t node = topology_find_node(topology, *name);

        if (node == NONE)
            continue;
        if (!scripts->machine_of)
            scripts->machine_of = g_new0(int32_t, (gsize)topology->node_count);
        scripts->machine_of[node] = scripts->end++;
    }
    scripts->first = scripts->machine_of && scripts->end > topology->node_count;
    scripts->running = g_new0(int64_t, (gsize)scripts->end);
    for (int32_t node = 0; node < topology->node_count; node++)
        fitter_mark_full(grid->fitter, node, false);
    return scripts;
}

void scripts_destroy(struct scripts *scripts)
{
    g_free(scripts->machine_of);
    g_free(scripts->running);
    g_free(scripts);
}

static bool lacks_room(const struct scripts *scripts, int32_t machine, int64_t count)
{
    const int64_t running = scripts->running[machine];

    return scripts->limit > 0 && running > 0 && running + count > scripts->limit;
}

void scripts_count(struct scripts *scripts, const struct job *job, int64_t count)
{
    struct grid *grid = scripts->grid;
    const int32_t machine = scripts->machine_of && job->slots.count > 0
                                ? scripts->machine_of[job->slots.items[0].node]
                                : 0;
    const bool was_full = lacks_room(scripts, machine, 1);

    scripts->running[machine] += count;
    if (!scripts->machine_of || lacks_room(scripts, machine, 1) == was_full)
        return;
    for (int32_t node = 0; node < grid->topology->node_count; node++)
        if (scripts->machine_of[node] == machine)
            fitter_mark_full(grid->fitter, node, !was_full);
    if (was_full)
        run_queues_break_promises(grid);
}

bool scripts_lack_room(const struct scripts *scripts, const struct job *job, int64_t count)
{
    const bool placed = job->booking == NODES_FIRM || job->state == JOB_RUNNING;
    int32_t full = 0;

    if (scripts->machine_of && placed && job->nodes.shares.count > 0)
        return lacks_room(scripts, scripts->machine_of[job->nodes.shares.items[0].node], count);
    for (int32_t machine = scripts->first; machine < scripts->end; machine++) {
        if (lacks_room(scripts, machine, count))
            full++;
        else if (!placed)
            return false;
    }
    /* One that has booked only a count of cores may get any machine's. */
    return full > 0;
}
