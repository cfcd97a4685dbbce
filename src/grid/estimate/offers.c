#include "grid/estimate/offers.h"

#include "grid/data/input_plan.h"
#include "grid/estimate/arrival_bounds.h"
#include "grid/estimate/information.h"
#include "grid/estimate/plan_search.h"
#include "grid/policy/accounts.h"
#include "grid/state/file.h"
#include "grid/state/model.h"
#include "grid/state/sites.h"

/* An offer is worked out in three steps, each dearer than the last, and no better. */
struct answers {
    int64_t rough_round, bound_round, offer_round; /* in which each was worked out */
    struct offer rough, bound, offer;
};

struct offers {
    struct grid *grid;
    const struct offer_rule *rule;
    const struct job *job;
    int64_t job_id, turn, round;
    struct answers *answers; /* by site */
    struct arrival_bounds *bounds;
    int64_t bounds_round;
    struct booking_plan *trial;
    struct allocation found;
};

struct offer_rule {
    /* From the arrival bounds alone, as if the nodes were free. */
    struct offer (*rough)(struct offers *offers, int32_t site);
    /* The time from which the bound looks for nodes. */
    int64_t (*least_ready)(struct offers *offers, int32_t site, const struct data_estimate *data);
    /* The offer itself, for a job with inputs whose bound is in time. NULL if that is the bound. */
    struct offer (*refine)(struct offers *offers, int32_t site, struct offer bound);
    /* What a verdict says. */
    int64_t (*data_ready)(struct offers *offers, int32_t site, const struct data_estimate *data);
};

static const struct offer no_offer = { .finish = NEVER };

struct offers *offers_create(struct grid *grid)
{
    struct offers *offers = g_new0(struct offers, 1);

    offers->grid = grid;
    offers->rule = grid->options.model->offer_rule;
    offers->job_id = NONE;
    offers->bounds = arrival_bounds_create(grid);
    offers->answers = g_new0(struct answers, (gsize)grid->topology->site_count);
    return offers;
}

void offers_destroy(struct offers *offers)
{
    arrival_bounds_destroy(offers->bounds);
    booking_plan_free(offers->trial);
    LIST_FREE(offers->found.shares);
    g_free(offers->answers);
    g_free(offers);
}

struct offers *offers_for(struct grid *grid, const struct job *job)
{
    struct offers *offers = grid->offers;

    if (offers->job_id != job->id || offers->turn != grid->turn)
        offers->round++;
    offers->job = job;
    offers->job_id = job->id;
    offers->turn = grid->turn;
    return offers;
}

static int64_t booking_time(const struct offers *offers)
{
    return later_by(offers->grid->now,
                    job_has_deadline(offers->job) ? offers->grid->options.control_latency : 0);
}

/* Leaves the earliest start from that time in offers->found. */
static bool find_nodes(struct offers *offers, int32_t site, int64_t from, int64_t deadline)
{
    struct grid *grid = offers->grid;
    const struct job *job = offers->job;
    const struct fit_query query = {
        .tables = grid->firm,
        .need = job->need,
        .site = site,
        .walltime = job->walltime,
        .from = from,
        .until = NEVER,
        .deadline = deadline,
        .by_count = job->need->fluid && fitter_one_speed(grid->fitter, site),
        .terms = job_terms(grid, job),
    };

    return fitter_find(grid->fitter, &query, &offers->found);
}

bool offers_cores_in_time(struct offers *offers, int32_t site)
{
    const struct job *job = offers->job;

    if (!find_nodes(offers, site, booking_time(offers), job->deadline))
        return false;
    return job_has_deadline(job) || (offers->found.start == offers->grid->now &&
                                     information_queue_delay(offers->grid, job, site) == 0);
}

static struct booking_plan *begin_trial(struct offers *offers, int32_t site)
{
    return booking_plan_begin(&offers->trial, offers->job->input_count, site, booking_time(offers));
}

int64_t offers_data_ready(struct offers *offers, int32_t site)
{
    return input_plan_soonest(offers->grid, offers->job, begin_trial(offers, site));
}

/* Leaves the earliest plan that all bookings allow in offers->trial. */
static bool find_plan(struct offers *offers, int32_t site)
{
    struct grid *grid = offers->grid;
    int32_t resource;

    return plan_search(grid, offers->job, grid->firm, grid->firm, begin_trial(offers, site),
                       &resource);
}

bool offers_all_in_time(struct offers *offers, int32_t site)
{
    return job_has_deadline(offers->job) ? find_plan(offers, site)
                                         : offers_cores_in_time(offers, site);
}

