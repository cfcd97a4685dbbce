#include "grid/data/local_reads.h"

#include "grid/state/file.h"

static int64_t port_rate(const struct grid *grid, const struct booking_plan *plan)
{
    return grid->topology->nodes[plan->nodes.shares.items[0].node].rate;
}

/* storage is NONE for the reads from all of them. */
static void fit_rates(struct booking_plan *plan, int32_t storage, int64_t capacity)
{
    int64_t wanted = 0;

    for (int32_t i = 0; i < plan->fetch_count; i++)
        if (storage == NONE || plan->fetches[i].read_from == storage)
            wanted = later_by(wanted, plan->fetches[i].read_rate);
    for (int32_t i = 0; i < plan->fetch_count && wanted > capacity; i++)
        if (storage == NONE || plan->fetches[i].read_from == storage)
            plan->fetches[i].read_rate = scale_down(plan->fetches[i].read_rate, capacity, wanted);
}

void local_reads_set_rates(const struct grid *grid, const struct job *job,
                           struct booking_plan *plan)
{
    const struct index_list *storage = &grid->topology->sites[plan->nodes.site].storage;
    const int64_t length = plan->nodes.end - plan->nodes.start;

    for (int32_t i = 0; i < plan->fetch_count && length > 0; i++)
        if (plan->fetches[i].read_from != NONE)
            plan->fetches[i].read_rate =
                MIN(scale_up(job->inputs[i].file->size, SECOND, length), RATE_CEILING);
    for (int32_t i = 0; i < storage->count; i++)
        fit_rates(plan, storage->items[i], grid->topology->storage[storage->items[i]].rate);
    fit_rates(plan, NONE, port_rate(grid, plan));
}

int64_t local_reads_rest(const struct grid *grid, const struct job *job,
                         const struct booking_plan *plan, int32_t input)
{
    const struct fetch *fetch = &plan->fetches[input];

    if (fetch->read_from == NONE || (grid->topology->storage[fetch->read_from].rate == UNLIMITED &&
                                     port_rate(grid, plan) == UNLIMITED))
        return 0;

    const int64_t read = scale_down(fetch->read_rate, plan->nodes.end - plan->nodes.start, SECOND);

    return MAX(job->inputs[input].file->size - read, 0);
}
