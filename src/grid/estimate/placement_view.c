#include "grid/estimate/placement_view.h"

#include "grid/booking/catalogue.h"
#include "grid/estimate/arrival_bounds.h"
#include "grid/estimate/information.h"
#include "grid/estimate/plan_search.h"
#include "grid/state/model.h"

enum asked { ASKED_GIS = 1, ASKED_RLS = 2, ASKED_RS = 4 };

struct answers {
    int64_t glance_round, bound_round, offer_round; /* in which each was worked out */
    struct offer glance, bound, offer;              /* each dearer than the last, and no better */
};

struct placement_view {
    struct grid *grid;
    const struct job *job;
    struct job_view job_view;
    int64_t job_id, turn, round;
    uint32_t asked;
    struct answers *answers; /* by site */
    struct outlook *outlook;
    int64_t outlook_round;
    struct plan *trial;
    struct allocation found;
};

static const struct offer no_offer = { .finish = NEVER };

struct placement_view *placement_view_create(struct grid *grid)
{
    struct placement_view *view = g_new0(struct placement_view, 1);

    view->grid = grid;
    view->job_id = NONE;
    view->outlook = outlook_create(grid);
    view->answers = g_new0(struct answers, (gsize)grid->topology->site_count);
    return view;
}

void placement_view_destroy(struct placement_view *view)
{
    outlook_destroy(view->outlook);
    plan_free(view->trial);
    LIST_FREE(view->found.shares);
    g_free(view->answers);
    g_free(view);
}

struct placement_view *placement_view_of(struct grid *grid, const struct job *job)
{
    struct placement_view *view = grid->view;

    if (view->job_id != job->id || view->turn != grid->turn)
        view->round++;
    view->job = view->job_view.job = job;
    view->job_id = job->id;
    view->turn = grid->turn;
    return view;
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

    if (grid->policy_fault.code == ERR_NONE)
        error_set(&grid->policy_fault, ERR_INVALID,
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

    struct placement_view *view = placement_view_of(grid, job);

    view->asked = 0;

    int32_t site = grid->options.placement->choose(view, sites.items, sites.count);

    if (!is_among(sites, site)) {
        refuse_answer(grid, site, sites.count);
        site = placement_best_offer(view, sites.items, sites.count);
    }
    if (view->asked & ASKED_GIS)
        tell(grid, job->id, scheduler, CENTRAL(GIS), "QUERY");
    if ((view->asked & ASKED_RLS) && job->input_count > 0)
        tell(grid, job->id, scheduler, CENTRAL(RLS), "LOCATE");
    if (view->asked & ASKED_RS)
        tell(grid, job->id, scheduler, CENTRAL(RS), "QUERY");
    return site;
}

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
    return &view->grid->placement_state;
}

int64_t placement_load(struct placement_view *view, int32_t site)
{
    const struct site_agent *agent = &view->grid->agents[site];

    view->asked |= ASKED_GIS;
    return scale_down(agent->busy_cores + agent->booked_cores + agent->queued_cores, FACTOR_ONE,
                      view->grid->topology->sites[site].cores);
}

int64_t placement_average_load(struct placement_view *view, int32_t site)
{
    const struct grid *grid = view->grid;
    const struct site_agent *agent = &grid->agents[site];
    const work_t used =
        (work_t)agent->used * 1000 + (work_t)agent->busy_cores * (grid->now - agent->used_since);

    view->asked |= ASKED_GIS;
    return (int64_t)(used * FACTOR_ONE / grid->topology->sites[site].cores /
                     MAX(grid->now - grid->began, 1));
}

int64_t placement_free_space(struct placement_view *view, int32_t site)
{
    const struct grid *grid = view->grid;
    const struct index_list *storage = &grid->topology->sites[site].storage;
    int64_t space = 0;

    view->asked |= ASKED_GIS;
    for (int32_t i = 0; i < storage->count; i++)
        space = later_by(space, grid->topology->storage[storage->items[i]].capacity -
                                    grid->catalogue->spaces[storage->items[i]].used);
    return space;
}

int64_t placement_idle_transfer_time(struct placement_view *view, int32_t site)
{
    view->asked |= ASKED_GIS | ASKED_RLS;
    return gis_estimate_data(view->grid, view->job, site).transfer_time;
}

int64_t placement_local_bytes(struct placement_view *view, int32_t site)
{
    int64_t bytes = 0;

    view->asked |= ASKED_RLS;
    for (int32_t i = 0; i < view->job->input_count; i++) {
        const struct replica *here = file_replica_at(view->job->inputs[i].file, site);

        bytes = later_by(bytes, here && !here->arriving ? here->size : 0);
    }
    return bytes;
}

static int64_t booking_time(const struct placement_view *view)
{
    return later_by(view->grid->now,
                    job_has_deadline(view->job) ? view->grid->options.control_latency : 0);
}

