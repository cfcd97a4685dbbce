#include "grid/estimate/offers.h"

#include "grid/booking/ruled_bookings.h"
#include "grid/data/input_plan.h"
#include "grid/estimate/arrival_bounds.h"
#include "grid/estimate/information.h"
#include "grid/estimate/output_times.h"
#include "grid/estimate/plan_search.h"
#include "grid/policy/accounts.h"
#include "grid/state/file.h"
#include "grid/state/sites.h"

/* An offer that is in time is worked out in three stages, and a late one in two. Each stage is
 * dearer than the one before, and no better. */
enum stage { ROUGH, BOUND, PLANNED, LATE_ROUGH, LATE, STAGES };

struct answer {
    int64_t round; /* in which it was worked out */
    struct offer offer;
};

struct site_nodes {
    bool have_gpus; /* any of them */
    bool ports_differ;
};

struct offers {
    struct grid *grid;
    const struct job *job;
    bool wants_gpus;
    int64_t job_id, turn, round;
    struct answer *answers[STAGES]; /* by site */
    struct site_nodes *nodes;       /* by site */
    LIST_OF(int32_t) near_data;     /* scratch space of a contest */
    struct arrival_bounds *bounds, *eager_bounds, *later_bounds;
    int64_t bounds_round, eager_round, later_round;
    struct output_times *output_times;
    struct booking_plan *trial;
    struct allocation found;
};

static const struct offer no_offer = { .start = NEVER, .finish = NEVER, .stored = NEVER };

struct offers *offers_create(struct grid *grid)
{
    struct offers *offers = g_new0(struct offers, 1);

    offers->grid = grid;
    offers->job_id = NONE;
    offers->bounds = arrival_bounds_create(grid);
    offers->eager_bounds = arrival_bounds_create(grid);
    offers->later_bounds = arrival_bounds_create(grid);
    for (enum stage stage = 0; stage < STAGES; stage++)
        offers->answers[stage] = g_new0(struct answer, (gsize)grid->topology->site_count);
    offers->nodes = g_new0(struct site_nodes, (gsize)grid->topology->site_count);
    offers->output_times = output_times_create();
    for (int32_t i = 0; i < grid->topology->node_count; i++) {
        const struct node *node = &grid->topology->nodes[i];
        const int32_t first = grid->topology->sites[node->site].nodes.items[0];

        offers->nodes[node->site].have_gpus |= node->gpus > 0;
        offers->nodes[node->site].ports_differ |= node->rate != grid->topology->nodes[first].rate;
    }
    return offers;
}

void offers_destroy(struct offers *offers)
{
    arrival_bounds_destroy(offers->bounds);
    arrival_bounds_destroy(offers->eager_bounds);
    arrival_bounds_destroy(offers->later_bounds);
    output_times_destroy(offers->output_times);
    booking_plan_free(offers->trial);
    LIST_FREE(offers->found.shares);
    for (enum stage stage = 0; stage < STAGES; stage++)
        g_free(offers->answers[stage]);
    g_free(offers->nodes);
    LIST_FREE(offers->near_data);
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
    offers->wants_gpus = false;
    for (int32_t i = 0; i < job->need->shape.chunk_count; i++)
        offers->wants_gpus |= job->need->shape.chunks[i].gpus > 0;
    return offers;
}

bool offers_may_take_gpus(const struct offers *offers, int32_t site)
{
    return offers->nodes[site].have_gpus && !offers->wants_gpus;
}

static int64_t booking_time(const struct offers *offers)
{
    return later_by(MAX(offers->grid->now, offers->job->not_before),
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
        .by_count = job->need->fluid && fitter_one_speed(grid->fitter, site) &&
                    !offers_may_take_gpus(offers, site),
        .user = job_has_deadline(job) ? job_tenant(grid, job) : 0,
        .terms = job_terms(grid, job),
    };

    return fitter_find(grid->fitter, &query, &offers->found);
}

/* A job that is taken from the central queue has had its turn. */
static int64_t queue_delay(const struct offers *offers, int32_t site)
{
    const struct job *job = offers->job;

    return job->waits_in == WAIT_RUN && job->site == NONE
               ? 0
               : information_queue_delay(offers->grid, job, site);
}

