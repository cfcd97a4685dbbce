#include "grid/estimate/placement_view.h"

#include "grid/booking/catalogue.h"
#include "grid/estimate/information.h"
#include "grid/estimate/offers.h"
#include "grid/state/policy_state.h"
#include "grid/state/policy_views.h"
#include "grid/state/sites.h"

enum asked { ASKED_INFORMATION = 1, ASKED_LOCATOR = 2, ASKED_RESERVATION = 4 };

struct placement_view {
    struct grid *grid;
    struct job_view job_view;
    struct offers *offers;
    uint32_t asked; /* the services that the policy has consulted in this decision */
    struct policy_state state;
};

struct placement_view *placement_view_create(struct grid *grid)
{
    struct placement_view *view = g_new0(struct placement_view, 1);

    view->grid = grid;
    policy_state_init(&view->state, grid, "placement");
    return view;
}

void placement_view_destroy(struct placement_view *view)
{
    policy_state_clear(&view->state);
    g_free(view);
}

static bool is_among(struct index_list sites, int32_t site)
{
    int32_t low = 0;

    for (int32_t high = sites.count - 1; low < high;) {
        const int32_t middle = low + (high - low) / 2;

        if (sites.items[middle] < site)
            low = middle + 1;
        else
            high = middle;
    }
    return sites.items[low] == site;
}

static void refuse_answer(struct grid *grid, int32_t site, int32_t offered)
{
    const bool exists = site >= 0 && site < grid->topology->site_count;

    if (grid->placement_view->state.fault->code == ERR_NONE)
        error_set(grid->placement_view->state.fault, ERR_INVALID,
                  "placement %s answered with site %d (%s), which is not among the %d that it was "
                  "offered; it must return an element of sites, not a position",
                  grid->options.placement->choice.name, site,
                  exists ? grid->topology->sites[site].name : "no such site", offered);
}

int32_t placement_choose(struct grid *grid, const struct job *job, struct party scheduler,
                         struct index_list sites)
{
    if (sites.count == 1)
        return sites.items[0];

    struct placement_view *view = grid->placement_view;

    view->job_view.job = job;
    view->offers = offers_for(grid, job);
    view->asked = 0;

    int32_t site = grid->options.placement->choose(view, sites.items, sites.count);

    if (!is_among(sites, site)) {
        refuse_answer(grid, site, sites.count);
        site = placement_best_offer(view, sites.items, sites.count);
    }
    if (view->asked & ASKED_INFORMATION)
        trace_load_query(grid, job->id, scheduler, sites);
    if (view->asked & ASKED_LOCATOR)
        trace_locate_inputs(grid, job, scheduler);
    if (view->asked & ASKED_RESERVATION)
        trace_message(grid, job->id, scheduler, CENTRAL(GRID_RESERVATION), "QUERY");
    return site;
}

bool placement_takes_best_offer(const struct grid *grid)
{
    return grid->options.placement->choose == placement_best_offer;
}

int placement_take_fault(struct grid *grid, struct error *err)
{
    return policy_state_take_fault(&grid->placement_view->state, err);
}

/* ---- What a policy may ask ---- */

const struct job_view *placement_job(const struct placement_view *view)
{
    return &view->job_view;
}

int64_t placement_now(const struct placement_view *view)
{
    return view->grid->now;
}

const char *placement_site_name(const struct placement_view *view, int32_t site)
{
    return view->grid->topology->sites[site].name;
}

int64_t placement_site_cores(const struct placement_view *view, int32_t site)
{
    return view->grid->topology->sites[site].cores;
}

struct policy_state *placement_state(struct placement_view *view)
{
    return &view->state;
}

int64_t placement_load(struct placement_view *view, int32_t site)
{
    const struct site_agent *agent = &view->grid->agents[site];

    view->asked |= ASKED_INFORMATION;
    return scale_down(agent->busy_cores + agent->booked_cores + agent->queued_cores, FACTOR_ONE,
                      view->grid->topology->sites[site].cores);
}

int64_t placement_average_load(struct placement_view *view, int32_t site)
{
    const struct grid *grid = view->grid;
    const struct site_agent *agent = &grid->agents[site];
    /* Without the work that waits, a site that lags would get every job until it had caught up. */
    const work_t used = (work_t)agent->used * 1000 +
                        (work_t)agent->busy_cores * (grid->now - agent->used_since) +
                        agent->booked_work + agent->queued_work;

    view->asked |= ASKED_INFORMATION;

    const work_t load =
        used * FACTOR_ONE / grid->topology->sites[site].cores / MAX(grid->now - grid->began, 1);

    return (int64_t)MIN(load, INT64_MAX);
}

int64_t placement_free_space(struct placement_view *view, int32_t site)
{
    const struct grid *grid = view->grid;
    const struct index_list *storage = &grid->topology->sites[site].storage;
    int64_t space = 0;

    view->asked |= ASKED_INFORMATION;
    for (int32_t i = 0; i < storage->count; i++)
        space = later_by(space, grid->topology->storage[storage->items[i]].capacity -
                                    grid->catalogue->spaces[storage->items[i]].used);
    return space == UNLIMITED ? space : (int64_t)MAX(space - grid->agents[site].kept_bytes, 0);
}

int64_t placement_idle_transfer_time(struct placement_view *view, int32_t site)
{
    view->asked |= ASKED_INFORMATION | ASKED_LOCATOR;
    return information_estimate_data(view->grid, view->job_view.job, site).transfer_time;
}

int64_t placement_local_bytes(struct placement_view *view, int32_t site)
{
    int64_t bytes = 0;

    view->asked |= ASKED_LOCATOR;
    for (int32_t i = 0; i < view->job_view.job->input_count; i++) {
        const struct replica *here = file_replica_at(view->job_view.job->inputs[i].file, site);

        bytes = later_by(bytes, here && !here->arriving ? here->size : 0);
    }
    return bytes;
}

bool placement_cores_in_time(struct placement_view *view, int32_t site)
{
    view->asked |= ASKED_RESERVATION;
    return offers_cores_in_time(view->offers, site);
}

bool placement_all_in_time(struct placement_view *view, int32_t site)
{
    view->asked |= ASKED_LOCATOR | ASKED_RESERVATION;
    return offers_all_in_time(view->offers, site);
}

int64_t placement_data_ready(struct placement_view *view, int32_t site)
{
    view->asked |= ASKED_LOCATOR | ASKED_RESERVATION;
    return offers_data_ready(view->offers, site);
}

int64_t placement_finish(struct placement_view *view, int32_t site)
{
    view->asked |= ASKED_INFORMATION | ASKED_LOCATOR | ASKED_RESERVATION;
    return offer_at(view->offers, site).finish;
}

int32_t placement_best_offer(struct placement_view *view, const int32_t *sites, int32_t count)
{
    view->asked |= ASKED_INFORMATION | ASKED_LOCATOR | ASKED_RESERVATION;
    return offers_best(view->offers, sites, count);
}
