/* Fitted rules as the elements of a grid. */
#include "calibrate/rule.h"

#include "waiting/idle_spells.h"

#include <string.h>

/* Fair share keeps four windows to a half-life, and the decay is the fourth root of a half. */
#define WINDOWS_TO_HALVE 4
#define WINDOW_DECAY 0.84
#define WEEKEND 0x41
/* The hard level of a limit that is only soft. */
#define NO_HARD_LIMIT TOPOLOGY_MAX_CORES

static void add_change(struct topology *grid, struct condition_change subject, int64_t time,
                       enum condition condition, enum change_wording wording)
{
    subject.time = time;
    subject.condition = condition;
    subject.wording = wording;
    subject.dated = true;
    subject.fitted = wording != WORDING_ABSENT;
    topology_add_change(grid, subject);
}

static void add_offline(struct topology *grid, struct condition_change subject, int64_t start,
                        int64_t end)
{
    add_change(grid, subject, start, CONDITION_OFFLINE, WORDING_PLAIN);
    add_change(grid, subject, end, CONDITION_UP, WORDING_PLAIN);
}

static void add_absences(struct topology *grid, const GArray *absences,
                         const struct workload *workload)
{
    for (guint i = 0; i < absences->len; i++) {
        const struct absence *absence = &g_array_index(absences, struct absence, i);
        const struct condition_change node = { .element = ELEMENT_NODE,
                                               .index = topology_find_node(grid, absence->host) };

        if (node.index == NONE)
            continue;
        if (absence->start > workload->start) {
            add_offline(grid, node, absence->start, absence->end);
        } else {
            add_change(grid, node, 0, CONDITION_DOWN, WORDING_ABSENT);
            add_change(grid, node, absence->end, CONDITION_UP, WORDING_JOIN);
        }
    }
}

static void add_interval(struct topology *grid, const struct rule *rule, int32_t site)
{
    if (rule->kind == RULE_STOPPAGE) {
        add_offline(grid, (struct condition_change){ .element = ELEMENT_SITE, .index = site },
                    rule->start, rule->end);
        return;
    }
    topology_add_outage(grid, (struct outage){ .start = rule->start,
                                               .end = rule->end,
                                               .dated = true,
                                               .element = ELEMENT_SITE,
                                               .index = site,
                                               .fitted = true });
}