/* Leaves the earliest start from that time in view->found. */
static bool find_nodes(struct placement_view *view, int32_t site, int64_t from, int64_t deadline)
{
    struct grid *grid = view->grid;
    const struct job *job = view->job;
    const struct fit_query query = {
        .tables = grid->firm,
        .need = job->need,
        .site = site,
        .walltime = job->walltime,
        .from = from,
        .until = NEVER,
        .deadline = deadline,
        .by_count = job->need->fluid && fitter_one_speed(grid->fitter, site),
    };

    return fitter_find(grid->fitter, &query, &view->found);
}

bool placement_cores_in_time(struct placement_view *view, int32_t site)
{
    const struct job *job = view->job;

    view->asked |= ASKED_RS;
    if (!find_nodes(view, site, booking_time(view), job->deadline))
        return false;
    return job_has_deadline(job) ||
           (view->found.start == view->grid->now && gis_queue_delay(view->grid, job, site) == 0);
}

int64_t placement_data_ready(struct placement_view *view, int32_t site)
{
    struct grid *grid = view->grid;
    struct job eager = *view->job;

    view->asked |= ASKED_RLS | ASKED_RS;
    eager.deadline = NEVER;
    return dms_plan(grid, grid->firm, &eager,
                    plan_begin(&view->trial, &eager, site, booking_time(view)))
        .not_before;
}

/* Leaves the earliest plan that all bookings allow in view->trial. */
static bool find_plan(struct placement_view *view, int32_t site)
{
    struct grid *grid = view->grid;
    int32_t resource;

    return plan_search(grid, view->job, grid->firm, grid->firm,
                       plan_begin(&view->trial, view->job, site, booking_time(view)), &resource);
}

bool placement_all_in_time(struct placement_view *view, int32_t site)
{
    view->asked |= ASKED_RLS | ASKED_RS;
    return job_has_deadline(view->job) ? find_plan(view, site)
                                       : placement_cores_in_time(view, site);
}

/* The offer of a start that bookings allow, once the jobs that wait there are counted. */
static struct offer offer_of(const struct placement_view *view, const struct allocation *nodes)
{
    const struct grid *grid = view->grid;
    const struct model *model = grid->options.model;
    const struct profile *pool = &grid->firm->profiles[tables_pool(grid->firm, nodes->site)];
    const int64_t delay = gis_queue_delay(grid, view->job, nodes->site);
    struct offer offer = { .finish = nodes->end, .in_time = nodes->end <= view->job->deadline };

    if (delay > 0) {
        const int64_t first_free = profile_earliest(pool, grid->now, 1, view->job->need->cores);

        offer.finish =
            MAX(offer.finish, later_by(later_by(first_free, delay), nodes->end - nodes->start));
    }
    if (!model->sees_bookings && !model->distributed)
        offer.idle_cores = (int32_t)MAX(profile_min(pool, nodes->start, nodes->start) -
                                            grid->agents[nodes->site].queued_cores,
                                        0);
    return offer;
}

static struct offer offer_from(struct placement_view *view, int32_t site, int64_t ready)
{
    const int64_t deadline = view->job->deadline;

    /* With nodes of several speeds, the earliest start need not be the one that ends in time. */
    if (!fitter_one_speed(view->grid->fitter, site) && deadline != NEVER &&
        find_nodes(view, site, ready, deadline))
        return offer_of(view, &view->found);
    return find_nodes(view, site, ready, NEVER) ? offer_of(view, &view->found) : no_offer;
}

static struct outlook *outlook_of(struct placement_view *view)
{
    if (view->outlook_round != view->round)
        outlook_begin(view->outlook, view->job, booking_time(view));
    view->outlook_round = view->round;
    return view->outlook;
}

static int64_t soonest_end(struct placement_view *view, int32_t site, bool bookings)
{
    const int64_t ready = (bookings ? outlook_booked : outlook_idle)(outlook_of(view), site);

    return later_by(ready,
                    at_speed(view->job->walltime, fitter_top_speed(view->grid->fitter, site)));
}

bool placement_has_hope(struct placement_view *view, int32_t site, bool bookings)
{
    const int64_t deadline = view->job->deadline;

    return soonest_end(view, site, bookings) <= deadline &&
           (!bookings || find_nodes(view, site, outlook_booked(view->outlook, site), deadline));
}

static struct offer glance_at(struct placement_view *view, int32_t site)
{
    const struct model *model = view->grid->options.model;
    struct answers *answers = &view->answers[site];
    struct offer *glance = &answers->glance;

    if (answers->glance_round == view->round)
        return *glance;
    answers->glance_round = view->round;
    glance->finish = soonest_end(view, site, model->sees_bookings);
    glance->in_time = glance->finish <= view->job->deadline;
    glance->idle_cores =
        model->sees_bookings || model->distributed ? 0 : view->grid->topology->sites[site].cores;
    if (!glance->in_time && model->sees_bookings)
        glance->finish = soonest_end(view, site, false);
    return *glance;
}

/* What an idle network would allow. For all but a scheduler that sees its bookings, that is the
 * offer. */
