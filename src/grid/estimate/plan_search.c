#include "grid/estimate/plan_search.h"

#include "grid/booking/ruled_bookings.h"
#include "grid/booking/trial.h"
#include "grid/data/input_plan.h"
#include "grid/policy/accounts.h"
#include "grid/state/file.h"
#include "grid/state/model.h"

/* A paced transfer that fills a link leaves a few bytes a second over, from rounding. */
#define DREGS_DIVISOR 1000

/* Under drop, the share of its walltime that a job waits for storage or a port. */
#define PATIENCE_DIVISOR 10

#define USUAL_LOADS 16

struct search {
    struct grid *grid;
    const struct job *job;
    const struct tables *node_tables, *data_tables;
    struct obstacle (*plan_inputs)(struct grid *, const struct tables *, const struct job *,
                                   struct booking_plan *);
    int64_t until;      /* the last start of interest */
    int32_t in_the_way; /* after a failure */
    int32_t bandwidth;  /* the last link, storage or port that put the start off, or NONE */
};

static struct search search_in(struct grid *grid, const struct job *job,
                               const struct tables *node_tables, const struct tables *data_tables)
{
    return (struct search){ grid,  job,  node_tables, data_tables, input_plan_for_start,
                            NEVER, NONE, NONE };
}

/* The first time from then on at which more than dregs are free. */
static int64_t usable_from(const struct grid *grid, int32_t resource, int64_t time)
{
    const int64_t rate = profile_min(&grid->idle->profiles[resource], time, time);

    return profile_earliest(&grid->firm->profiles[resource], time, 1, rate / DREGS_DIVISOR + 1);
}

static bool moves_over(const struct grid *grid, const struct booking_plan *plan, int32_t resource)
{
    for (int32_t i = 0; i < plan->fetch_count; i++) {
        const struct movement *movement = &plan->fetches[i].movement;

        for (int32_t j = 0; j < movement->flow_count; j++)
            for (int32_t k = 0; k < flow_resource_count(&movement->flows[j]); k++)
                if (flow_resource(grid->firm, movement, &movement->flows[j], k) == resource)
                    return true;
    }
    return false;
}

/* A job that may try again does not crawl for months over a link that is free in seconds. */
static bool is_better_awaited(const struct search *search, const struct booking_plan *plan,
                              struct obstacle obstacle)
{
    const struct grid *grid = search->grid;

    if (grid->options.drop || grid->options.eager || obstacle.resource == NONE ||
        search->data_tables != grid->firm)
        return false;

    const int64_t usable = usable_from(grid, obstacle.resource, plan->from);

    return usable > plan->from && usable < obstacle.not_before &&
           moves_over(grid, plan, obstacle.resource);
}

static int64_t last_start(const struct search *search, int32_t site)
{
    const struct job *job = search->job;
    const int64_t run = at_speed(job->walltime, fitter_top_speed(search->grid->fitter, site));

    return MIN(job->deadline - run, search->until);
}

static bool find_start(struct search *search, struct booking_plan *plan, int64_t from)
{
    struct grid *grid = search->grid;
    const struct job *job = search->job;
    struct fit_query query = { .tables = search->node_tables,
                               .need = job->need,
                               .site = plan->nodes.site,
                               .walltime = job->walltime,
                               .from = from,
                               .until = search->until,
                               .deadline = job->deadline,
                               .terms = job_terms(grid, job) };

    search->bandwidth = NONE;
    /* Nodes and data each push the start on, until they agree. */
    while (query.tables == grid->firm && job_has_deadline(job)
               ? ruled_find(grid, job, query, &plan->nodes)
               : fitter_find(grid->fitter, &query, &plan->nodes)) {
        const struct obstacle obstacle = search->plan_inputs(grid, search->data_tables, job, plan);

        if (obstacle.not_before <= plan->nodes.start)
            return true;
        if (obstacle.resource != NONE)
            search->bandwidth = obstacle.resource;
        if (obstacle.not_before > last_start(search, query.site) ||
            is_better_awaited(search, plan, obstacle)) {
            search->in_the_way = obstacle.resource;
            return false;
        }
        query.from = obstacle.not_before;
    }
    search->in_the_way = query.site;
    return false;
}

