#include "calibrate/rule.h"

#include "study/window.h"
#include "text/wording.h"
#include "waiting/idle_spells.h"

#include <inttypes.h>
#include <math.h>

#define SHOWN_ABSENCES 3

const char *rule_kind_name(enum rule_kind kind)
{
    static const char *const names[] = {
        [RULE_OUTAGE] = "outage",
        [RULE_STOPPAGE] = "stoppage",
        [RULE_ABSENT_HOSTS] = "absent_hosts",
        [RULE_LIMIT] = "limit",
        [RULE_SOFT_LIMIT] = "soft_limit",
        [RULE_ORDER] = "order",
        [RULE_HOURS] = "hours",
        [RULE_QUEUE_HOSTS] = "queue_hosts",
        [RULE_ONE_USER] = "one_user_per_node",
        [RULE_CYCLE] = "cycle",
    };

    return names[kind];
}

static bool same_hours(const struct rule *a, const struct rule *b)
{
    return a->hours.queue == b->hours.queue && a->hours.longer_than == b->hours.longer_than &&
           a->hours.wider_than == b->hours.wider_than &&
           a->hours.when.recurrence == b->hours.when.recurrence &&
           a->open_at_weekends == b->open_at_weekends;
}

bool rule_same_subject(const struct rule *a, const struct rule *b)
{
    return a->kind == b->kind && a->site == b->site && a->end == b->end && a->cycle == b->cycle &&
           a->limit.queue == b->limit.queue && a->limit.scope == b->limit.scope &&
           a->limit.name == b->limit.name &&
           (a->limit.jobs == UNLIMITED) == (b->limit.jobs == UNLIMITED) && same_hours(a, b) &&
           a->order.queue_count == b->order.queue_count && a->order.half_life == b->order.half_life;
}

bool rules_have_subject(const rule_list *rules, const struct rule *rule)
{
    for (int32_t i = 0; i < rules->count; i++)
        if (rule_same_subject(rule, &rules->items[i]))
            return true;
    return false;
}

struct queue_nodes queue_nodes_find(const char *queue, const struct workload *workload,
                                    const struct topology *grid)
{
    struct queue_nodes nodes = { .used = g_new0(bool, (gsize)grid->node_count + 1),
                                 .complete = true };
    g_autofree int64_t *first_visits = g_new(int64_t, (gsize)grid->node_count + 1);

    for (int32_t row = 0; row < workload->job_count; row++) {
        if (names_text(workload->names, workload_traits(workload, row)->queue) != queue)
            continue;
        for (int32_t i = 0; i < workload_run(workload, row).hosts.count; i++) {
            const int32_t node = recorded_node(workload, grid, row, i);

            if (node == NONE) {
                nodes.complete = false;
                continue;
            }
            if (!nodes.used[node])
                first_visits[nodes.count++] = nodes.visits;
            nodes.used[node] = true;
            nodes.visits++;
        }
    }
    for (int32_t i = 0; i < nodes.count; i++)
        nodes.late_count += 2 * first_visits[i] > nodes.visits;
    return nodes;
}

/* ---- In words ---- */

static void describe_limit(GString *out, const struct rule *rule)
{
    const struct run_limit *limit = &rule->limit;
    const int64_t most = MIN(limit->jobs, limit->cores);
    const char *scope = limit->scope == LIMIT_USER ? "user" : "group";

    g_string_append_printf(out, "%s %" PRId64 " running %s%s",
                           rule->kind == RULE_SOFT_LIMIT ? "a soft limit of" : "at most", most,
                           limit->jobs == UNLIMITED ? "core" : "job", most == 1 ? "" : "s");
    if (limit->name)
        g_string_append_printf(out, " for %s %s", scope, limit->name);
    else if (limit->scope != LIMIT_ALL)
        g_string_append_printf(out, " for each %s", scope);
    if (limit->queue)
        g_string_append_printf(out, " in queue %s", limit->queue);
    if (rule->wide_alone)
        g_string_append(out, ", or one wider job");
    if (rule->peak > most)
        g_string_append_printf(out, " (in effect: the log has up to %" PRId64 ")", rule->peak);
}