static struct offer work_out_bound(struct placement_view *view, int32_t site)
{
    const bool sees_bookings = view->grid->options.model->sees_bookings;
    const struct data_estimate data = gis_estimate_data(view->grid, view->job, site);
    const bool binding = !sees_bookings || (data.exact && job_has_deadline(view->job));
    struct offer offer = offer_from(view, site,
                                    binding ? later_by(booking_time(view), data.transfer_time)
                                            : outlook_idle(outlook_of(view), site));

    offer.in_time = offer.in_time && data.read_time <= view->found.end - view->found.start &&
                    glance_at(view, site).in_time;
    return offer;
}

static struct offer bound_on(struct placement_view *view, int32_t site)
{
    struct answers *answers = &view->answers[site];

    if (answers->bound_round != view->round) {
        answers->bound = work_out_bound(view, site);
        answers->bound_round = view->round;
    }
    return answers->bound;
}

/* Among sites that are all too late, the best is the one that bookings alone keep from the job. */
static struct offer work_out_offer(struct placement_view *view, int32_t site, struct offer bound)
{
    if (!job_has_deadline(view->job))
        return offer_from(view, site, placement_data_ready(view, site));
    bound.in_time = false;
    return find_plan(view, site) ? offer_of(view, &view->trial->nodes) : bound;
}

struct offer placement_offer(struct placement_view *view, int32_t site)
{
    const struct offer bound = bound_on(view, site);
    struct answers *answers = &view->answers[site];

    view->asked |= ASKED_GIS | ASKED_RLS | ASKED_RS;
    if (!view->grid->options.model->sees_bookings || view->job->input_count == 0 || !bound.in_time)
        return bound;
    if (answers->offer_round != view->round) {
        answers->offer = work_out_offer(view, site, bound);
        answers->offer_round = view->round;
    }
    return answers->offer;
}

int64_t placement_finish(struct placement_view *view, int32_t site)
{
    return placement_offer(view, site).finish;
}

static bool beats(struct offer a, struct offer b, bool wins_tie)
{
    if (a.in_time != b.in_time)
        return a.in_time;
    if (a.finish != b.finish)
        return a.finish < b.finish;
    return a.idle_cores != b.idle_cores ? a.idle_cores > b.idle_cores : wins_tie;
}

int32_t placement_best_offer(struct placement_view *view, const int32_t *sites, int32_t count)
{
    struct offer leader = glance_at(view, sites[0]);
    int32_t best = 0;

    /* Begin with the best at a glance, so that most other offers need never be worked out. */
    for (int32_t i = 1; i < count; i++) {
        const struct offer glance = glance_at(view, sites[i]);

        if (beats(glance, leader, false)) {
            leader = glance;
            best = i;
        }
    }
    leader = placement_offer(view, sites[best]);
    for (int32_t i = 0; i < count; i++) {
        if (i != best && beats(view->answers[sites[i]].glance, leader, i < best) &&
            /* A later start may get faster nodes, and so end before its bound. */
            (!fitter_one_speed(view->grid->fitter, sites[i]) ||
             beats(bound_on(view, sites[i]), leader, i < best)) &&
            beats(placement_offer(view, sites[i]), leader, i < best)) {
            leader = placement_offer(view, sites[i]);
            best = i;
        }
    }
    return sites[best];
}

static void assess_able_site(struct placement_view *view, int32_t site,
                             struct site_verdict *verdict)
{
    const struct data_estimate data = gis_estimate_data(view->grid, view->job, site);
    const struct offer offer = placement_offer(view, site);

    verdict->able = true;
    verdict->finish = offer.finish;
    verdict->idle_cores = offer.idle_cores;
    verdict->queued_work = gis_queue_delay(view->grid, view->job, site);
    verdict->data_ready = view->grid->options.model->sees_bookings
                              ? placement_data_ready(view, site)
                              : later_by(booking_time(view), data.transfer_time);
    verdict->cores_free =
        find_nodes(view, site, view->grid->now, NEVER) ? view->found.start : NEVER;
    verdict->speed = view->found.speed;
    verdict->remote_bytes = data.remote_bytes;
    verdict->slowest_file = data.slowest_file ? data.slowest_file->name : NULL;
    verdict->slowest_source = data.slowest_source;
    verdict->slowest_link = data.slowest_link;
}

void placement_assess(struct grid *grid, const struct job *job, struct site_verdict *verdicts)
{
    struct placement_view *view = placement_view_of(grid, job);
    const struct index_list able = gis_able_sites(grid, job);

    for (int32_t site = 0, next = 0; site < grid->topology->site_count; site++) {
        struct site_verdict *verdict = &verdicts[site];

        *verdict = (struct site_verdict){ .slowest_source = NONE, .slowest_link = NONE };
        if (next < able.count && able.items[next] == site) {
            assess_able_site(view, site, verdict);
            next++;
        } else {
            g_strlcpy(verdict->why_not, gis_why_not(grid, job, site), sizeof verdict->why_not);
        }
    }
}
