#include "grid/data/replication.h"

#include "grid/data/transfers.h"
#include "grid/state/model.h"

#include <stdlib.h>

/* source is NONE for reads from anywhere. */
static struct demand_view demand_for(const struct grid *grid, const struct file *file,
                                     int32_t reader, int32_t source)
{
    struct demand_view view = { .threshold = grid->options.replication_threshold,
                                .size = file->size,
                                .central = grid->options.model->central };

    for (int32_t i = 0; i < file->demand.count; i++) {
        const struct demand *demand = &file->demand.items[i];

        if (demand->reader == reader && (source == NONE || demand->source == source))
            view.reads += demand->reads;
    }
    return view;
}

bool drs_keeps(const struct grid *grid, const struct file *file, int32_t site)
{
    const struct demand_view view = demand_for(grid, file, site, NONE);

    return grid->options.replication->keeps && grid->options.replication->keeps(&view);
}

void drs_count_read(struct grid *grid, struct file *file, int32_t reader, int32_t source)
{
    const int64_t period = grid->options.replication_period;
    int32_t i = 0;

    if (!grid->options.replication->pushes)
        return;
    if (grid->push_timer == NEVER) {
        grid->push_timer = later_by(grid->now - grid->now % period, period);
        grid_post(grid, EVENT_PUSH, grid->push_timer, 0);
    }
    if (file->demand.count == 0)
        LIST_APPEND(grid->catalogue->in_demand, file);
    while (i < file->demand.count &&
           (file->demand.items[i].reader != reader || file->demand.items[i].source != source))
        i++;
    if (i == file->demand.count)
        LIST_APPEND(file->demand, ((struct demand){ reader, source, 0 }));
    file->demand.items[i].reads++;
    grid_touch(grid, ROW_FILE, file->id);
}

static void push(struct grid *grid, struct file *file, int32_t source, int32_t site)
{
    const struct movement_request request = { grid->firm, file, source, grid->now, NEVER };
    struct movement movement = { .to_site = site,
                                 .target = space_find(grid, site, file->size),
                                 .node = NONE,
                                 .size = file->size };

    if (movement.target != NONE && movement_route(grid, &request, &movement)) {
        tell(grid, NONE, source == NONE ? CENTRAL(DRS) : AT(LDRS, source), CENTRAL(DM),
             "REPLICATE");
        tell(grid, NONE, CENTRAL(DM), CENTRAL(DMS), "SCHEDULE_DATA");
        if (source == NONE)
            tell(grid, NONE, CENTRAL(DMS), CENTRAL(RLS), "LOCATE");
        tell(grid, NONE, CENTRAL(DMS), CENTRAL(RS), "RESERVE");
        grid->claims.count = 0;
        movement_time(&request, &movement, &grid->claims);
        if (answer(grid, NONE, CENTRAL(RS), CENTRAL(DMS), movement.arrival != NEVER)) {
            tell(grid, NONE, CENTRAL(DMS), CENTRAL(FTS), "TRANSFER");
            fts_start(grid, TRANSFER_REPLICA, file, NULL, &movement);
        } else {
            tables_release(grid->firm, &grid->claims);
        }
    }
    movement_clear(&movement);
}

static int by_id(const void *left, const void *right)
{
    const struct file *a = *(struct file *const *)left;
    const struct file *b = *(struct file *const *)right;

    return (a->id > b->id) - (a->id < b->id);
}

void drs_push(struct grid *grid)
{
    const struct replication_policy *policy = grid->options.replication;
    struct catalogue *catalogue = grid->catalogue;

    grid->push_timer = NEVER;
    qsort(catalogue->in_demand.items, (size_t)catalogue->in_demand.count, sizeof(void *), by_id);
    for (int32_t i = 0; i < catalogue->in_demand.count; i++) {
        struct file *file = catalogue->in_demand.items[i];

        for (int32_t j = 0; j < file->demand.count; j++) {
            const int32_t reader = file->demand.items[j].reader;
            const int32_t source = policy->by_sites ? file->demand.items[j].source : NONE;
            const struct demand_view view = demand_for(grid, file, reader, source);

            if (policy->pushes(&view) && !file_replica_at(file, reader))
                push(grid, file, source, reader);
        }
        LIST_FREE(file->demand);
        grid_touch(grid, ROW_FILE, file->id);
    }
    catalogue->in_demand.count = 0;
}
