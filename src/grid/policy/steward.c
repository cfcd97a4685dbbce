#include "grid/policy/steward.h"

#include "grid/policy/fair_share.h"
#include "grid/policy/priority.h"
#include "grid/policy/usage_limits.h"
#include "grid/state/discipline.h"
#include "grid/state/sites.h"
#include "policy/policies.h"

static void survey(struct steward *steward, const struct topology *topology)
{
    const struct site_policy *policy = steward->policy;

    for (int32_t i = 0; i < policy->credentials.count; i++) {
        for (int32_t kind = 0; kind < MOST_KINDS; kind++) {
            steward->has_limit[kind] |= policy->credentials.items[i].most[kind][LEVEL_HARD] > 0;
            steward->has_limits |= steward->has_limit[kind];
        }
    }
    steward->widest_node = 1;
    for (int32_t i = 0; i < topology->node_count; i++) {
        const struct node *node = &topology->nodes[i];

        steward->widest_node = MAX(steward->widest_node, node->cores);
        if (node->memory != UNLIMITED) {
            steward->memory = later_by(steward->memory, node->memory);
            steward->cores += node->cores;
        }
    }
}

struct steward *steward_create(struct grid *grid)
{
    const struct topology *topology = grid->topology;
    const struct discipline *discipline = grid->options.discipline;

    if (discipline->unruled || (!topology->rules.policy && !discipline->polls))
        return NULL;

    struct steward *steward = g_new0(struct steward, 1);
    const int64_t zero = topology->rules.clock.zero;

    steward->defaults = site_policy_create();
    steward->policy = topology->rules.policy ? topology->rules.policy : steward->defaults;
    steward->reservations = reservations_create(topology, steward->policy);
    steward->credential_defaults = credential_defaults_create(steward->policy);
    steward->strings = grid->strings;
    steward->polls = discipline->polls;
    steward->order_prevails =
        steward->policy->priority.fitted && grid->options.order != &order_fifo;
    steward->tick = steward->polls ? steward->policy->pass.poll : SECOND;
    steward->phase = (zero - floor_divide(zero, DAY) * DAY) % steward->tick;
    steward->ledgers = g_new(struct policy_ledger, (gsize)topology->site_count);
    for (int32_t i = 0; i < topology->site_count; i++)
        policy_ledger_open(&steward->ledgers[i], &grid->queues[i]);
    survey(steward, topology);
    if (steward->polls) {
        grid->poll = steward->tick;
        grid->poll_phase = steward->phase;
    }
    return steward;
}

void steward_destroy(struct grid *grid)
{
    struct steward *steward = grid->steward;

    if (!steward)
        return;
    for (int32_t i = 0; i < grid->topology->site_count; i++)
        policy_ledger_close(&steward->ledgers[i]);
    g_free(steward->ledgers);
    reservations_destroy(steward->reservations);
    credential_defaults_destroy(steward->credential_defaults);
    site_policy_destroy(steward->defaults);
    LIST_FREE(steward->found.shares);
    g_free(steward);
}

const struct need *steward_need(struct grid *grid, const struct shape *shape)
{
    if (!grid->steward || !grid->steward->polls)
        return needs_intern(grid->needs, shape);

    const struct pass_policy *pass = &grid->steward->policy->pass;
    struct shape meant = *shape;
    bool loose = shape->arrangement == ARRANGE_NODES && !pass->exact_nodes;

    for (int32_t i = 0; i < shape->chunk_count; i++)
        loose &= shape->chunks[i].cores == 1;
    if (loose)
        meant.arrangement = ARRANGE_FREE;
    meant.exclusive |= pass->whole_nodes;
    return needs_intern(grid->needs, &meant);
}

static void note_change(struct grid *grid, struct policy_ledger *ledger)
{
    ledger->last_change = grid->now;
    grid_touch(grid, ROW_SITE, ledger->queue->index);
}

