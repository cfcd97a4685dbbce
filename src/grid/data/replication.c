#include "grid/data/replication.h"

#include "grid/booking/catalogue.h"
#include "grid/data/idle_way.h"
#include "grid/data/transfers.h"
#include "grid/state/conditions.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"
#include "grid/state/policy_views.h"
#include "grid/state/sites.h"
#include "policy/policies.h"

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
    struct demand_view view = { .grid = grid,
                                .file = file,
                                .site = reader,
                                .central = service_is_grid_wide(
                                    grid->options.model->dissemination->replication) };

    for (int32_t i = 0; i < file->demand.count; i++) {
        const struct demand *demand = &file->demand.items[i];

        if (source != NONE && demand->source != source)
            continue;
        view.all_reads += demand->reads;
        if (demand->reader == reader && demand->source != reader)
            view.reads += demand->reads;
    }
    return view;
}

int64_t demand_view_transfer_time(const struct demand_view *demand)
{
    const int32_t *tree = network_idle_tree(demand->grid->network, demand->site);
    const struct idle_way way = idle_way_quickest(demand->grid, tree, demand->file);

    return way.replica ? idle_way_time(&way, demand->file->size) : NEVER;
}

/* pull keeps every file, and is spared the counting. */
static bool counts_reads(const struct replication_policy *policy)
{
    return policy->pushes || (policy->keeps && policy != &replication_pull);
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

    if (!counts_reads(grid->options.replication))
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

    if (file_exists(file) && movement.target != NONE &&
        routing_choose(grid, &request, &movement, NULL)) {
        trace_message(grid, NONE,
                      source == NONE ? CENTRAL(GRID_REPLICATION) : AT(SITE_REPLICATION, source),
                      CENTRAL(GRID_DATA_MANAGER), "REPLICATE");
        trace_message(grid, NONE, CENTRAL(GRID_DATA_MANAGER), CENTRAL(GRID_DATA_SCHEDULER),
                      "SCHEDULE_DATA");
        if (source == NONE)
            trace_locate_file(grid, file, CENTRAL(GRID_DATA_SCHEDULER));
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

static int64_t cores_wanted(const struct grid *grid, int32_t site)
{
    const struct site_agent *agent = &grid->agents[site];

    return agent->busy_cores + agent->booked_cores + agent->queued_cores;
}

static bool has_cores_to_spare(const struct grid *grid, int32_t site)
{
    return cores_wanted(grid, site) < grid->topology->sites[site].cores &&
           condition_of(grid, ELEMENT_SITE, site) == CONDITION_UP;
}

/* Whether jobs hold the site's copy while it is short of cores, and no site with a copy has any. */
static bool is_queued_for(const struct grid *grid, const struct file *file, int32_t site)
{
    const struct replica *here = file_replica_at(file, site);

    if (!here || here->pins == 0 || cores_wanted(grid, site) <= grid->topology->sites[site].cores)
        return false;
    for (int32_t i = 0; i < file->replicas.count; i++) {
        const struct replica *replica = file->replicas.items[i];

        if (!replica->stale && !replica->closed && has_cores_to_spare(grid, replica->site))
            return false;
    }
    return true;
}

/* The least loaded site that could take the file, or NONE. diverted has, by site, the reads that
 * this period's earlier pushes are to draw there, so that not every file goes to the same one. */
static int32_t lightest_site(const struct grid *grid, const struct file *file, int32_t crowded,
                             const int64_t *diverted)
{
    int32_t lightest = NONE;
    int64_t least = UNLIMITED;

    for (int32_t site = 0; site < grid->topology->site_count; site++) {
        if (!has_cores_to_spare(grid, site) || file_replica_at(file, site) ||
            space_find(grid, site, file->size) == NONE ||
            !network_joins(grid->network, crowded, site))
            continue;

        const int64_t load = scale_down(cores_wanted(grid, site) + diverted[site], FACTOR_ONE,
                                        grid->topology->sites[site].cores);

        if (load < least) {
            least = load;
            lightest = site;
        }
    }
    return lightest;
}

static int32_t source_for(const struct grid *grid, const struct demand *demand)
{
    return grid->options.replication->by_sites ? demand->source : NONE;
}

static void push_to_reader(struct grid *grid, struct file *file, const struct demand *demand)
{
    const int32_t source = source_for(grid, demand);
    const struct demand_view view = demand_for(grid, file, demand->reader, source);

    if (!file_replica_at(file, demand->reader) && grid->options.replication->pushes(&view))
        push(grid, file, source, demand->reader);
}

static void relieve(struct grid *grid, struct file *file, const struct demand *local,
                    int64_t *diverted)
{
    if (!is_queued_for(grid, file, local->source))
        return;

    const int32_t source = source_for(grid, local);
    const int32_t site = lightest_site(grid, file, local->source, diverted);
    struct demand_view view = demand_for(grid, file, site, source);

    view.reads = local->reads;
    if (site != NONE && grid->options.replication->pushes(&view)) {
        diverted[site] += local->reads;
        push(grid, file, source, site);
    }
}

void replication_push(struct grid *grid)
{
    struct replication *replication = grid->replication;
    g_autofree int64_t *diverted = g_new0(int64_t, (gsize)grid->topology->site_count);

    replication->timer = NEVER;
    qsort(replication->in_demand.items, (size_t)replication->in_demand.count, sizeof(void *),
          by_id);
    for (int32_t i = 0; i < replication->in_demand.count; i++) {
        struct file *file = replication->in_demand.items[i];
        const struct demand *demand = file->demand.items;
        const int32_t count = grid->options.replication->pushes ? file->demand.count : 0;

        for (int32_t j = 0; j < count; j++)
            if (demand[j].reader != demand[j].source)
                push_to_reader(grid, file, &demand[j]);
        for (int32_t j = 0; j < count; j++)
            if (demand[j].reader == demand[j].source)
                relieve(grid, file, &demand[j], diverted);
        LIST_FREE(file->demand);
        grid_touch(grid, ROW_FILE, file->id);
    }
    replication->in_demand.count = 0;
}
