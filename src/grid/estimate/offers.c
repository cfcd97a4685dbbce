#include "grid/estimate/offers.h"

#include "grid/data/input_plan.h"
#include "grid/estimate/arrival_bounds.h"
#include "grid/estimate/information.h"
#include "grid/estimate/output_times.h"
#include "grid/estimate/plan_search.h"
#include "grid/policy/accounts.h"
#include "grid/state/file.h"
#include "grid/state/sites.h"

/* An offer is worked out in three steps, each dearer than the last, and no better. */
struct answers {
    int64_t rough_round, bound_round, offer_round; /* in which each was worked out */
    struct offer rough, bound, offer;
    bool has_gpus; /* any of the site's nodes */
    bool ports_differ;
};

struct offers {
    struct grid *grid;
    const struct job *job;
    bool wants_gpus;
    int64_t job_id, turn, round;
    struct answers *answers; /* by site */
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
    offers->answers = g_new0(struct answers, (gsize)grid->topology->site_count);
    offers->output_times = output_times_create();
    for (int32_t i = 0; i < grid->topology->node_count; i++) {
        const struct node *node = &grid->topology->nodes[i];
        const int32_t first = grid->topology->sites[node->site].nodes.items[0];

        offers->answers[node->site].has_gpus |= node->gpus > 0;
        offers->answers[node->site].ports_differ |= node->rate != grid->topology->nodes[first].rate;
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
    offers->wants_gpus = false;
    for (int32_t i = 0; i < job->need->shape.chunk_count; i++)
        offers->wants_gpus |= job->need->shape.chunks[i].gpus > 0;
    return offers;
}

bool offers_may_take_gpus(const struct offers *offers, int32_t site)
{
    return offers->answers[site].has_gpus && !offers->wants_gpus;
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

/* ---- The three steps ---- */

/* Where the job cannot be booked now and would wait: when its inputs could be there, once the
 * bookings have passed, and as many inputs again for each job that waits there already. */
static int64_t ready_after_wait(struct offers *offers, int32_t site)
{
    const int64_t from = booking_time(offers);
    const int64_t alone = arrival_bound_idle(eager_bounds_of(offers), site) - from;
    const int64_t others = scale_up(MIN(alone, TIME_MAX), offers->grid->agents[site].retrying, 1);

    return later_by(arrival_bound_booked(offers->eager_bounds, site), others);
}

/* From the arrival bounds alone, as if the nodes were free. */
static struct offer work_out_rough(struct offers *offers, int32_t site)
{
    const struct job *job = offers->job;
    struct offer offer = { .finish = soonest_end(offers, site, true) };

    offer.in_time = offer.finish <= job->deadline;
    if (!offer.in_time)
        offer.finish =
            later_by(ready_after_wait(offers, site),
                     at_speed(job->walltime, fitter_top_speed(offers->grid->fitter, site)));
    offer.stored = offer.finish;
    if (offers->job->output_count > 0)
        offer.stored =
            later_by(offer.finish, information_estimate_outputs(offers->grid, offers->job, site));
    return offer;
}

static inline const struct offer *rough_offer(struct offers *offers, int32_t site)
{
    struct answers *answers = &offers->answers[site];

    if (answers->rough_round != offers->round) {
        answers->rough = work_out_rough(offers, site);
        answers->rough_round = offers->round;
    }
    return &answers->rough;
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

static struct offer late_offer(struct offers *offers, int32_t site)
{
    const int64_t least = least_ready(offers, site);
    const int64_t after_wait = ready_after_wait(offers, site);
    struct offer offer = offer_from(offers, site, MAX(least, after_wait));

    offer.in_time = false;
    return offer;
}

/* What an idle network would allow, if that is in time. */
static struct offer work_out_bound(struct offers *offers, int32_t site)
{
    if (rough_offer(offers, site)->in_time) {
        const struct offer offer = offer_from(offers, site, least_ready(offers, site));

        if (offer.in_time || offers->job->input_count == 0)
            return offer;
    }
    return late_offer(offers, site);
}

static int64_t ready_under_load(struct offers *offers, int32_t site)
{
    const int64_t expected = offers_data_ready(offers, site);
    const int64_t least = arrival_bound_booked(bounds_of(offers), site);

    return job_has_deadline(offers->job) ? expected : MAX(expected, least);
}

static struct offer refine(struct offers *offers, int32_t site)
{
    if (!job_has_deadline(offers->job))
        return offer_from(offers, site, ready_under_load(offers, site));
    return find_plan(offers, site) ? offer_of(offers, &offers->trial->nodes)
                                   : late_offer(offers, site);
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

    if (offers->job->input_count == 0 || !bound.in_time)
        return bound;
    if (answers->offer_round != offers->round) {
        answers->offer = refine(offers, site);
        answers->offer_round = offers->round;
    }
    return answers->offer;
}

static bool beats(struct offer a, struct offer b, bool wins_tie)
{
    if (a.in_time != b.in_time)
        return a.in_time;
    return a.stored != b.stored ? a.stored < b.stored : wins_tie;
}

/* No plain site has a better rough offer, so one that is as good spares a large grid the rest. */
static struct offer plain_offer(struct offers *offers)
{
    const struct grid *grid = offers->grid;
    const int64_t run =
        at_speed(offers->job->walltime, fitter_top_speed(grid->fitter, grid->topology->site_count));
    struct offer offer = { .stored = later_by(arrival_bound_plain(bounds_of(offers)), run) };

    offer.in_time = offer.stored <= offers->job->deadline;
    if (!offer.in_time)
        offer.stored = later_by(arrival_bound_plain(eager_bounds_of(offers)), run);
    return offer;
}

static inline bool may_beat(struct offers *offers, int32_t site, const struct offer *plain,
                            const struct offer *leader, bool wins_tie)
{
    return (beats(*plain, *leader, wins_tie) || !arrival_bounds_are_plain(offers->bounds, site)) &&
           beats(*rough_offer(offers, site), *leader, wins_tie);
}

/* The full plan may get other nodes. With more speed or a faster port they would beat the bound. */
static bool bound_holds(const struct offers *offers, int32_t site)
{
    return fitter_one_speed(offers->grid->fitter, site) &&
           (offers->job->output_count == 0 || !offers->answers[site].ports_differ);
}

static int32_t soonest(struct offers *offers, const int32_t *sites, int32_t count)
{
    const struct offer plain = plain_offer(offers);
    struct offer leader = *rough_offer(offers, sites[0]);
    int32_t best = 0;

    /* Begin with the best rough offer, so that most other offers need never be worked out. */
    for (int32_t i = 1; i < count; i++) {
        if (may_beat(offers, sites[i], &plain, &leader, false)) {
            leader = *rough_offer(offers, sites[i]);
            best = i;
        }
    }
    leader = offer_at(offers, sites[best]);
    for (int32_t i = 0; i < count; i++) {
        if (i != best && may_beat(offers, sites[i], &plain, &leader, i < best) &&
            (!bound_holds(offers, sites[i]) ||
             beats(bound_on(offers, sites[i]), leader, i < best)) &&
            beats(offer_at(offers, sites[i]), leader, i < best)) {
            leader = offer_at(offers, sites[i]);
            best = i;
        }
    }
    return sites[best];
}

bool offers_any_in_time(struct offers *offers, const int32_t *sites, int32_t count)
{
    const bool plain = plain_offer(offers).in_time;

    for (int32_t i = 0; i < count; i++)
        if ((plain || !arrival_bounds_are_plain(offers->bounds, sites[i])) &&
            rough_offer(offers, sites[i])->in_time && offer_at(offers, sites[i]).in_time)
            return true;
    return false;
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
    int32_t other = NONE;
    bool spared = false;

    for (int32_t i = 0; i < count && leader.takes_gpus; i++) {
        const struct offer offer = offer_at(offers, sites[i]);

        spared |= spares_gpus(offer, leader);
        if (!offer.takes_gpus && (other == NONE || beats(offer, offer_at(offers, other), false)))
            other = sites[i];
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