/* The offer of a start that bookings allow, once the jobs that wait there are counted. */
static struct offer offer_of(const struct offers *offers, const struct allocation *nodes)
{
    const struct grid *grid = offers->grid;
    const struct profile *pool = &grid->firm->profiles[tables_pool(grid->firm, nodes->site)];
    const int64_t delay = information_queue_delay(grid, offers->job, nodes->site);
    struct offer offer = { .finish = nodes->end, .in_time = nodes->end <= offers->job->deadline };

    if (delay > 0) {
        const int64_t first_free = profile_earliest(pool, grid->now, 1, offers->job->need->cores);

        offer.finish =
            MAX(offer.finish, later_by(later_by(first_free, delay), nodes->end - nodes->start));
    }
    if (grid->options.model->prefers_idle_cores)
        offer.idle_cores = (int32_t)MAX(profile_min(pool, nodes->start, nodes->start) -
                                            grid->agents[nodes->site].queued_cores,
                                        0);
    return offer;
}

static struct offer offer_from(struct offers *offers, int32_t site, int64_t ready)
{
    const int64_t deadline = offers->job->deadline;

    /* With nodes of several speeds, the earliest start need not be the one that ends in time. */
    if (!fitter_one_speed(offers->grid->fitter, site) && deadline != NEVER &&
        find_nodes(offers, site, ready, deadline))
        return offer_of(offers, &offers->found);
    return find_nodes(offers, site, ready, NEVER) ? offer_of(offers, &offers->found) : no_offer;
}

static struct arrival_bounds *bounds_of(struct offers *offers)
{
    if (offers->bounds_round != offers->round)
        arrival_bounds_begin(offers->bounds, offers->job, booking_time(offers));
    offers->bounds_round = offers->round;
    return offers->bounds;
}

static int64_t soonest_end(struct offers *offers, int32_t site, bool bookings)
{
    struct arrival_bounds *bounds = bounds_of(offers);
    const int64_t ready =
        bookings ? arrival_bound_booked(bounds, site) : arrival_bound_idle(bounds, site);

    return later_by(ready,
                    at_speed(offers->job->walltime, fitter_top_speed(offers->grid->fitter, site)));
}

bool offers_have_hope(struct offers *offers, int32_t site, bool bookings)
{
    const int64_t deadline = offers->job->deadline;

    return soonest_end(offers, site, bookings) <= deadline &&
           (!bookings ||
            find_nodes(offers, site, arrival_bound_booked(offers->bounds, site), deadline));
}

/* ---- The two rules ---- */

static struct offer rough_by_idle_network(struct offers *offers, int32_t site)
{
    const int64_t finish = soonest_end(offers, site, false);

    return (struct offer){ .finish = finish, .in_time = finish <= offers->job->deadline };
}

static int64_t ready_by_idle_network(struct offers *offers, int32_t site,
                                     const struct data_estimate *data)
{
    (void)site;
    return later_by(booking_time(offers), data->transfer_time);
}

const struct offer_rule offers_by_idle_network = {
    .rough = rough_by_idle_network,
    .least_ready = ready_by_idle_network,
    .data_ready = ready_by_idle_network,
};

static struct offer rough_by_bookings(struct offers *offers, int32_t site)
{
    const int64_t finish = soonest_end(offers, site, true);

    if (finish > offers->job->deadline)
        return (struct offer){ .finish = soonest_end(offers, site, false) };
    return (struct offer){ .finish = finish, .in_time = true };
}

/* The idle network's estimate bounds a plan only where no other source or route could be quicker,
 * and no transfer could be joined. */
static int64_t least_ready_by_bookings(struct offers *offers, int32_t site,
                                       const struct data_estimate *data)
{
    if (data->exact && job_has_deadline(offers->job))
        return ready_by_idle_network(offers, site, data);
    return arrival_bound_idle(bounds_of(offers), site);
}

/* Among sites that are all too late, the best is the one that bookings alone keep from the job. */
static struct offer refine_by_bookings(struct offers *offers, int32_t site, struct offer bound)
{
    if (!job_has_deadline(offers->job))
        return offer_from(offers, site, offers_data_ready(offers, site));
    bound.in_time = false;
    return find_plan(offers, site) ? offer_of(offers, &offers->trial->nodes) : bound;
}

static int64_t ready_by_bookings(struct offers *offers, int32_t site,
                                 const struct data_estimate *data)
{
    (void)data;
    return offers_data_ready(offers, site);
}

const struct offer_rule offers_by_bookings = {
    .rough = rough_by_bookings,
    .least_ready = least_ready_by_bookings,
    .refine = refine_by_bookings,
    .data_ready = ready_by_bookings,
};

