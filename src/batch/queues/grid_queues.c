#include "batch/queues/grid_queues.h"

#include "batch/queues/queue_rules.h"
#include "lib/base/units.h"

#include <inttypes.h>

static void add_name(GPtrArray *names, const char *name)
{
    if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (char *)name);
}

static void add_policy_names(GPtrArray *names, const struct site_policy *policy)
{
    for (int32_t i = 0; i < policy->credentials.count; i++)
        if (policy->credentials.items[i].kind == CREDENTIAL_QUEUE)
            add_name(names, policy->credentials.items[i].name);
    for (int32_t i = 0; i < policy->hours.count; i++)
        add_name(names, policy->hours.items[i].queue);
    for (int32_t i = 0; i < policy->reservations.count; i++) {
        const char *list = policy->reservations.items[i].admits[CREDENTIAL_QUEUE];
        g_auto(GStrv) queues = g_strsplit(list ? list : "", ",", -1);

        for (char **queue = queues; *queue; queue++)
            add_name(names, g_intern_string(*queue));
    }
}

GPtrArray *grid_queue_names(const struct site_rules *rules)
{
    GPtrArray *names = g_ptr_array_new();

    for (int32_t i = 0; i < rules->queue_count; i++)
        add_name(names, rules->queues[i].queue);
    for (int32_t i = 0; i < rules->limit_count; i++)
        add_name(names, rules->limits[i].limit.queue);
    if (rules->policy)
        add_policy_names(names, rules->policy);
    return names;
}

/* In PBS Pro's form, which can state any limit. */
static void add_entity_limit(struct attribute_list *attributes, const char *name,
                             const char *resource, const struct run_limit *limit, int64_t most)
{
    const char *before = attributes_value(attributes, name, resource);
    const char *generic = limit->scope == LIMIT_ALL ? "PBS_ALL" : "PBS_GENERIC";
    g_autofree char *value = g_strdup_printf("%s%s[%c:%s=%" PRId64 "]", before ? before : "",
                                             before ? "," : "", LIMIT_SCOPE_LETTERS[limit->scope],
                                             limit->name ? limit->name : generic, most);

    list_set(attributes, name, resource, value);
}

static void add_limit(struct attribute_list *attributes, const struct run_limit *limit)
{
    const char *torques = queue_limit_name(limit->scope);

    if (limit->cores != UNLIMITED)
        add_entity_limit(attributes, "max_run_res", "ncpus", limit, limit->cores);
    if (limit->jobs == UNLIMITED)
        return;
    /* Torque's own attributes name nobody, and take 0 for no limit. */
    if (limit->name || limit->jobs == 0 || attributes_find(attributes, torques, NULL))
        add_entity_limit(attributes, "max_run", NULL, limit, limit->jobs);
    else
        list_add_number(attributes, torques, NULL, limit->jobs);
}

void grid_queue_attributes(const struct site_rules *rules, const char *queue,
                           struct attribute_list *attributes)
{
    for (int32_t i = 0; i < rules->queue_count; i++)
        if (g_strcmp0(rules->queues[i].queue, queue) == 0)
            list_set(attributes, "resources_default", "neednodes", rules->queues[i].property);
    for (int32_t i = 0; i < rules->limit_count; i++)
        if (g_strcmp0(rules->limits[i].limit.queue, queue) == 0)
            add_limit(attributes, &rules->limits[i].limit);
}
