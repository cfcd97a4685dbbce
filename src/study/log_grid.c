#include "study/log_grid.h"

#include "study/host_kinds.h"

#include <string.h>

#define MOST_NAMED 8

struct completion {
    struct topology *grid;
    const struct workload *workload;
    int32_t *nodes; /* by host; NONE where the grid lacks it */
    int32_t host_count;
    GPtrArray *added; /* what was inferred, in words */
};

static bool add_gpus(const struct completion *completion)
{
    const struct logged_host *hosts = completion->workload->logged_hosts;
    bool any = false;

    for (int32_t node = 0; node < completion->grid->node_count; node++)
        if (completion->grid->nodes[node].gpus > 0)
            return false;
    for (int32_t host = 0; host < completion->host_count; host++) {
        if (hosts[host].gpus > 0 && completion->nodes[host] == NONE)
            return false;
        any = any || hosts[host].gpus > 0;
    }
    for (int32_t host = 0; host < completion->host_count; host++)
        if (hosts[host].gpus > 0)
            completion->grid->nodes[completion->nodes[host]].gpus = hosts[host].gpus;
    return any;
}

/* A node with other cores than its host's is another machine, whose memory the log does not show.
 */
static bool add_memory(const struct completion *completion)
{
    const struct logged_host *hosts = completion->workload->logged_hosts;
    g_autofree int64_t *memory = host_kinds_memory(completion->workload);
    struct node *nodes = completion->grid->nodes;
    bool any = false;

    for (int32_t node = 0; node < completion->grid->node_count; node++)
        if (nodes[node].memory != UNLIMITED)
            return false;
    for (int32_t host = 0; host < completion->host_count; host++)
        if (hosts[host].memory > 0 && completion->nodes[host] == NONE)
            return false;
    for (int32_t host = 0; host < completion->host_count; host++) {
        if (memory[host] != UNLIMITED && completion->nodes[host] != NONE &&
            nodes[completion->nodes[host]].cores == hosts[host].cores) {
            nodes[completion->nodes[host]].memory = memory[host];
            any = true;
        }
    }
    return any;
}

/* As for qsub, a node that has VALUE meets a request for NAME=VALUE. One with enough GPUs meets a
 * request to share them. */
static bool add_by_value(struct topology *grid, const char *property)
{
    const char *equals = strchr(property, '=');
    const int32_t gpus = workload_shared_gpus(property);
    bool any = false;

    for (int32_t node = 0; (equals || gpus > 0) && node < grid->node_count; node++) {
        if (equals ? topology_node_has(grid, node, equals + 1) : grid->nodes[node].gpus >= gpus) {
            topology_add_property(grid, node, property);
            any = true;
        }
    }
    return any;
}

static bool add_by_hosts(const struct completion *completion, const char *property,
                         const struct index_list *hosts)
{
    for (int32_t i = 0; i < hosts->count; i++)
        if (completion->nodes[hosts->items[i]] == NONE)
            return false;
    for (int32_t i = 0; i < hosts->count; i++)
        topology_add_property(completion->grid, completion->nodes[hosts->items[i]], property);
    return true;
}

static bool names_partition(const char *properties)
{
    return properties && (g_str_has_prefix(properties, PARTITION_PREFIX) ||
                          strstr(properties, " " PARTITION_PREFIX));
}

/* Where nodes have partitions, one that states none would stay idle. It joins the largest, unless
 * the log shows it to be in none. */
static bool fill_partition(const struct completion *completion, const char *largest)
{
    const struct workload *workload = completion->workload;
    struct topology *grid = completion->grid;
    g_autofree bool *apart = g_new0(bool, (gsize)grid->node_count + 1);
    bool described = false;
    bool any = false;

    for (int32_t host = 0; host < completion->host_count; host++) {
        const struct logged_host *logged = &workload->logged_hosts[host];
        bool in_none = logged->cores > 0;

        for (int32_t i = 0; i < logged->properties.count; i++)
            in_none = in_none &&
                      !names_partition(names_text(workload->names, logged->properties.items[i]));
        if (completion->nodes[host] != NONE)
            apart[completion->nodes[host]] = in_none;
    }
    for (int32_t node = 0; node < grid->node_count; node++)
        described = described || names_partition(grid->nodes[node].properties);
    for (int32_t node = 0; described && node < grid->node_count; node++) {
        if (!apart[node] && !names_partition(grid->nodes[node].properties)) {
            topology_add_property(grid, node, largest);
            any = true;
        }
    }
    return any;
}

static void add_properties(const struct completion *completion)
{
    const struct workload *workload = completion->workload;
    const int32_t count = names_count(workload->names);
    g_autofree struct index_list *hosts = g_new0(struct index_list, (gsize)count + 1); /* by name */
    const char *largest = NULL;
    int32_t most = 0;

    for (int32_t host = 0; host < completion->host_count; host++)
        for (int32_t i = 0; i < workload->logged_hosts[host].properties.count; i++)
            index_list_add(&hosts[workload->logged_hosts[host].properties.items[i]], host);
    for (int32_t name = 0; name < count; name++) {
        const char *property = names_text(workload->names, name);

        if (hosts[name].count > 0 && !topology_any_node_has(completion->grid, property) &&
            (add_by_value(completion->grid, property) ||
             add_by_hosts(completion, property, &hosts[name])))
            g_ptr_array_add(completion->added, g_strdup(property));
        if (hosts[name].count > most && names_partition(property)) {
            most = hosts[name].count;
            largest = property;
        }
        index_list_clear(&hosts[name]);
    }
    if (largest && fill_partition(completion, largest))
        g_ptr_array_insert(completion->added, 0,
                           g_strdup_printf("%s for the nodes in no partition", largest));
}

struct topology *log_grid_complete(const struct topology *grid, const struct workload *workload,
                                   GString *how)
{
    const int32_t host_count = names_count(workload->hosts);
    g_autofree int32_t *nodes = g_new(int32_t, (gsize)host_count + 1);
    g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func(g_free);
    const struct completion completion = { topology_copy(grid, NULL), workload, nodes, host_count,
                                           added };

    for (int32_t host = 0; host < host_count; host++)
        nodes[host] = topology_find_node(grid, names_text(workload->hosts, host));

    const bool gpus_added = add_gpus(&completion);

    add_properties(&completion);
    if (gpus_added)
        g_ptr_array_insert(added, 0, g_strdup("GPUs"));
    if (add_memory(&completion))
        g_ptr_array_insert(added, 0, g_strdup("memory"));
    if (added->len == 0) {
        topology_destroy(completion.grid);
        return NULL;
    }
    g_string_append(how, "inferred from the log, as the grid file does not describe it:");
    for (guint i = 0; i < MIN(added->len, MOST_NAMED); i++)
        g_string_append_printf(how, "%s %s", i > 0 ? "," : "", (const char *)added->pdata[i]);
    if (added->len > MOST_NAMED)
        g_string_append_printf(how, " and %u more", added->len - MOST_NAMED);
    return completion.grid;
}