static void describe_absences(GString *out, const GArray *absences, const struct workload *workload)
{
    for (guint i = 0; i < MIN(absences->len, SHOWN_ABSENCES); i++) {
        const struct absence *absence = &g_array_index(absences, struct absence, i);

        g_string_append_printf(out, i ? ", %s" : "host %s was absent", absence->host);
        if (absence->start > workload->start)
            g_string_append_printf(out, " from %s", window_describe(workload, absence->start).text);
        g_string_append_printf(out, " until %s", window_describe(workload, absence->end).text);
    }
    if (absences->len > SHOWN_ABSENCES)
        g_string_append_printf(out, ", and %s more", count_of(absences->len - SHOWN_ABSENCES).text);
}

static void describe_order(GString *out, const struct queue_order *order)
{
    for (int32_t i = 0; i < order->queue_count; i++)
        g_string_append_printf(out, i ? ", %s %s %s" : "jobs of queue %s go as if they came %s %s",
                               order->queues[i], describe_time(ABS(order->leads[i]) * MINUTE).text,
                               order->leads[i] > 0 ? "sooner" : "later");
    if (order->share_weight > 0)
        g_string_append_printf(out,
                               "%sfair share among %s: each 1%% of recent use, which halves in %s, "
                               "is like coming %s later",
                               order->queue_count ? ", and " : "",
                               order->sharers == CREDENTIAL_USER ? "users" : "groups",
                               describe_time(order->half_life).text,
                               duration_of(order->share_weight * 60).text);
}

static void describe_hour(GString *out, const struct recurring_span *when, int64_t time)
{
    static const char *const days[] = { "Sunday",   "Monday", "Tuesday", "Wednesday",
                                        "Thursday", "Friday", "Saturday" };

    if (when->recurrence == RECUR_WEEKLY)
        g_string_append_printf(out, "%s ", days[time / DAY]);
    g_string_append_printf(out, "%02d:00", (int)(time % DAY / HOUR));
}

static void describe_hours(GString *out, const struct rule *rule)
{
    const struct start_hours *hours = &rule->hours;

    g_string_append(out, "jobs");
    if (hours->queue)
        g_string_append_printf(out, " of queue %s", hours->queue);
    if (hours->longer_than)
        g_string_append_printf(out, " of over %s", describe_time(hours->longer_than).text);
    if (hours->wider_than)
        g_string_append_printf(out, " of over %" PRId64 " core%s", hours->wider_than,
                               plural(hours->wider_than));
    g_string_append(out, " start only from ");
    describe_hour(out, &hours->when, hours->when.start);
    g_string_append(out, " to ");
    describe_hour(out, &hours->when, hours->when.end);
    if (rule->open_at_weekends)
        g_string_append(out, " and at weekends");
}

char *rule_describe(const struct rule *rule, const struct workload *workload,
                    const struct topology *grid)
{
    GString *out = g_string_new(NULL);

    if (rule_is_interval(rule)) {
        g_string_append(out, rule->kind == RULE_OUTAGE ? "outage with draining" : "no job starts");
        if (rule->site != NONE)
            g_string_append_printf(out, " at %s", grid->sites[rule->site].name);
        g_string_append_printf(out, " from %s to %s", window_describe(workload, rule->start).text,
                               window_describe(workload, rule->end).text);
    } else if (rule->kind == RULE_ABSENT_HOSTS) {
        describe_absences(out, rule->absences, workload);
    } else if (rule->kind == RULE_ORDER) {
        describe_order(out, &rule->order);
    } else if (rule->kind == RULE_HOURS) {
        describe_hours(out, rule);
    } else if (rule->kind == RULE_LIMIT || rule->kind == RULE_SOFT_LIMIT) {
        describe_limit(out, rule);
    } else if (rule->kind == RULE_QUEUE_HOSTS) {
        const struct queue_nodes nodes = queue_nodes_find(rule->limit.queue, workload, grid);

        g_string_append_printf(out, "queue %s runs on %d of the %d nodes", rule->limit.queue,
                               nodes.count, grid->node_count);
        g_free(nodes.used);
    } else if (rule->kind == RULE_ONE_USER) {
        g_string_append(out, "one user per node");
    } else {
        g_string_append_printf(out, "the scheduler acts every %s", describe_time(rule->cycle).text);
    }
    return g_string_free(out, FALSE);
}
