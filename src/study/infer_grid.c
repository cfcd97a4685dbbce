#include "study/infer_grid.h"

#include "base/select.h"
#include "gridfile/fabric.h"
#include "study/host_kinds.h"
#include "workload/task_graph.h"

#include <stdlib.h>
#include <string.h>

#define SITE_NAME "cluster"

static struct node plain_node(const char *name, int32_t site, int32_t cores)
{
    return (struct node){ .name = name,
                          .site = site,
                          .cores = cores,
                          .speed = FACTOR_ONE,
                          .memory = UNLIMITED,
                          .rate = UNLIMITED };
}

static int add_pool(struct topology *grid, int32_t site, int64_t cores, struct error *err)
{
    g_autofree char *name = grid->site_count > 1
                                ? g_strconcat(grid->sites[site].name, "-pool", NULL)
                                : g_strdup("pool");
    const struct node pool = plain_node(name, site, (int32_t)CLAMP(cores, 1, INT32_MAX));

    return topology_add_node(grid, &pool, err) < 0 ? -1 : 0;
}

/* Adds a site for each origin, in the order of the rows, or one for all. Returns the site of each
 * of the workload's traits, which the caller frees. */
static int32_t *add_origins(struct topology *grid, const struct workload *workload)
{
    int32_t *sites = g_new0(int32_t, workload->traits->len);
    g_autofree bool *seen = g_new0(bool, workload->traits->len);

    for (int32_t row = 0; row < workload->job_count; row++) {
        const int32_t traits = workload_job(workload, row).traits;
        const int32_t origin = workload_traits(workload, row)->origin;

        if (origin == NONE || seen[traits])
            continue;
        seen[traits] = true;
        /* Adding a site again fails, and does no harm. */
        topology_add_site(grid, names_text(workload->names, origin), NULL);
        sites[traits] = topology_find_site(grid, names_text(workload->names, origin));
    }
    if (grid->site_count == 0)
        topology_add_site(grid, SITE_NAME, NULL);
    return sites;
}

struct site_host {
    int32_t site, host;
    int32_t peers; /* as in host_kinds.h */
    bool roomy;    /* it has far more memory than the usual host */
};

/* A job takes the first nodes that fit, so those with GPUs, much memory or anything that is scarce
 * come last, or others would fill them. */
static int compare_site_hosts(const void *a, const void *b, void *context)
{
    const struct workload *workload = context;
    const struct names *hosts = workload->hosts;
    const struct site_host *x = a;
    const struct site_host *y = b;
    const int gpus =
        (workload->logged_hosts[x->host].gpus > 0) - (workload->logged_hosts[y->host].gpus > 0);

    if (x->site != y->site)
        return x->site - y->site;
    if (gpus != 0 || x->peers != y->peers)
        return gpus != 0 ? gpus : y->peers - x->peers;
    if (x->roomy != y->roomy)
        return x->roomy - y->roomy;
    return names_compare(names_text(hosts, x->host), names_text(hosts, y->host));
}

static int64_t median_of(const int64_t *amounts, int32_t count)
{
    g_autofree int64_t *copy = g_memdup2(amounts, (gsize)count * sizeof *amounts);

    return count > 0 ? nth_smallest(copy, count, (count - 1) / 2) : 0;
}

/* Each host once for each site whose jobs used it, in the order of the nodes. */
static GArray *list_hosts(const struct workload *workload, const int32_t *sites,
                          const int64_t *memory)
{
    g_autofree int32_t *peers = host_kinds_peers(workload, memory);
    const int64_t usual = median_of(memory, names_count(workload->hosts));
    GArray *used = g_array_new(FALSE, FALSE, sizeof(struct site_host));
    const int32_t host_count = names_count(workload->hosts);
    g_autofree struct index_list *users = g_new0(struct index_list, (gsize)host_count);

    for (int32_t row = 0; row < workload->job_count; row++) {
        const struct slice hosts = workload_run(workload, row).hosts;
        const int32_t site = sites[workload_job(workload, row).traits];

        for (int32_t i = hosts.first; i < hosts.first + hosts.count; i++) {
            const int32_t host = workload->shares.items[i].host;
            const struct site_host use = { site, host, peers[host],
                                           memory[host] - usual > usual / 2 };

            if (!index_list_has(&users[use.host], use.site)) {
                index_list_add(&users[use.host], use.site);
                g_array_append_val(used, use);
            }
        }
    }
    for (int32_t host = 0; host < host_count; host++)
        index_list_clear(&users[host]);
    g_array_sort_with_data(used, compare_site_hosts, (void *)workload);
    return used;
}