bool plan_search(struct grid *grid, const struct job *job, const struct tables *node_tables,
                 const struct tables *data_tables, struct booking_plan *plan, int32_t *resource)
{
    struct search search = search_in(grid, job, node_tables, data_tables);
    const bool found = find_start(&search, plan, plan->from);

    *resource = search.in_the_way;
    return found;
}

static struct booking_plan *begin_for(struct grid *grid, struct job *job, int32_t site)
{
    return job_begin_plan(grid, job, site, later_by(grid->now, grid->options.control_latency));
}

/* ---- Proposals ---- */

/* A second call for one resource adds nothing. */
static void take_present_load(const struct grid *grid, int32_t resource, struct trial_booking *load)
{
    if (grid->firm->profiles[resource].steps.count < 2)
        return;

    const int64_t rate = profile_min(&grid->idle->profiles[resource], grid->now, grid->now) -
                         profile_min(&grid->firm->profiles[resource], grid->now, grid->now);

    tables_claim(grid->idle, &load->claims, (struct claim){ resource, grid->now, NEVER, rate });
    trial_take(load);
}

/* Of every link and storage that the job's inputs could pass on their way to the site. */
static void take_load_on_ways(struct grid *grid, const struct job *job, int32_t site,
                              struct trial_booking *load)
{
    const struct topology *topology = grid->topology;
    const struct tables *firm = grid->firm;

    if (!network_is_forest(grid->network)) {
        for (int32_t i = firm->first_storage; i < firm->first_node; i++)
            take_present_load(grid, i, load);
        return;
    }

    const int32_t *tree = network_idle_tree(grid->network, site);

    for (int32_t i = 0; i < topology->sites[site].storage.count; i++)
        take_present_load(grid, tables_storage(firm, topology->sites[site].storage.items[i]), load);
    for (int32_t i = 0; i < job->input_count; i++) {
        const struct file *file = job->inputs[i].file;

        for (int32_t j = 0; j < file->replicas.count; j++) {
            const struct replica *replica = file->replicas.items[j];

            take_present_load(grid, tables_storage(firm, replica->storage), load);
            for (int32_t hop = tree[topology->sites[replica->site].vertex]; hop >= 0;
                 hop = tree[topology_hop_end(topology, hop)])
                take_present_load(grid, tables_hop(firm, hop), load);
        }
    }
}

/* Puts the plan's start off as far as its transfers need if the present load lasts. */
static bool allow_for_present_load(struct grid *grid, const struct job *job,
                                   struct booking_plan *plan)
{
    const struct index_list *nodes = &grid->topology->sites[plan->nodes.site].nodes;
    struct search search = search_in(grid, job, grid->firm, grid->idle);
    struct trial_booking load = { 0 };

    LIST_RESERVE(load.claims, USUAL_LOADS);
    trial_begin(&load, grid, grid->idle);
    take_load_on_ways(grid, job, plan->nodes.site, &load);
    for (int32_t i = 0; i < nodes->count; i++)
        take_present_load(grid, tables_node(grid->firm, nodes->items[i], NODE_PORT), &load);
    search.plan_inputs = input_plan_transfers_for_start;

    const bool found = find_start(&search, plan, plan->nodes.start);

    trial_end(&load);
    LIST_FREE(load.claims);
    search.data_tables = grid->firm;
    return found && !is_better_awaited(&search, plan,
                                       (struct obstacle){ plan->nodes.start, search.bandwidth });
}

