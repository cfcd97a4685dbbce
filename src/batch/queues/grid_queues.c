#include "batch/queues/grid_queues.h"

#include "batch/attributes/custom_resources.h"
#include "batch/queues/queue_rules.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"
#include "resource/amounts.h"

#include <inttypes.h>

/* No count of licences is as large. */
#define LEAST_SIZE (1 << 20)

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
    if (limit->resource)
        add_entity_limit(attributes, "max_run_res", limit->resource, limit, limit->amount);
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

static void declare(struct attribute_list *server, const char *name, bool is_size, const char *flag)
{
    if (word_listed(BUILT_IN_RESOURCES, name) || attributes_find(server, RESOURCE_TYPE, name))
        return;
    list_add(server, RESOURCE_TYPE, name, is_size ? "size" : "long");
    list_add(server, RESOURCE_FLAG, name, flag);
}

void grid_declare_resources(const struct topology *grid, struct attribute_list *server)
{
    /* A size is known by its unit, so those come first. */
    for (int sizes = 1; sizes >= 0; sizes--) {
        for (int32_t i = 0; grid->consumable_count > 0 && i < grid->node_count; i++) {
            for (struct amount amount = { 0 }; amounts_next(grid->nodes[i].consumables, &amount);) {
                g_autofree char *name = g_strndup(amount.name, amount.name_length);

                if (!sizes || !g_ascii_isdigit(amount.next[-1]))
                    declare(server, name, sizes, "nh");
            }
        }
    }
    for (int32_t i = 0; i < grid->rules.limit_count; i++)
        if (grid->rules.limits[i].limit.resource)
            declare(server, grid->rules.limits[i].limit.resource,
                    grid->rules.limits[i].limit.amount >= LEAST_SIZE, "q");
}
