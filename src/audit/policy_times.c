/* The reservations, hours and preemption of the site's policy. */
#include "audit/ledger.h"

#include <string.h>

#define WEEK (7 * DAY)

struct almanac {
    const struct ledger *ledger;
    const struct site_policy *policy;
    int64_t shift; /* a time plus this counts from the midnight that began some Sunday */
};

/* When the wall clock first gets so far from that midnight. */
static int64_t time_of(const struct almanac *almanac, int64_t local)
{
    return timeline_by_wall_clock(almanac->ledger, local - almanac->shift);
}

/* The most that one occurrence overlaps [start, end), among those that begin in the period of start
 * or in the next periods - 1, or before. */
static int64_t overlap(const struct almanac *almanac, const struct recurring_span *when,
                       int64_t start, int64_t end, int64_t periods)
{
    if (when->recurrence == RECUR_ALWAYS)
        return end - start;
    if (when->recurrence == RECUR_ONCE)
        return MIN(end, when->end) - MAX(start, when->start);

    const int64_t period = when->recurrence == RECUR_DAILY ? DAY : WEEK;
    const int64_t length = when->end - when->start + (when->end > when->start ? 0 : period);
    int64_t own = (start + almanac->shift) / period;
    int64_t most = 0;

    own +=
        (time_of(almanac, (own + 1) * period) <= start) - (time_of(almanac, own * period) > start);

    /* A longer run meets nothing new after eight periods. */
    for (int64_t i = own - 1; i < own + MIN(periods, 9); i++) {
        const int64_t begins = time_of(almanac, i * period + when->start);
        const int64_t ends = time_of(almanac, i * period + when->start + length);

        if (when->recurrence == RECUR_WEEKLY || when->days & 1U << ((i + 7) % 7))
            most = MAX(most, MIN(end, ends) - MAX(start, begins));
    }
    return most;
}

static bool lists(const char *list, const char *name)
{
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", -1);

    return name && g_strv_contains((const char *const *)names, name);
}

static bool admits(const struct reservation *reservation, const struct audited_job *run)
{
    return lists(reservation->owner, run->user) ||
           lists(reservation->admits[CREDENTIAL_USER], run->user) ||
           lists(reservation->admits[CREDENTIAL_GROUP], run->group) ||
           lists(reservation->admits[CREDENTIAL_QUEUE], run->queue) ||
           lists(reservation->admits[CREDENTIAL_ACCOUNT], run->account) ||
           lists(reservation->admits[CREDENTIAL_QOS], run->qos);
}

/* By node. The caller frees it. */
static bool *held_nodes(const struct topology *grid, const struct reservation *reservation)
{
    bool *held = g_new0(bool, (gsize)grid->node_count + 1);
    g_auto(GStrv) hosts = g_strsplit(reservation->hosts ? reservation->hosts : "", ",", -1);
    g_auto(GStrv) patterns =
        g_strsplit(reservation->host_patterns ? reservation->host_patterns : "", ",", -1);

    for (char **text = patterns; *text; text++) {
        g_autoptr(GRegex) pattern = g_regex_new(*text, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);

        for (int32_t node = 0; pattern && node < grid->node_count; node++)
            held[node] |= g_regex_match(pattern, grid->nodes[node].name, 0, NULL);
    }
    for (int32_t node = 0; node < grid->node_count; node++)
        for (char **host = hosts; *host; host++)
            held[node] |= topology_node_has(grid, node, *host);
    return held;
}

static void check_reservation(const struct almanac *almanac, const struct reservation *reservation)
{
    const struct ledger *ledger = almanac->ledger;
    const int64_t periods =
        strcmp(ledger_option(ledger, "discipline"), "maui") == 0 ? reservation->depth : INT64_MAX;
    g_autofree bool *held = held_nodes(ledger->grid, reservation);

    for (int32_t i = 0; i < (int32_t)ledger->jobs->len; i++) {
        const struct audited_job *run = ledger_job(ledger, i);
        int32_t node = NONE;

        if ((run->exempt && !run->unsuspended) || run->end <= run->start)
            continue;
        for (struct node_cursor at = { 0 }; node == NONE && job_next_node(ledger, run, &at);)
            node = held[at.node] ? at.node : NONE;
        if (node != NONE &&
            overlap(almanac, &reservation->when, run->start, run_planned_end(run), periods) >
                reservation->max_overlap &&
            !admits(reservation, run))
            ledger_fault(ledger, run->origin,
                         "job %s starts at %s on node %s, and reservation %s does not admit it",
                         run->id, SECONDS(run->start), ledger->grid->nodes[node].name,
                         reservation->name);
    }
}

static bool are_for_same_jobs(const struct start_hours *a, const struct start_hours *b)
{
    return g_strcmp0(a->queue, b->queue) == 0 && a->longer_than == b->longer_than &&
           a->wider_than == b->wider_than;
}

static void check_hours(const struct almanac *almanac, const struct audited_job *run)
{
    const struct start_hours *first = almanac->policy->hours.items;

    for (int32_t i = 0; i < almanac->policy->hours.count; i++) {
        const struct start_hours *rule = &first[i];
        bool open = (rule->queue && g_strcmp0(rule->queue, run->queue) != 0) ||
                    (rule->longer_than && run->walltime <= rule->longer_than) ||
                    run->cores <= rule->wider_than;

        for (int32_t j = 0; j < almanac->policy->hours.count && !open; j++)
            open = are_for_same_jobs(rule, &first[j]) &&
                   overlap(almanac, &first[j].when, run->start, run->start + 1, 1) > 0;
        if (!open) {
            ledger_fault(almanac->ledger, run->origin, "job %s starts at %s, outside its hours",
                         run->id, SECONDS(run->start));
            return;
        }
    }
}

void policy_times_check(const struct ledger *ledger)
{
    const struct site_policy *policy = ledger->grid->rules.policy;
    const double of_week =
        json_number_value(json_object_get(ledger->summary, "time_of_week_at_zero"));
    const struct almanac almanac = { ledger, policy,
                                     WEEK + (int64_t)CLAMP(of_week * SECOND, 0, WEEK) };

    for (int32_t i = 0; policy && i < policy->reservations.count; i++)
        check_reservation(&almanac, &policy->reservations.items[i]);
    for (int32_t i = 0; i < (int32_t)ledger->jobs->len; i++) {
        const struct audited_job *run = ledger_job(ledger, i);

        if (policy && run->start != NEVER && run_is_bound(run) && !run->resumes)
            check_hours(&almanac, run);
        if (run->preempted &&
            !(policy && (site_policy_resolve(policy, CREDENTIAL_QUEUE, run->queue).preemptee ||
                         site_policy_resolve(policy, CREDENTIAL_QOS, run->qos).preemptee)))
            ledger_fault(ledger, run->origin, "job %s is preempted, which its queue does not allow",
                         run->id);
    }
}