static void trace_queries(const struct grid *grid, const struct job *job, int32_t site)
{
    const struct party scheduler = { grid->options.model->queue_scheduler, site };

    if (!service_is_grid_wide(scheduler.service))
        trace_message(grid, job->id, scheduler, AT(SITE_INFORMATION, site), "QUERY");
    if (job->input_count > 0)
        trace_message(grid, job->id, scheduler, CENTRAL(GRID_INFORMATION), "BANDWIDTH_QUERY");
}

bool plan_proposal(struct grid *grid, struct job *job, int32_t site)
{
    struct booking_plan *plan = begin_for(grid, job, site);
    int32_t resource;

    trace_queries(grid, job, site);
    if (!plan_search(grid, job, grid->firm, grid->idle, plan, &resource))
        return false;
    /* What the bookings allow from now on, the present load allows too. */
    if (input_plan_for_start(grid, grid->firm, job, plan).not_before <= plan->nodes.start)
        return true;
    /* With no time at the present load, all that is left is to ask as if the network were idle. */
    if (!allow_for_present_load(grid, job, plan))
        plan_search(grid, job, grid->firm, grid->idle, begin_for(grid, job, site), &resource);
    input_plan_for_start(grid, grid->firm, job, plan);
    return true;
}

/* ---- Later starts ---- */

bool plan_earliest(struct grid *grid, struct job *job, int32_t site, struct blocker *blocker)
{
    struct booking_plan *plan = begin_for(grid, job, site);
    int32_t resource;
    int32_t unused;

    if (plan_search(grid, job, grid->firm, grid->firm, plan, &resource))
        return true;
    if (!blocker || resource == NONE || blocker->resource != NONE ||
        !plan_search(grid, job, grid->idle, grid->idle, plan, &unused))
        return false;
    /* Even on an idle grid it would be too late after that. */
    *blocker = (struct blocker){ resource, grid->now + (job->deadline - plan->nodes.end) };
    return false;
}

/* When the resource next has more free than just before, or NEVER. */
static int64_t next_release(const struct grid *grid, int32_t resource, int64_t time)
{
    const struct profile *profile = &grid->firm->profiles[resource];
    int64_t until;

    for (int64_t before = profile_at(profile, time, &until); until != NEVER;) {
        time = until;

        const int64_t left = profile_at(profile, time, &until);

        if (left > before)
            return usable_from(grid, resource, time);
        before = left;
    }
    return NEVER;
}

/* Puts off the beginning of the transfers until they have the bandwidth that they need. */
static bool find_deferred(struct search *search, struct booking_plan *plan)
{
    const int64_t booked_at = plan->from;

    while (!find_start(search, plan, plan->from)) {
        /* An eager transfer waits for its bandwidth by itself. */
        if (search->bandwidth == NONE || search->grid->options.eager)
            return false;
        plan->from = next_release(search->grid, search->bandwidth, plan->from);
        if (plan->from > last_start(search, plan->nodes.site))
            return false;
    }
    plan->from = booked_at;
    return true;
}

bool plan_without_waiting(struct grid *grid, struct job *job, int32_t site)
{
    struct search search = search_in(grid, job, grid->firm, grid->firm);

    return find_deferred(&search, begin_for(grid, job, site));
}

bool plan_past_busy_storage(struct grid *grid, struct job *job, int32_t site)
{
    struct booking_plan *plan = begin_for(grid, job, site);
    struct search search = search_in(grid, job, grid->firm, grid->firm);
    int32_t unused;

    if (job->input_count == 0 || !plan_search(grid, job, grid->firm, grid->idle, plan, &unused))
        return false;

    const struct obstacle obstacle = input_plan_for_start(grid, grid->firm, job, plan);

    if (obstacle.not_before <= plan->nodes.start || obstacle.resource == NONE ||
        (obstacle.resource >= grid->firm->first_link && obstacle.resource < grid->firm->first_node))
        return false;
    search.until = later_by(plan->nodes.start, job->walltime / PATIENCE_DIVISOR);
    return find_deferred(&search, plan);
}