static char *name_at_site(const struct topology *grid, const char *host, int32_t site)
{
    return g_strconcat(host, ".", grid->sites[site].name, NULL);
}

int32_t infer_node_of_host(const struct topology *grid, const char *host, int32_t origin)
{
    const int32_t node = topology_find_node(grid, host);

    if (node == NONE || origin == NONE || grid->nodes[node].site == origin)
        return node;

    g_autofree char *name = name_at_site(grid, host, origin);
    const int32_t own = topology_find_node(grid, name);

    return own == NONE ? node : own;
}

static int compare_names(const void *a, const void *b)
{
    return names_compare(*(const char *const *)a, *(const char *const *)b);
}

/* NULL for none. A node has its own name without saying. */
static char *list_properties(const struct workload *workload, int32_t host)
{
    const struct index_list *properties = &workload->logged_hosts[host].properties;
    g_autoptr(GPtrArray) words = g_ptr_array_new();

    for (int32_t i = 0; i < properties->count; i++) {
        const char *word = names_text(workload->names, properties->items[i]);

        if (strcmp(word, names_text(workload->hosts, host)) != 0)
            g_ptr_array_add(words, (char *)word);
    }
    if (words->len == 0)
        return NULL;
    g_ptr_array_sort(words, compare_names);
    g_ptr_array_add(words, NULL);
    return g_strjoinv(" ", (char **)words->pdata);
}

static int infer_from_log(struct topology *grid, const struct workload *workload,
                          const int32_t *sites, GString *how, struct error *err)
{
    g_autofree int64_t *memory = host_kinds_memory(workload);
    g_autoptr(GArray) used = list_hosts(workload, sites, memory);
    int64_t repeated_cores = 0;

    if (used->len == 0) {
        g_string_append(how, "invented: one core, as no job in the log ran on any host");
        return add_pool(grid, 0, 1, err);
    }
    for (guint i = 0; i < used->len; i++) {
        const struct site_host use = g_array_index(used, struct site_host, i);
        const struct logged_host *host = &workload->logged_hosts[use.host];
        struct node node = plain_node(names_text(workload->hosts, use.host), use.site, host->cores);
        g_autofree char *properties = list_properties(workload, use.host);
        g_autofree char *name = NULL;

        node.gpus = host->gpus;
        node.memory = memory[use.host];
        node.properties = properties;
        if (topology_find_node(grid, node.name) != NONE) {
            name = name_at_site(grid, node.name, use.site);
            node.name = name;
            repeated_cores += node.cores;
        }
        if (topology_add_node(grid, &node, err) < 0)
            return -1;
    }
    g_string_append(how, "inferred from the hosts and slots that the log's jobs used");
    if (repeated_cores > 0)
        g_string_append_printf(
            how, "; invented: %d of the cores, as a host that several sites used counts in each",
            (int)repeated_cores);
    return 0;
}

/* What a site needs to run the widest of the workload's jobs. */
struct demand {
    int64_t cores;
    int64_t nodes; /* 0 if no job asks for nodes */
    int32_t node_cores, node_gpus;
    int64_t speed;
    struct names *hosts, *properties;
};

static void add_demand(struct demand *demand, const struct shape *shape)
{
    int64_t nodes = 0;

    demand->cores = MAX(demand->cores, shape_cores(shape));
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];
        g_auto(GStrv) properties = g_strsplit(chunk->properties ? chunk->properties : "", ":", -1);

        nodes += shape->arrangement == ARRANGE_FREE ? 0 : chunk->count;
        demand->speed = MAX(demand->speed, chunk->speed);
        demand->node_cores = MAX(demand->node_cores, chunk->cores);
        demand->node_gpus = MAX(demand->node_gpus, chunk->gpus);
        names_add(demand->hosts, chunk->host);
        for (char **property = properties; *property; property++)
            names_add(demand->properties, *property);
    }
    demand->nodes = MAX(demand->nodes, nodes);
}

/* A start takes cores, and an end, which comes first within an instant, gives them back. */
struct use_change {
    int64_t time;
    int32_t site, cores;
};

static int compare_changes(const void *a, const void *b)
{
    const struct use_change *x = a;
    const struct use_change *y = b;

    if (x->time != y->time)
        return x->time < y->time ? -1 : 1;
    return (x->cores > y->cores) - (x->cores < y->cores);
}