void steward_job_joins(struct grid *grid, struct job *job, const struct run_queue *queue)
{
    struct policy_ledger *ledger = &grid->steward->ledgers[queue->index];
    struct policy_standing *standing = standing_at(grid->steward, ledger, job);

    /* Time on hold earns nothing, but a job that lost a run keeps the age that it had. */
    if (job->run_count == 0) {
        standing->since = job->released == NEVER ? job->submit : MAX(job->submit, job->released);
        standing->credit = 0;
    }
    standing->restarts = standing->earns = standing->surplus = false;
    standing->surplus_kind = 0;
    standing->surveyed = false;
    standing->terms.most_nodes = standing->nodes_enough = standing->nodes_too_few = 0;
    ledger->joined = true;
    note_change(grid, ledger);
}

static void begin_run(struct grid *grid, struct policy_ledger *ledger, struct job *job)
{
    struct policy_standing *standing = standing_at(grid->steward, ledger, job);

    priority_age(standing, ledger->last_poll);
    standing->restarts = standing->earns = standing->surplus = false;
    standing->surplus_kind = 0;
    standing->run_index = ledger->running.count;
    LIST_APPEND(ledger->running, job);
    if (ledger->counted_at == grid->now)
        usage_limits_add(grid, job);
    ledger->starts++;
}

void steward_count_run(struct grid *grid, struct job *job, int32_t sign)
{
    struct run_queue *queue = grid->agents[job->nodes.site].queue;
    struct policy_ledger *ledger = &grid->steward->ledgers[queue->index];

    if (sign > 0) {
        begin_run(grid, ledger, job);
    } else {
        struct job *last = ledger->running.items[--ledger->running.count];

        last->standing->run_index = job->standing->run_index;
        ledger->running.items[last->standing->run_index] = last;
        ledger->counted_at = NEVER;
    }
    fair_share_count(grid, job, sign);
    if (grid->steward->restoring)
        return;
    note_change(grid, ledger);
    if (!ledger->passing && queue->jobs.count > 0)
        run_queue_call_pass(grid, queue, grid->now);
}

static const char *first_bar(const struct grid *grid, const struct applicant *applicant,
                             const struct allocation *nodes)
{
    const struct steward *steward = grid->steward;
    const struct time_span run = { nodes->start, MAX(nodes->end, nodes->start + 1) };

    for (int32_t i = 0; steward->reservations && i < nodes->shares.count; i++) {
        const struct bar bar =
            reservations_bar(steward->reservations, applicant, nodes->shares.items[i].node, run);

        if (bar.index != NONE)
            return steward->policy->reservations.items[bar.index].name;
    }
    return NULL;
}

const char *steward_reservation_on(const struct grid *grid, const struct job *job,
                                   const struct allocation *nodes)
{
    struct applicant applicant = job->standing->terms.applicant;

    if (grid->steward->polls)
        applicant.known_at = grid->now;
    return first_bar(grid, &applicant, nodes);
}

static bool keeps_for(const struct grid *grid, int32_t index, const struct job *job,
                      const struct job *other)
{
    const struct reservations *book = grid->steward->reservations;
    const struct time_span span = reservation_span(book, index, KNOWN_ALL, grid->now);
    const struct time_span run = { grid->now, later_by(grid->now, job->walltime) };
    const struct time_span other_run = { grid->now, later_by(grid->now, other->walltime) };

    return span.start <= run.start && run.end <= span.end &&
           reservation_admits(book, index, span, &job_terms(grid, job)->applicant, run) &&
           !reservation_admits(book, index, span, &job_terms(grid, other)->applicant, other_run);
}