/* Gives the nodes a property that no node had, and returns it, to be freed with g_free. */
static char *mark_nodes(struct topology *grid, const bool *marked, const char *prefix,
                        const char *name)
{
    GString *property = g_string_append(g_string_new(prefix), name);

    g_strcanon(property->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
    while (topology_any_node_has(grid, property->str))
        g_string_append_c(property, '_');
    for (int32_t node = 0; node < grid->node_count; node++)
        if (marked[node])
            topology_add_property(grid, node, property->str);
    return g_string_free(property, FALSE);
}

/* kept gathers, by node, those that are some queue's own. */
static void add_queue_hosts(struct topology *grid, const char *queue,
                            const struct workload *workload, bool *kept)
{
    const struct queue_nodes nodes = queue_nodes_find(queue, workload, grid);
    g_autofree char *property = mark_nodes(grid, nodes.used, "queue-", queue);

    topology_add_queue_hosts(grid, (struct queue_hosts){ queue, property, true }, NULL);
    for (int32_t node = 0; node < grid->node_count; node++)
        kept[node] |= nodes.used[node];
    g_free(nodes.used);
}

/* The other queues stay off a queue's own nodes, unless the log shows one of them there. */
static void keep_others_out(struct topology *grid, const struct workload *workload,
                            const bool *kept)
{
    g_autofree bool *open = g_new(bool, (gsize)grid->node_count + 1);
    g_autofree bool *is_other = g_new0(bool, (gsize)names_count(workload->names) + 1);
    g_autofree char *property = NULL;

    for (int32_t node = 0; node < grid->node_count; node++)
        open[node] = !kept[node];
    for (int32_t row = 0; row < workload->job_count; row++) {
        const int32_t queue = workload_traits(workload, row)->queue;

        if (queue == NONE || topology_queue_property(grid, names_text(workload->names, queue)))
            continue;
        is_other[queue] = true;
        for (int32_t i = 0; i < workload_run(workload, row).hosts.count; i++) {
            const int32_t node = recorded_node(workload, grid, row, i);

            if (node != NONE)
                open[node] = true;
        }
    }
    if (!memchr(open, false, (size_t)grid->node_count))
        return;
    for (int32_t name = 0; name < names_count(workload->names); name++) {
        if (!is_other[name])
            continue;
        if (!property)
            property = mark_nodes(grid, open, "other-", "queues");
        topology_add_queue_hosts(
            grid, (struct queue_hosts){ names_text(workload->names, name), property, true }, NULL);
    }
}

static struct site_policy *policy_of(struct topology *grid)
{
    if (!grid->rules.policy)
        grid->rules.policy = site_policy_create();
    return grid->rules.policy;
}

/* One that the grid states keeps its own numbers, and is not marked. */
static struct credential_policy *credential_of(struct topology *grid, enum credential_kind kind,
                                               const char *name)
{
    struct site_policy *policy = policy_of(grid);
    const int32_t stated = policy->credentials.count;
    struct credential_policy *credential = site_policy_credential(policy, kind, name);

    credential->fitted |= policy->credentials.count > stated;
    return credential;
}

/* For what a plain limit cannot say. */
static void add_user_limit(struct topology *grid, const struct rule *rule)
{
    struct credential_policy *users = credential_of(grid, CREDENTIAL_USER, NULL);
    int64_t *levels = users->most[rule->limit.jobs == UNLIMITED ? MOST_CORES : MOST_JOBS];

    if (levels[LEVEL_HARD] > 0)
        return;
    levels[LEVEL_SOFT] = MIN(rule->limit.jobs, rule->limit.cores);
    levels[LEVEL_HARD] = rule->kind == RULE_SOFT_LIMIT ? NO_HARD_LIMIT : levels[LEVEL_SOFT];
    users->wide_alone |= rule->wide_alone;
}

/* A grid of a comparison may state a priority where the one that was fitted to had none. */
static void add_order(struct topology *grid, const struct queue_order *order)
{
    struct site_policy *policy = policy_of(grid);
    struct priority_policy *priority = &policy->priority;

    if (priority->stated)
        return;
    priority->stated = priority->fitted = priority->negative = true;
    priority->weights[WEIGHT_QUEUE] = order->queue_count > 0;
    for (int32_t i = 0; i < order->queue_count; i++)
        credential_of(grid, CREDENTIAL_QUEUE, order->queues[i])->priority = order->leads[i];
    if (order->share_weight <= 0 || policy->fair_share.metric != USAGE_NONE)
        return;
    priority->weights[WEIGHT_USER_SHARE + order->sharers] = order->share_weight;
    policy->fair_share =
        (struct fair_share_policy){ USAGE_CORES, order->half_life / WINDOWS_TO_HALVE,
                                    FAIR_SHARE_MAX_DEPTH, WINDOW_DECAY, true };
    /* Any target that is the same for all gives the same order. */
    credential_of(grid, order->sharers, NULL)->target = MAX(100 / order->sharer_count, 1);
}

static void add_hours(struct topology *grid, const struct rule *rule)
{
    struct site_policy *policy = policy_of(grid);
    struct start_hours hours = rule->hours;

    hours.queue = site_policy_keep(policy, hours.queue);
    hours.fitted = true;
    LIST_APPEND(policy->hours, hours);
    hours.when = (struct recurring_span){ .recurrence = RECUR_DAILY, .days = WEEKEND };
    if (rule->open_at_weekends)
        LIST_APPEND(policy->hours, hours);
}

struct topology *rules_apply(const rule_list *rules, const struct workload *workload,
                             const struct topology *grid)
{
    struct topology *copy = topology_copy(grid, NULL);
    g_autofree bool *kept = g_new0(bool, (gsize)grid->node_count + 1);

    for (int32_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->items[i];

        switch (rule->kind) {
        case RULE_OUTAGE:
        case RULE_STOPPAGE:
            for (int32_t site = 0; site < grid->site_count; site++)
                if (rule->site == NONE ? grid->sites[site].cores > 0 : site == rule->site)
                    add_interval(copy, rule, site);
            break;
        case RULE_ABSENT_HOSTS:
            add_absences(copy, rule->absences, workload);
            break;
        case RULE_LIMIT:
        case RULE_SOFT_LIMIT:
            if (rule->kind == RULE_SOFT_LIMIT || rule->wide_alone)
                add_user_limit(copy, rule);
            else
                topology_add_limit(copy, (struct site_limit){ rule->limit, true });
            break;
        case RULE_ORDER:
            add_order(copy, &rule->order);
            break;
        case RULE_HOURS:
            add_hours(copy, rule);
            break;
        case RULE_QUEUE_HOSTS:
            add_queue_hosts(copy, rule->limit.queue, workload, kept);
            break;
        case RULE_ONE_USER:
            copy->rules.one_user_per_node = copy->rules.one_user_fitted = true;
            break;
        case RULE_CYCLE:
            copy->rules.cycle = rule->cycle;
            copy->rules.cycle_fitted = true;
            break;
        }
    }
    if (copy->rules.queue_count > grid->rules.queue_count)
        keep_others_out(copy, workload, kept);
    return copy;
}