/* The most cores that each site's jobs held at once, or that one asked for. A job with no recorded
 * wait counts only under at_once, as though it had none. The caller frees the result. */
static int64_t *find_peaks(const struct workload *workload, const int32_t *sites,
                           int32_t site_count, bool at_once)
{
    g_autofree struct use_change *changes =
        g_new(struct use_change, 2 * (gsize)workload->job_count + 1);
    g_autofree int64_t *used = g_new0(int64_t, (gsize)site_count);
    int64_t *peaks = g_new0(int64_t, (gsize)site_count);
    size_t count = 0;

    for (int32_t row = 0; row < workload->job_count; row++) {
        const struct workload_job job = workload_job(workload, row);
        const int64_t recorded = workload_run(workload, row).start;
        const int64_t start = recorded == NEVER ? job.submit : recorded;
        const int32_t site = sites[job.traits];
        const int32_t cores = (int32_t)shape_cores(workload_shape(workload, row));

        if (workload_traits(workload, row)->background == BACKGROUND_DELETED)
            continue;
        peaks[site] = MAX(peaks[site], cores);
        if (recorded == NEVER && !at_once)
            continue;
        changes[count++] = (struct use_change){ start, site, cores };
        /* A job that takes no time still needs its cores free. */
        changes[count++] =
            (struct use_change){ start + MAX(job.runtime, recorded != NEVER), site, -cores };
    }
    qsort(changes, count, sizeof *changes, compare_changes);
    for (size_t i = 0; i < count; i++) {
        const int32_t site = changes[i].site;

        used[site] += changes[i].cores;
        peaks[site] = MAX(peaks[site], used[site]);
    }
    return peaks;
}

static bool has_recorded_start(const struct workload *workload)
{
    for (int32_t row = 0; row < workload->job_count; row++)
        if (workload_run(workload, row).start != NEVER)
            return true;
    return false;
}

/* Traces show a little more use than their MaxProcs, which counts only for the recorded starts. */
static int add_one_pool(struct topology *grid, const struct workload *workload,
                        const int32_t *sites, bool as_recorded, GString *how, struct error *err)
{
    const bool recorded = has_recorded_start(workload);
    const int32_t stated = workload->pool_cores ? workload->pool_cores : workload->pool_nodes;
    g_autofree int64_t *peak = workload->pool_cores && !(as_recorded && recorded)
                                   ? g_new0(int64_t, 1)
                                   : find_peaks(workload, sites, 1, as_recorded && recorded);

    if (stated > 0 && stated >= *peak)
        g_string_append_printf(how, "inferred: one pool of the header's %s",
                               workload->pool_cores ? "MaxProcs" : "MaxNodes");
    else
        g_string_append(how, recorded ? "inferred: one pool of the recorded peak use"
                                      : "inferred: one pool as wide as the widest job");
    return add_pool(grid, 0, MAX(stated, *peak), err);
}

static int infer_from_trace(struct topology *grid, const struct workload *workload,
                            const int32_t *sites, bool as_recorded, GString *how, struct error *err)
{
    if (workload->job_count == 0 || workload_traits(workload, 0)->origin == NONE)
        return add_one_pool(grid, workload, sites, as_recorded, how, err);

    g_autofree int64_t *peaks = find_peaks(workload, sites, grid->site_count, true);

    g_string_append(how, "inferred: a pool at each site, of its peak concurrent use");
    for (int32_t site = 0; site < grid->site_count; site++)
        if (add_pool(grid, site, peaks[site], err) < 0)
            return -1;
    return 0;
}

static int add_nodes(struct topology *grid, int32_t site, const struct demand *demand,
                     struct error *err)
{
    const int64_t cores = demand->nodes ? demand->node_cores : demand->cores;
    const int64_t count = MAX(demand->nodes, scale_up(demand->cores, 1, cores));
    g_autoptr(GString) properties = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    struct node node = plain_node(NULL, site, (int32_t)cores);

