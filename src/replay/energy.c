#include "replay/energy.h"

static double joules(int64_t power, int64_t time)
{
    return (double)power / (double)FACTOR_ONE * (double)time / (double)SECOND;
}

double energy_of_run(const struct topology *grid, const struct job_status *run, int64_t time)
{
    double sum = 0;

    for (int32_t i = 0; i < run->slot_count; i++) {
        const struct node *node = &grid->nodes[run->slots[i].node];

        sum +=
            joules(node->busy_power - node->idle_power, time) * run->slots[i].count / node->cores;
    }
    return sum;
}

struct node_meter {
    int64_t since;
    bool down, site_down;
};

static int by_time(const void *a, const void *b, void *unused)
{
    const int64_t x = ((const struct condition_change *)a)->time;
    const int64_t y = ((const struct condition_change *)b)->time;

    (void)unused;
    return (x > y) - (x < y);
}

/* What the node has drawn since its meter was last read. */
static double read_meter(struct node_meter *meter, const struct node *node, int64_t time)
{
    const int64_t span = MAX(time - meter->since, 0);

    meter->since += span;
    return meter->down || meter->site_down ? 0 : joules(node->idle_power, span);
}

double energy_idle(const struct topology *grid, int64_t start, int64_t end)
{
    g_autofree struct node_meter *meters = g_new(struct node_meter, (gsize)grid->node_count);
    g_autofree struct condition_change *changes =
        g_memdup2(grid->changes, (gsize)grid->change_count * sizeof *changes);
    double sum = 0;

    for (int32_t i = 0; i < grid->node_count; i++)
        meters[i] = (struct node_meter){ .since = start };
    g_qsort_with_data(changes, grid->change_count, sizeof *changes, by_time, NULL);
    for (int32_t i = 0; i < grid->change_count && changes[i].time < end; i++) {
        const struct condition_change *change = &changes[i];
        const bool down = change->condition == CONDITION_DOWN;

        if (change->element == ELEMENT_NODE) {
            sum += read_meter(&meters[change->index], &grid->nodes[change->index], change->time);
            meters[change->index].down = down;
        }
        if (change->element != ELEMENT_SITE)
            continue;
        for (int32_t j = 0; j < grid->sites[change->index].nodes.count; j++) {
            const int32_t node = grid->sites[change->index].nodes.items[j];

            sum += read_meter(&meters[node], &grid->nodes[node], change->time);
            meters[node].site_down = down;
        }
    }
    for (int32_t i = 0; i < grid->node_count; i++)
        sum += read_meter(&meters[i], &grid->nodes[i], end);
    return sum;
}

int32_t energy_metered_nodes(const struct topology *grid)
{
    int32_t count = 0;

    for (int32_t i = 0; i < grid->node_count; i++)
        count += grid->nodes[i].busy_power > 0;
    return count;
}
