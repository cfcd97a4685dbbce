#include "calibrate/rule.h"

#include "study/infer_grid.h"
#include "study/window.h"

#include <inttypes.h>
#include <string.h>

const char *rule_kind_name(enum rule_kind kind)
{
    static const char *const names[] = {
        [RULE_OUTAGE] = "outage",
        [RULE_STOPPAGE] = "stoppage",
        [RULE_LIMIT] = "limit",
        [RULE_QUEUE_HOSTS] = "queue_hosts",
        [RULE_ONE_USER] = "one_user_per_node",
        [RULE_CYCLE] = "cycle",
    };

    return names[kind];
}

bool rule_same_subject(const struct rule *a, const struct rule *b)
{
    return a->kind == b->kind && a->site == b->site && a->end == b->end && a->cycle == b->cycle &&
           a->limit.queue == b->limit.queue && a->limit.scope == b->limit.scope &&
           a->limit.name == b->limit.name &&
           (a->limit.jobs == UNLIMITED) == (b->limit.jobs == UNLIMITED);
}

int32_t recorded_node(const struct workload *workload, const struct topology *grid, int32_t row,
                      int32_t share)
{
    const char *origin = names_text(workload->names, workload_traits(workload, row)->origin);
    const int32_t host =
        workload->shares.items[workload_run(workload, row).hosts.first + share].host;

    return infer_node_of_host(grid, names_text(workload->hosts, host),
                              origin ? topology_find_site(grid, origin) : NONE);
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

    g_string_append_printf(out, "at most %" PRId64 " running %s%s", most,
                           limit->jobs == UNLIMITED ? "core" : "job", most == 1 ? "" : "s");
    if (limit->name)
        g_string_append_printf(out, " for %s %s", scope, limit->name);
    else if (limit->scope != LIMIT_ALL)
        g_string_append_printf(out, " for each %s", scope);
    if (limit->queue)
        g_string_append_printf(out, " in queue %s", limit->queue);
    if (rule->peak > most)
        g_string_append_printf(out, " (in effect: the log has up to %" PRId64 ")", rule->peak);
}

char *rule_describe(const struct rule *rule, const struct workload *workload,
                    const struct topology *grid)
{
    GString *out = g_string_new(NULL);

    if (rule->kind == RULE_OUTAGE || rule->kind == RULE_STOPPAGE) {
        g_string_append(out, rule->kind == RULE_OUTAGE ? "outage with draining" : "no job starts");
        if (rule->site != NONE)
            g_string_append_printf(out, " at %s", grid->sites[rule->site].name);
        g_string_append_printf(out, " from %s to %s", window_describe(workload, rule->start).text,
                               window_describe(workload, rule->end).text);
    } else if (rule->kind == RULE_LIMIT) {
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

/* ---- In a grid ---- */

static void add_change(struct topology *grid, int32_t site, int64_t time, enum condition condition)
{
    topology_add_change(grid, (struct condition_change){ .time = time,
                                                         .dated = true,
                                                         .element = ELEMENT_SITE,
                                                         .index = site,
                                                         .condition = condition,
                                                         .fitted = true });
}

static void add_interval(struct topology *grid, const struct rule *rule, int32_t site)
{
    if (rule->kind == RULE_STOPPAGE) {
        add_change(grid, site, rule->start, CONDITION_OFFLINE);
        add_change(grid, site, rule->end, CONDITION_UP);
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
        case RULE_LIMIT:
            topology_add_limit(copy, (struct site_limit){ rule->limit, true });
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