/* ---- The three steps ---- */

static inline const struct offer *rough_offer(struct offers *offers, int32_t site)
{
    struct answers *answers = &offers->answers[site];

    if (answers->rough_round != offers->round) {
        answers->rough = offers->rule->rough(offers, site);
        if (offers->grid->options.model->prefers_idle_cores)
            answers->rough.idle_cores = offers->grid->topology->sites[site].cores;
        answers->rough_round = offers->round;
    }
    return &answers->rough;
}

/* What an idle network would allow. */
static struct offer work_out_bound(struct offers *offers, int32_t site)
{
    const struct data_estimate data = information_estimate_data(offers->grid, offers->job, site);
    struct offer offer = offer_from(offers, site, offers->rule->least_ready(offers, site, &data));

    offer.in_time = offer.in_time && data.read_time <= offers->found.end - offers->found.start &&
                    rough_offer(offers, site)->in_time;
    return offer;
}

static struct offer bound_on(struct offers *offers, int32_t site)
{
    struct answers *answers = &offers->answers[site];

    if (answers->bound_round != offers->round) {
        answers->bound = work_out_bound(offers, site);
        answers->bound_round = offers->round;
    }
    return answers->bound;
}

struct offer offer_at(struct offers *offers, int32_t site)
{
    const struct offer bound = bound_on(offers, site);
    struct answers *answers = &offers->answers[site];

    if (!offers->rule->refine || offers->job->input_count == 0 || !bound.in_time)
        return bound;
    if (answers->offer_round != offers->round) {
        answers->offer = offers->rule->refine(offers, site, bound);
        answers->offer_round = offers->round;
    }
    return answers->offer;
}

static bool beats(struct offer a, struct offer b, bool wins_tie)
{
    if (a.in_time != b.in_time)
        return a.in_time;
    if (a.finish != b.finish)
        return a.finish < b.finish;
    return a.idle_cores != b.idle_cores ? a.idle_cores > b.idle_cores : wins_tie;
}

int32_t offers_best(struct offers *offers, const int32_t *sites, int32_t count)
{
    struct offer leader = *rough_offer(offers, sites[0]);
    int32_t best = 0;

    /* Begin with the best rough offer, so that most other offers need never be worked out. */
    for (int32_t i = 1; i < count; i++) {
        const struct offer rough = *rough_offer(offers, sites[i]);

        if (beats(rough, leader, false)) {
            leader = rough;
            best = i;
        }
    }
    leader = offer_at(offers, sites[best]);
    for (int32_t i = 0; i < count; i++) {
        if (i != best && beats(offers->answers[sites[i]].rough, leader, i < best) &&
            /* A later start may get faster nodes, and so end before its bound. */
            (!fitter_one_speed(offers->grid->fitter, sites[i]) ||
             beats(bound_on(offers, sites[i]), leader, i < best)) &&
            beats(offer_at(offers, sites[i]), leader, i < best)) {
            leader = offer_at(offers, sites[i]);
            best = i;
        }
    }
    return sites[best];
}

static void assess_able_site(struct offers *offers, int32_t site, struct site_verdict *verdict)
{
    const struct data_estimate data = information_estimate_data(offers->grid, offers->job, site);
    const struct offer offer = offer_at(offers, site);

    verdict->able = true;
    verdict->finish = offer.finish;
    verdict->idle_cores = offer.idle_cores;
    verdict->queued_work = information_queue_delay(offers->grid, offers->job, site);
    verdict->data_ready = offers->rule->data_ready(offers, site, &data);
    verdict->cores_free =
        find_nodes(offers, site, offers->grid->now, NEVER) ? offers->found.start : NEVER;
    verdict->speed = offers->found.speed;
    verdict->remote_bytes = data.remote_bytes;
    verdict->slowest_file = data.slowest_file ? data.slowest_file->name : NULL;
    verdict->slowest_source = data.slowest_source;
    verdict->slowest_link = data.slowest_link;
}

void offers_assess(struct grid *grid, const struct job *job, struct site_verdict *verdicts)
{
    struct offers *offers = offers_for(grid, job);
    const struct index_list able = information_able_sites(grid, job);

    for (int32_t site = 0, next = 0; site < grid->topology->site_count; site++) {
        struct site_verdict *verdict = &verdicts[site];

        *verdict = (struct site_verdict){ .slowest_source = NONE, .slowest_link = NONE };
        if (next < able.count && able.items[next] == site) {
            assess_able_site(offers, site, verdict);
            next++;
        } else {
            verdict->cause = information_why_not(grid, job, site);
        }
    }
}