bool steward_nodes_kept(const struct grid *grid, const struct job *job, const struct job *other,
                        bool *nodes)
{
    const struct steward *steward = grid->steward;
    bool any = false;

    if (!job_terms(grid, job) || !job_terms(grid, other))
        return false;
    for (int32_t index = 0; index < steward->policy->reservations.count; index++) {
        if (!keeps_for(grid, index, job, other))
            continue;
        for (int32_t node = 0; node < grid->topology->node_count; node++)
            nodes[node] = (any && nodes[node]) ||
                          index_list_has(reservations_on(steward->reservations, node), index);
        any = true;
    }
    return any;
}

static int64_t next_hours(const struct grid *grid, const struct job *job, int64_t from)
{
    const struct hours_subject subject = { job->queue, job->walltime, job->need->cores };

    return hours_next_start(grid->steward->policy, &grid->topology->rules.clock, subject, from);
}

/* Each pass asks this of every waiting job, and the answer holds until the edge of some span. */
static int64_t next_hours_from_now(const struct grid *grid, const struct job *job)
{
    struct policy_standing *standing = job->standing;
    struct hours_subject *asked = &standing->hours_asked;

    if (grid->now >= standing->hours_known_until || asked->queue != job->queue ||
        asked->walltime != job->walltime || asked->cores != job->need->cores) {
        *asked = (struct hours_subject){ job->queue, job->walltime, job->need->cores };
        standing->hours_open = next_hours(grid, job, grid->now);
        standing->hours_known_until =
            hours_next_edge(grid->steward->policy, &grid->topology->rules.clock, grid->now);
    }
    return standing->hours_open;
}

bool steward_admits(const struct grid *grid, const struct job *job, const struct allocation *nodes)
{
    const struct fit_terms *terms = job_terms(grid, job);

    return !terms || (next_hours(grid, job, nodes->start) == nodes->start &&
                      !first_bar(grid, &terms->applicant, nodes));
}

/* At any time, on an empty grid. The nodes are left in the steward's scratch space. */
static bool fits_if_idle(struct grid *grid, const struct job *job, const struct fit_terms *terms)
{
    struct fit_query query = { .tables = grid->idle,
                               .need = job->need,
                               .walltime = job->walltime,
                               .from = grid->now,
                               .until = NEVER,
                               .deadline = NEVER,
                               .even_closed = true,
                               .terms = terms };

    for (query.site = 0; query.site < grid->topology->site_count; query.site++)
        if ((job->site == NONE || job->site == query.site) &&
            fitter_find(grid->fitter, &query, &grid->steward->found))
            return true;
    return false;
}

/* A reservation that meets, within a week, the nodes that the job would take without any. */
static const char *lasting_bar(const struct grid *grid, const struct job *job)
{
    struct allocation week = grid->steward->found;

    week.end = later_by(week.end, WEEK);
    return first_bar(grid, &job->standing->terms.applicant, &week);
}

/* Every week is alike but for one-off reservations, which only delay. So the answer lasts. */
static bool gets_past_reservations(struct grid *grid, const struct job *job, struct reason *why)
{
    struct policy_standing *standing = job->standing;

    if (!standing->surveyed) {
        struct fit_terms terms = standing->terms;

        terms.most_nodes = 0;
        /* A discipline that polls may start a job before it knows of a period. */
        if (grid->steward->polls)
            terms.applicant.known_at = KNOWN_NONE;
        standing->surveyed = true;
        standing->barred_by = NULL;
        if (!fits_if_idle(grid, job, &terms) && fits_if_idle(grid, job, NULL))
            standing->barred_by = grid_keep(grid, lasting_bar(grid, job));
    }
    if (standing->barred_by)
        *why = (struct reason){ .code = REASON_RESERVED_FOR_GOOD, .name = standing->barred_by };
    return !standing->barred_by;
}

/* Whether the nodes that its limits leave it would be enough even on an empty grid. */
static bool has_nodes_enough(struct grid *grid, const struct job *job)
{
    struct policy_standing *standing = job->standing;
    const int64_t most = standing->terms.most_nodes;

    if (most == 0 || (standing->nodes_enough > 0 && most >= standing->nodes_enough))
        return true;
    if (most > standing->nodes_too_few &&
        fits_if_idle(grid, job, &(struct fit_terms){ .most_nodes = most })) {
        standing->nodes_enough = most;
        return true;
    }
    standing->nodes_too_few = MAX(standing->nodes_too_few, most);
    return false;
}