bool offers_cores_in_time(struct offers *offers, int32_t site)
{
    const struct job *job = offers->job;

    if (!find_nodes(offers, site, booking_time(offers), job->deadline))
        return false;
    return job_has_deadline(job) ||
           (offers->found.start == offers->grid->now && queue_delay(offers, site) == 0);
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
static struct offer offer_of(struct offers *offers, const struct allocation *nodes)
{
    struct grid *grid = offers->grid;
    const struct profile *pool = &grid->firm->profiles[tables_pool(grid->firm, nodes->site)];
    const int64_t delay = queue_delay(offers, nodes->site);
    struct offer offer = { .start = nodes->start, .in_time = nodes->end <= offers->job->deadline };

    if (delay > 0) {
        const int64_t first_free = profile_earliest(pool, grid->now, 1, offers->job->need->cores);

        offer.start = MAX(offer.start, later_by(first_free, delay));
    }
    offer.finish = later_by(offer.start, nodes->end - nodes->start);
    offer.stored =
        output_times_stored(offers->output_times, grid, offers->job, nodes, offer.finish);
    for (int32_t i = 0; i < nodes->shares.count && offers_may_take_gpus(offers, nodes->site); i++)
        offer.takes_gpus |= grid->topology->nodes[nodes->shares.items[i].node].gpus > 0;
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
        arrival_bounds_begin(offers->bounds, offers->job, booking_time(offers),
                             job_has_deadline(offers->job) && !offers->grid->options.eager
                                 ? SENT_PACED
                                 : SENT_EAGERLY);
    offers->bounds_round = offers->round;
    return offers->bounds;
}

/* Of a run at the site that starts then; for the site after the last, of a run anywhere. */
static int64_t soonest_end(const struct offers *offers, int32_t site, int64_t start)
{
    return later_by(start,
                    at_speed(offers->job->walltime, fitter_top_speed(offers->grid->fitter, site)));
}

bool offers_have_hope(struct offers *offers, int32_t site, bool bookings)
{
    struct arrival_bounds *bounds = bounds_of(offers);
    const int64_t deadline = offers->job->deadline;
    const int64_t ready =
        bookings ? arrival_bound_booked(bounds, site) : arrival_bound_idle(bounds, site);

    return soonest_end(offers, site, ready) <= deadline &&
           (!bookings || find_nodes(offers, site, ready, deadline));
}

static struct arrival_bounds *eager_bounds_of(struct offers *offers)
{
    if (offers->eager_round != offers->round)
        arrival_bounds_begin(offers->eager_bounds, offers->job, booking_time(offers), SENT_EAGERLY);
    offers->eager_round = offers->round;
    return offers->eager_bounds;
}

bool offers_have_later_hope(struct offers *offers, int32_t site)
{
    if (offers->later_round != offers->round)
        arrival_bounds_begin(offers->later_bounds, offers->job, booking_time(offers),
                             offers->grid->options.eager ? SENT_EAGERLY : SENT_PACED_LATER);
    offers->later_round = offers->round;
    return find_nodes(offers, site, arrival_bound_booked(offers->later_bounds, site),
                      offers->job->deadline);
}

/* ---- The stages ---- */

/* How long the inputs of the jobs that wait at the site would take, were they like this one's. */
static int64_t wait_behind_others(struct offers *offers, int32_t site)
{
    const int32_t others = offers->grid->agents[site].retrying;

    if (others == 0)
        return 0;

    const int64_t alone = arrival_bound_idle(eager_bounds_of(offers), site) - booking_time(offers);

    return scale_up(MIN(alone, TIME_MAX), others, 1);
}

/* Where the job cannot be booked now and would wait: when its inputs could be there, once the
 * bookings and the others have passed. */
static int64_t ready_after_wait(struct offers *offers, int32_t site)
{
    return later_by(arrival_bound_booked(eager_bounds_of(offers), site),
                    wait_behind_others(offers, site));
}

/* By the site's count of free cores, the job cannot start between that time and the result. */
static int64_t cores_free_from(const struct offers *offers, int32_t site, int64_t time)
{
    const struct tables *firm = offers->grid->firm;
    const struct need *need = offers->job->need;

    return need->split
               ? time
               : profile_earliest(&firm->profiles[tables_pool(firm, site)], time, 1, need->cores);
}

/* From a time before which the data cannot be there. */
static struct offer rough_offer_from(const struct offers *offers, int32_t site, int64_t ready)
{
    const struct job *job = offers->job;
    struct offer offer = { .start = cores_free_from(offers, site, ready) };

    offer.stored = offer.finish = soonest_end(offers, site, offer.start);
    if (job->output_count > 0)
        offer.stored =
            later_by(offer.finish, information_estimate_outputs(offers->grid, job, site));
    return offer;
}

static struct offer work_out_rough(struct offers *offers, int32_t site)
{
    struct arrival_bounds *bounds = bounds_of(offers);
    const int64_t deadline = offers->job->deadline;
    int64_t ready = arrival_bounds_are_plain(bounds, site) ? arrival_bound_plain(bounds) : 0;

    if (soonest_end(offers, site, ready) <= deadline) {
        const int64_t booked = arrival_bound_booked(bounds, site);

        ready = MAX(ready, booked);
    }
    if (soonest_end(offers, site, ready) > deadline)
        return no_offer;

    struct offer offer = rough_offer_from(offers, site, ready);

    offer.in_time = offer.finish <= deadline;
    return offer;
}

static struct offer work_out_late_rough(struct offers *offers, int32_t site)
{
    return rough_offer_from(offers, site, ready_after_wait(offers, site));
}

/* The idle network's estimate bounds a plan only where no other source or route could be quicker,
 * and no transfer could be joined. */
static int64_t least_ready(struct offers *offers, int32_t site)
{
    if (job_has_deadline(offers->job) && offers->job->input_count > 0 &&
        information_has_one_way(offers->grid, offers->job))
        return later_by(booking_time(offers),
                        information_estimate_data(offers->grid, offers->job, site).transfer_time);
    return arrival_bound_idle(bounds_of(offers), site);
}

static struct offer work_out_late(struct offers *offers, int32_t site)
{
    const int64_t least = least_ready(offers, site);
    const int64_t after_wait = ready_after_wait(offers, site);
    struct offer offer = offer_from(offers, site, MAX(least, after_wait));

    offer.in_time = false;
    return offer;
}

/* What an idle network would allow. */
static struct offer work_out_bound(struct offers *offers, int32_t site)
{
    return offer_from(offers, site, least_ready(offers, site));
}

static int64_t ready_under_load(struct offers *offers, int32_t site)
{
    const int64_t expected = offers_data_ready(offers, site);
    const int64_t least = arrival_bound_booked(bounds_of(offers), site);

    return job_has_deadline(offers->job) ? expected : MAX(expected, least);
}

static struct offer work_out_planned(struct offers *offers, int32_t site)
{
    if (!job_has_deadline(offers->job))
        return offer_from(offers, site, ready_under_load(offers, site));
    return find_plan(offers, site) ? offer_of(offers, &offers->trial->nodes) : no_offer;
}

static inline const struct offer *answer(struct offers *offers, enum stage stage, int32_t site)
{
    static struct offer (*const work_out[STAGES])(struct offers *, int32_t) = {
        [ROUGH] = work_out_rough,           [BOUND] = work_out_bound, [PLANNED] = work_out_planned,
        [LATE_ROUGH] = work_out_late_rough, [LATE] = work_out_late,
    };
    struct answer *known = &offers->answers[stage][site];

    if (known->round != offers->round)
        *known = (struct answer){ offers->round, work_out[stage](offers, site) };
    return &known->offer;
}

/* The site's offer if that is in time, and otherwise one that is not. */
static const struct offer *offer_in_time(struct offers *offers, int32_t site)
{
    if (!answer(offers, ROUGH, site)->in_time)
        return &no_offer;
    return answer(offers, offers->job->input_count == 0 ? BOUND : PLANNED, site);
}

struct offer offer_at(struct offers *offers, int32_t site)
{
    const struct offer *offer = offer_in_time(offers, site);

    /* Only a job with a deadline can wait for another try. */
    return offer->in_time || offers->job->deadline == NEVER ? *offer : *answer(offers, LATE, site);
}

/* ---- The best ---- */

/* Among the offers that are in time or, if there is none, among the late ones. */
struct contest {
    struct offers *offers;
    const int32_t *sites;
    int32_t count;
    bool late;
    struct offer plain; /* no plain site has a better rough offer */
    struct offer leader;
    int32_t best; /* the leader's place among the sites; count while there is none */
};

static bool beats(const struct offer *a, const struct offer *b, bool wins_tie)
{
    if (a->in_time != b->in_time)
        return a->in_time;
    return a->stored != b->stored ? a->stored < b->stored : wins_tie;
}

static bool takes_lead(const struct contest *contest, const struct offer *offer, int32_t place)
{
    return beats(offer, &contest->leader, place < contest->best);
}

static void lead_if_better(struct contest *contest, const struct offer *offer, int32_t place)
{
    if (takes_lead(contest, offer, place)) {
        contest->leader = *offer;
        contest->best = place;
    }
}

static const struct offer *rough_in(const struct contest *contest, int32_t place)
{
    return answer(contest->offers, contest->late ? LATE_ROUGH : ROUGH, contest->sites[place]);
}

/* A look at a plain site's other jobs, which mostly spares the look at its link. */
static bool is_too_busy(const struct contest *contest, int32_t place)
{
    struct offers *offers = contest->offers;
    const int32_t site = contest->sites[place];
    struct offer offer = contest->plain;

    if (contest->best == contest->count || !arrival_bounds_are_plain(offers->bounds, site))
        return false;
    if (contest->late)
        offer.stored = later_by(offer.stored, wait_behind_others(offers, site));
    if (!takes_lead(contest, &offer, place))
        return true;
    offer.stored = soonest_end(offers, site, cores_free_from(offers, site, offer.start));
    return !takes_lead(contest, &offer, place);
}

static void enter_roughly(struct contest *contest, int32_t place)
{
    if (!is_too_busy(contest, place))
        lead_if_better(contest, rough_in(contest, place), place);
}

/* The full plan may get other nodes. With more speed or a faster port they would beat the bound. */
static bool bound_holds(const struct offers *offers, int32_t site)
{
    return fitter_one_speed(offers->grid->fitter, site) &&
           (offers->job->output_count == 0 || !offers->nodes[site].ports_differ);
}

static void enter_in_full(struct contest *contest, int32_t place)
{
    struct offers *offers = contest->offers;
    const int32_t site = contest->sites[place];

    if (is_too_busy(contest, place) || !takes_lead(contest, rough_in(contest, place), place))
        return;
    if (contest->late) {
        const struct offer offer = offer_at(offers, site);

        lead_if_better(contest, &offer, place);
    } else if (contest->best == contest->count || !bound_holds(offers, site) ||
               takes_lead(contest, answer(offers, BOUND, site), place)) {
        lead_if_better(contest, offer_in_time(offers, site), place);
    }
}

/* The sites with some of the data go first, for they mostly spare a large grid all the others. */
static inline void enter_all(struct contest *contest, void (*enter)(struct contest *, int32_t))
{
    const struct offers *offers = contest->offers;

    for (int32_t i = 0; i < offers->near_data.count; i++)
        enter(contest, offers->near_data.items[i]);
    for (int32_t i = 0; i < contest->count && takes_lead(contest, &contest->plain, i); i++)
        enter(contest, i);
}

static void clear_lead(struct contest *contest)
{
    contest->leader = (struct offer){ .stored = NEVER, .in_time = !contest->late };
    contest->best = contest->count;
}

/* NONE if no offer is in time, and late ones were not asked for. */
static int32_t hold_contest(struct offers *offers, const int32_t *sites, int32_t count, bool late)
{
    const int64_t ready = arrival_bound_plain(late ? eager_bounds_of(offers) : bounds_of(offers));
    const int64_t end = soonest_end(offers, offers->grid->topology->site_count, ready);
    struct contest contest = {
        .offers = offers,
        .sites = sites,
        .count = count,
        .late = late,
        .plain = { .start = ready,
                   .stored = end,
                   .in_time = !late && end <= offers->job->deadline },
    };

    /* Begin with the best rough offer, so that most other offers need never be worked out. */
    clear_lead(&contest);
    enter_all(&contest, enter_roughly);

    const int32_t favourite = contest.best;
    const int64_t at_best = contest.leader.stored;

    if (favourite == count)
        return NONE;
    clear_lead(&contest);
    enter_in_full(&contest, favourite);
    if (contest.best != favourite || contest.leader.stored > at_best)
        enter_all(&contest, enter_in_full);
    return contest.best == count ? NONE : sites[contest.best];
}

static int32_t soonest_in_time(struct offers *offers, const int32_t *sites, int32_t count)
{
    LIST_RESERVE(offers->near_data, count);
    offers->near_data.count =
        arrival_bounds_not_plain(bounds_of(offers), sites, count, offers->near_data.items);
    return hold_contest(offers, sites, count, false);
}

static int32_t soonest(struct offers *offers, const int32_t *sites, int32_t count)
{
    const int32_t site = soonest_in_time(offers, sites, count);

    return site != NONE ? site : hold_contest(offers, sites, count, true);
}

bool offers_any_in_time(struct offers *offers, const int32_t *sites, int32_t count)
{
    return soonest_in_time(offers, sites, count) != NONE;
}

/* Whether the job loses nothing at the first but speed: no more in waiting than a route's latency
 * might cost, and less in stage-out than its run takes. */
static bool spares_gpus(struct offer offer, struct offer on_gpus)
{
    return !offer.takes_gpus && offer.stored != NEVER && offer.in_time == on_gpus.in_time &&
           offer.start - on_gpus.start < SECOND &&
           (offer.stored - offer.finish) - (on_gpus.stored - on_gpus.finish) <=
               offer.finish - offer.start;
}

int32_t offers_best(struct offers *offers, const int32_t *sites, int32_t count)
{
    const int32_t first = soonest(offers, sites, count);
    const struct offer leader = offer_at(offers, first);
    struct offer without_gpus = no_offer;
    int32_t other = NONE;
    bool spared = false;

    for (int32_t i = 0; i < count && leader.takes_gpus; i++) {
        const struct offer offer = offer_at(offers, sites[i]);

        spared |= spares_gpus(offer, leader);
        if (!offer.takes_gpus && (other == NONE || beats(&offer, &without_gpus, false))) {
            other = sites[i];
            without_gpus = offer;
        }
    }
    return spared ? other : first;
}

static void assess_able_site(struct offers *offers, int32_t site, struct site_verdict *verdict)
{
    const struct data_estimate data = information_estimate_data(offers->grid, offers->job, site);
    const struct offer offer = offer_at(offers, site);

    verdict->able = true;
    verdict->start = offer.start;
    verdict->finish = offer.finish;
    verdict->stored = offer.stored;
    verdict->in_time = offer.in_time;
    verdict->takes_gpus = offer.takes_gpus;
    verdict->queued_work = queue_delay(offers, site);
    verdict->data_ready = ready_under_load(offers, site);
    verdict->cores_free =
        find_nodes(offers, site, offers->grid->now, NEVER) ? offers->found.start : NEVER;
    verdict->speed = offers->found.speed;
    verdict->remote_bytes = data.remote_bytes;
    verdict->slowest_file = data.slowest_file ? data.slowest_file->name : NULL;
    verdict->slowest_source = data.slowest_source;
    verdict->slowest_hop = data.slowest_hop;
}

void offers_assess(struct grid *grid, const struct job *job, struct site_verdict *verdicts)
{
    struct offers *offers = offers_for(grid, job);
    const struct index_list able = information_able_sites(grid, job);

    for (int32_t site = 0, next = 0; site < grid->topology->site_count; site++) {
        struct site_verdict *verdict = &verdicts[site];

        *verdict = (struct site_verdict){ .slowest_source = NONE, .slowest_hop = NONE };
        if (next < able.count && able.items[next] == site) {
            assess_able_site(offers, site, verdict);
            next++;
        } else {
            verdict->cause = information_why_not(grid, job, site);
        }
    }
}
