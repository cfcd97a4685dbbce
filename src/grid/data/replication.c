#include "grid/data/replication.h"

#include "grid/booking/catalogue.h"
#include "grid/data/transfers.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"
#include "grid/state/policy_views.h"

#include <stdlib.h>

struct replication {
    int64_t timer;
    LIST_OF(struct file *) in_demand;
};

struct replication *replication_create(void)
{
    struct replication *replication = g_new0(struct replication, 1);

    replication->timer = NEVER;
    return replication;
}

void replication_destroy(struct replication *replication)
{
    LIST_FREE(replication->in_demand);
    g_free(replication);
}

int64_t replication_timer(const struct grid *grid)
{
    return grid->replication->timer;
}

void replication_set_timer(struct grid *grid, int64_t time)
{
    grid->replication->timer = time;
    if (time != NEVER)
        grid_post(grid, EVENT_PUSH, time, 0);
}

void replication_resume(struct grid *grid, struct file *file)
{
    if (file->demand.count > 0)
        LIST_APPEND(grid->replication->in_demand, file);
}

/* source is NONE for reads from anywhere. */
static struct demand_view demand_for(const struct grid *grid, const struct file *file,
                                     int32_t reader, int32_t source)
{
    struct demand_view view = { .threshold = grid->options.replication_threshold,
                                .size = file->size,
                                .central = service_is_grid_wide(
                                    grid->options.model->dissemination->replication) };

    for (int32_t i = 0; i < file->demand.count; i++) {
        const struct demand *demand = &file->demand.items[i];

        if (demand->reader == reader && (source == NONE || demand->source == source))
            view.reads += demand->reads;
    }
    return view;
}

bool replication_keeps(const struct grid *grid, const struct file *file, int32_t site)
{
    const struct demand_view view = demand_for(grid, file, site, NONE);

    return grid->options.replication->keeps && grid->options.replication->keeps(&view);
}

void replication_count_read(struct grid *grid, struct file *file, int32_t reader, int32_t source)
{
    const int64_t period = grid->options.replication_period;
    int32_t i = 0;

    if (!grid->options.replication->pushes)
        return;
    if (grid->replication->timer == NEVER)
        replication_set_timer(grid, later_by(grid->now - grid->now % period, period));
    if (file->demand.count == 0)
        LIST_APPEND(grid->replication->in_demand, file);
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
    const struct movement_request request = {
        .tables = grid->firm, .file = file, .from_site = source, .from = grid->now, .due = NEVER
    };
    struct movement movement = { .to_site = site,
                                 .target = space_find(grid, site, file->size),
                                 .node = NONE,
                                 .size = file->size };

    if (movement.target != NONE && routing_choose(grid, &request, &movement)) {
        trace_message(grid, NONE,
                      source == NONE ? CENTRAL(GRID_REPLICATION) : AT(SITE_REPLICATION, source),
                      CENTRAL(GRID_DATA_MANAGER), "REPLICATE");
        trace_message(grid, NONE, CENTRAL(GRID_DATA_MANAGER), CENTRAL(GRID_DATA_SCHEDULER),
                      "SCHEDULE_DATA");
        if (source == NONE)
            trace_message(grid, NONE, CENTRAL(GRID_DATA_SCHEDULER), CENTRAL(GRID_LOCATOR),
                          "LOCATE");
        trace_message(grid, NONE, CENTRAL(GRID_DATA_SCHEDULER), CENTRAL(GRID_RESERVATION),
                      "RESERVE");
        if (trace_answer(grid, NONE, CENTRAL(GRID_RESERVATION), CENTRAL(GRID_DATA_SCHEDULER),
                         transfer_reserve(grid, &request, &movement))) {
            trace_message(grid, NONE, CENTRAL(GRID_DATA_SCHEDULER), CENTRAL(FILE_TRANSFER),
                          "TRANSFER");
            transfer_submit(grid, TRANSFER_REPLICA, file, NULL, &movement);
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

void replication_push(struct grid *grid)
{
    const struct replication_policy *policy = grid->options.replication;
    struct replication *replication = grid->replication;

    replication->timer = NEVER;
    qsort(replication->in_demand.items, (size_t)replication->in_demand.count, sizeof(void *),
          by_id);
    for (int32_t i = 0; i < replication->in_demand.count; i++) {
        struct file *file = replication->in_demand.items[i];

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
    replication->in_demand.count = 0;
}