static bool is_in_its_reservation(const struct grid *grid, const struct job *job,
                                  struct reason *why)
{
    struct policy_standing *standing = standing_of(grid->steward, job);
    const int64_t opening =
        reservations_opening(grid->steward->reservations, &standing->terms.applicant, grid->now);

    if (opening == grid->now)
        return true;
    if (standing->ledger)
        standing->ledger->wake = MIN(standing->ledger->wake, opening);
    *why = *BECAUSE(opening == NEVER ? REASON_RESERVATION_ENDED : REASON_RESERVATION_AHEAD);
    return false;
}

bool steward_allows(struct grid *grid, const struct job *job, enum limit_level level,
                    struct reason *why)
{
    const struct steward *steward = grid->steward;
    struct policy_ledger *ledger = job->standing->ledger;

    if (job->exempt || job->forced)
        return true;
    if (job->need->during && !is_in_its_reservation(grid, job, why))
        return false;
    if (steward->has_limits && !usage_limits_allow(grid, job, level, why))
        return false;
    if (steward->has_limit[MOST_NODES] && !has_nodes_enough(grid, job)) {
        *why = usage_limits_why_nodes(job, level);
        return false;
    }
    if (steward->policy->hours.count > 0) {
        const int64_t start = next_hours_from_now(grid, job);

        if (start > grid->now) {
            ledger->wake = MIN(ledger->wake, start);
            *why = (struct reason){ .code = REASON_HOURS };
            return false;
        }
    }
    return !steward->reservations || gets_past_reservations(grid, job, why);
}

int64_t steward_next_edge(const struct grid *grid)
{
    const struct steward *steward = grid->steward;
    const int64_t edge = hours_next_edge(steward->policy, &grid->topology->rules.clock, grid->now);

    return steward->reservations
               ? MIN(edge, reservations_next_edge(steward->reservations, grid->now))
               : edge;
}

int64_t steward_patience(const struct grid *grid, const struct policy_ledger *ledger)
{
    const struct reservations *book = grid->steward->reservations;

    if (ledger->running.count > 0)
        return NEVER;
    return later_by(MAX(ledger->last_change, book ? reservations_regular_from(book, KNOWN_ALL) : 0),
                    2 * WEEK);
}

void steward_archive_ledger(struct archive archive, struct grid *grid, int32_t queue)
{
    struct policy_ledger *ledger = &grid->steward->ledgers[queue];

    archive_number(archive, "last_change", &ledger->last_change, 0);
    archive_number(archive, "due", &ledger->due, NEVER);
    archive_number(archive, "last_poll", &ledger->last_poll, NONE);
    fair_share_archive(archive, grid, ledger);
}

void steward_archive_job(struct archive archive, const struct grid *grid, struct job *job)
{
    if (archive.loading)
        standing_create(grid, job);

    struct policy_standing *standing = job->standing;

    archive_flag(archive, "restarts", &standing->restarts);
    archive_flag(archive, "earns", &standing->earns);
    archive_flag(archive, "surplus", &standing->surplus);
    archive_index(archive, "surplus_kind", &standing->surplus_kind, 0, CREDENTIAL_KINDS);
    archive_number(archive, "rate", &standing->rate, 0);
    /* What each poll sets anew is left out, so that a poll need not save the job again. */
    if (!standing->restarts)
        archive_number(archive, "since", &standing->since, job->submit);
    if (!standing->earns)
        archive_number(archive, "credit", &standing->credit, 0);
    if (archive.loading && !grid->steward->polls) {
        standing->restarts = standing->earns = false;
        standing->credit = 0;
    }
}
