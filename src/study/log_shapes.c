#include "study/log_shapes.h"

#include "batch/request/request.h"

#include <string.h>

struct fitting {
    struct workload *view;
    const struct topology *grid;
    struct log_shape_rules rules;
    GHashTable *lacking; /* the properties that hosts had and no node has */
    bool lacks_gpus, lacks_memory;
};

static void find_lacking(struct fitting *fitting)
{
    const struct workload *view = fitting->view;
    const struct topology *grid = fitting->grid;
    g_autofree bool *seen = g_new0(bool, (gsize)names_count(view->names) + 1);

    for (int32_t host = 0; host < names_count(view->hosts); host++) {
        const struct logged_host *logged = &view->logged_hosts[host];

        fitting->lacks_gpus |= logged->gpus > 0;
        fitting->lacks_memory |= logged->memory > 0;
        for (int32_t i = 0; i < logged->properties.count; i++) {
            const char *property = names_text(view->names, logged->properties.items[i]);

            if (!seen[logged->properties.items[i]] && !topology_any_node_has(grid, property))
                g_hash_table_add(fitting->lacking, (char *)property);
            seen[logged->properties.items[i]] = true;
        }
    }
    for (int32_t node = 0; node < grid->node_count; node++) {
        fitting->lacks_gpus &= grid->nodes[node].gpus == 0;
        fitting->lacks_memory &= grid->nodes[node].memory == UNLIMITED;
    }
}

/* By a server's name plus one: the site of its name, or else the site that has its hosts; or NONE.
 * The caller frees the result. */
static int32_t *find_homes(const struct workload *view, const struct topology *grid)
{
    const int32_t count = names_count(view->names) + 1;
    int32_t *homes = g_new(int32_t, (gsize)count);
    bool several = false;

    for (int32_t i = 0; i < count; i++)
        homes[i] = NONE;
    for (int32_t row = 0; row < view->job_count; row++)
        several = several || workload_traits(view, row)->server != workload_traits(view, 0)->server;
    for (int32_t row = 0; row < view->job_count; row++) {
        const struct job_traits *traits = workload_traits(view, row);
        const struct slice hosts = workload_run(view, row).hosts;
        int32_t *home = &homes[traits->server + 1];

        if (*home == NONE && traits->origin != NONE) {
            *home = topology_find_site(grid, names_text(view->names, traits->origin));
        } else if (*home == NONE && several && hosts.count > 0) {
            const int32_t node = topology_find_node(
                grid, names_text(view->hosts, view->shares.items[hosts.first].host));

            *home = node == NONE ? NONE : grid->nodes[node].site;
        }
    }
    return homes;
}

/* Adds to dropped the names of what it takes out. */
static void fit_chunk(const struct fitting *fitting, struct chunk *chunk, int32_t home,
                      GHashTable *dropped)
{
    g_autofree char *properties = g_steal_pointer(&chunk->properties);
    char *rest = properties;

    if (home != NONE)
        chunk_require(chunk, fitting->grid->sites[home].name);
    for (const char *word; (word = strsep(&rest, ":"));) {
        if (fitting->rules.any_partition && g_str_has_prefix(word, PARTITION_PREFIX))
            continue;
        if (g_hash_table_contains(fitting->lacking, word))
            g_hash_table_add(dropped, g_strdup_printf("property %s (no node has it)", word));
        else
            chunk_require(chunk, word);
    }
    if (fitting->lacks_gpus && chunk->gpus > 0) {
        g_hash_table_add(dropped, g_strdup("gpus (no node has any)"));
        chunk->gpus = 0;
    }
    if (fitting->lacks_memory && chunk->memory > 0)
        g_hash_table_add(dropped, g_strdup("memory (no node states its own)"));
}

/* The request of so many jobs. The caller owns the result. */
static struct shape *fit_shape(const struct fitting *fitting, const struct shape *asked,
                               int32_t home, int64_t jobs)
{
    g_autoptr(GHashTable) dropped = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct shape *shape = g_new(struct shape, 1);
    GHashTableIter iterator;
    gpointer name;

    shape_copy(shape, asked);
    for (int32_t i = 0; i < shape->chunk_count; i++)
        fit_chunk(fitting, &shape->chunks[i], home, dropped);
    g_hash_table_iter_init(&iterator, dropped);
    while (g_hash_table_iter_next(&iterator, &name, NULL))
        workload_count_unused(fitting->view, name, jobs);
    return shape;
}

/* Each of the traits gets a shape of its own. */
static bool replace_shapes(const struct fitting *fitting, const struct workload *base,
                           const int32_t *homes)
{
    struct workload *view = fitting->view;
    g_autofree int64_t *jobs = g_new0(int64_t, view->traits->len + 1);
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    bool any_home = false;

    for (int32_t row = 0; row < view->job_count; row++)
        jobs[workload_job(view, row).traits] += !workload_traits(view, row)->background;
    view->shapes = g_ptr_array_new_with_free_func(workload_free_shape);
    view->unused = workload_copy_unused(base);
    for (guint i = 0; i < view->traits->len; i++) {
        struct job_traits *traits = g_memdup2(view->traits->pdata[i], sizeof *traits);
        const int32_t home = homes ? homes[traits->server + 1] : NONE;

        g_ptr_array_add(view->shapes,
                        fit_shape(fitting, base->shapes->pdata[traits->shape], home, jobs[i]));
        traits->shape = (int32_t)i;
        g_ptr_array_add(all, traits);
        any_home = any_home || home != NONE;
    }
    if (view->traits != base->traits)
        g_ptr_array_unref(view->traits);
    view->traits = all;
    return any_home;
}

bool log_shapes_fit(struct workload *view, const struct workload *base, const struct topology *grid,
                    struct log_shape_rules rules)
{
    g_autoptr(GHashTable) lacking = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree int32_t *homes =
        rules.at_home && grid->site_count > 1 ? find_homes(view, grid) : NULL;
    struct fitting fitting = { .view = view, .grid = grid, .rules = rules, .lacking = lacking };

    find_lacking(&fitting);
    if (!homes && !rules.any_partition && !fitting.lacks_gpus && !fitting.lacks_memory &&
        g_hash_table_size(lacking) == 0)
        return false;
    return replace_shapes(&fitting, base, homes);
}