    for (int32_t i = 0; i < names_count(demand->properties); i++)
        if (topology_find_site(grid, names_text(demand->properties, i)) == NONE)
            g_string_append_printf(properties, "%s%s", properties->len ? " " : "",
                                   names_text(demand->properties, i));
    node.gpus = demand->node_gpus;
    node.speed = MAX(node.speed, demand->speed);
    node.properties = properties->len ? properties->str : NULL;
    for (int32_t i = 0; site == 0 && i < names_count(demand->hosts); i++) {
        node.name = names_text(demand->hosts, i);
        if (topology_add_node(grid, &node, err) < 0)
            return -1;
    }
    for (int32_t number = 1; grid->sites[site].nodes.count < count; number++) {
        g_string_printf(name, "%s-%d", grid->sites[site].name, number);
        node.name = name->str;
        if (topology_find_node(grid, node.name) == NONE && topology_add_node(grid, &node, err) < 0)
            return -1;
    }
    return 0;
}

/* The most cores that the tasks could use at once, under either way of dispatching them. */
static int64_t greatest_width(const struct workload *workload)
{
    const size_t count = 2 * (size_t)workload->job_count;
    g_autofree struct use_change *changes = g_new(struct use_change, count);
    g_autofree int64_t *segments = g_new0(int64_t, (gsize)workload->job_count + 1);
    g_auto(task_graph_t) graph = { 0 };
    int64_t used = 0;
    int64_t most = 1;

    task_graph_build(&graph, workload);
    for (int32_t row = 0; row < workload->job_count; row++) {
        const int32_t cores = (int32_t)shape_cores(workload_shape(workload, row));

        changes[2 * (size_t)row] = (struct use_change){ graph.starts[row], 0, cores };
        /* A task that takes no time still needs its cores free. */
        changes[2 * (size_t)row + 1] =
            (struct use_change){ MAX(graph.ends[row], graph.starts[row] + 1), 0, -cores };
        segments[graph.segments[row]] += cores;
        most = MAX(most, segments[graph.segments[row]]);
    }
    qsort(changes, count, sizeof *changes, compare_changes);
    for (size_t i = 0; i < count; i++) {
        used += changes[i].cores;
        most = MAX(most, used);
    }
    return most;
}

/* Jobs come from the first sites; the rest only receive outputs. */
static int infer_from_table(struct topology *grid, const struct workload *workload, GString *how,
                            struct error *err)
{
    struct demand demand = { .cores = 1, .hosts = names_create(), .properties = names_create() };
    const int32_t origins = grid->site_count;
    int status = 0;

    for (int32_t i = 0; i < workload->files->count; i++)
        if (workload_file(workload, i).site != NONE)
            topology_add_site(grid, names_text(workload->names, workload_file(workload, i).site),
                              NULL);
    for (guint i = 0; i < workload->shapes->len; i++)
        add_demand(&demand, g_ptr_array_index(workload->shapes, i));
    if (workload->format == WORKLOAD_WORKFLOW) {
        demand.cores = greatest_width(workload);
        demand.node_gpus = (int32_t)MIN(demand.node_gpus * demand.cores, INT32_MAX);
    }
    for (int32_t site = 0; status == 0 && site < origins; site++)
        status = add_nodes(grid, site, &demand, err);
    names_destroy(demand.hosts);
    names_destroy(demand.properties);
    g_string_append_printf(how, "invented: %s%s",
                           workload->format == WORKLOAD_WORKFLOW
                               ? "one node with all that the tasks can use at once"
                               : "just enough nodes for the widest job",
                           origins > 1 ? " at each origin" : "");
    return status;
}

struct topology *infer_grid(const struct workload *workload, bool as_recorded, GString *how,
                            struct error *err)
{
    struct topology *grid = topology_create("inferred");
    g_autofree int32_t *sites = add_origins(grid, workload);
    int status;

    if (workload->format == WORKLOAD_LOG)
        status = infer_from_log(grid, workload, sites, how, err);
    else if (workload->format == WORKLOAD_SWF)
        status = infer_from_trace(grid, workload, sites, as_recorded, how, err);
    else
        status = infer_from_table(grid, workload, how, err);
    if (status == 0)
        return grid;
    error_prefix(err, "cannot infer a grid: ");
    topology_destroy(grid);
    return NULL;
}

void infer_unlimited_fabric(struct topology *grid, const struct workload *workload, GString *how)
{
    static const struct fabric unlimited = { .link_rate = UNLIMITED,
                                             .capacity = UNLIMITED,
                                             .storage_rate = UNLIMITED };

    if (workload->files->count > 0) {
        fabric_add_storage(grid, &unlimited);
        g_string_append(how, ", unlimited storage");
    }
    if (grid->site_count > 1) {
        fabric_add_star(grid, &unlimited);
        g_string_append(how, ", unlimited links");
    }
}
