#include "study/log_shapes.h"

#include "batch/request/request.h"
#include "study/idle_grid.h"

#include <string.h>

struct fitting {
    struct workload *view;
    const struct topology *grid;
    struct log_shape_rules rules;
    GHashTable *lacking; /* the properties that hosts had and no node has */
    bool lacks_gpus, lacks_memory;
    bool lacks_nodes;       /* a trace's exclusive jobs would each take a whole pool */
    bool all_state_gpus;    /* so a job that finds too few is wrong for the grid */
    struct idle_grid *idle; /* NULL if every request is known to fit */
};

static void note_property(const struct fitting *fitting, const char *property)
{
    if (!g_hash_table_contains(fitting->lacking, property) &&
        !topology_any_node_has(fitting->grid, property))
        g_hash_table_add(fitting->lacking, g_strdup(property));
}

/* A trace has no hosts, so its requests tell what they had. */
static void find_lacking_in_trace(struct fitting *fitting)
{
    for (guint i = 0; i < fitting->view->shapes->len; i++) {
        const struct shape *shape = fitting->view->shapes->pdata[i];

        fitting->lacks_nodes |= shape->exclusive;
        for (int32_t j = 0; j < shape->chunk_count; j++) {
            g_autofree char *properties = g_strdup(shape->chunks[j].properties);
            char *rest = properties;

            fitting->lacks_memory |= shape->chunks[j].memory > 0;
            for (const char *word; (word = strsep(&rest, ":"));)
                note_property(fitting, word);
        }
    }
    for (int32_t site = 0; site < fitting->grid->site_count; site++)
        fitting->lacks_nodes &= fitting->grid->sites[site].nodes.count <= 1;
}

static void find_lacking(struct fitting *fitting)
{
    const struct workload *view = fitting->view;
    const struct topology *grid = fitting->grid;
    g_autofree bool *seen = g_new0(bool, (gsize)names_count(view->names) + 1);

    if (view->format == WORKLOAD_SWF)
        find_lacking_in_trace(fitting);
    for (int32_t host = 0; host < names_count(view->hosts); host++) {
        const struct logged_host *logged = &view->logged_hosts[host];

        fitting->lacks_gpus |= logged->gpus > 0;
        fitting->lacks_memory |= logged->memory > 0;
        for (int32_t i = 0; i < logged->properties.count; i++) {
            const char *property = names_text(view->names, logged->properties.items[i]);

            if (!seen[logged->properties.items[i]])
                note_property(fitting, property);
            seen[logged->properties.items[i]] = true;
        }
    }
    fitting->all_state_gpus = true;
    for (int32_t node = 0; node < grid->node_count; node++) {
        fitting->all_state_gpus &= grid->nodes[node].gpus > 0;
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

/* Whether a grid that leaves things unsaid could fail it. */
static bool is_particular(const struct shape *shape)
{
    for (int32_t i = 0; i < shape->chunk_count; i++)
        if (shape->chunks[i].gpus > 0 || shape->chunks[i].properties)
            return true;
    return false;
}

/* What is taken out of a request. */
struct relaxation {
    bool gpus;
    GPtrArray *words; /* the properties that are left out */
};

/* Fills the empty result. */
static void relax(const struct shape *shape, const struct relaxation *without, struct shape *result)
{
    shape_copy(result, shape);
    for (int32_t i = 0; i < result->chunk_count; i++) {
        struct chunk *chunk = &result->chunks[i];
        g_autofree char *properties = g_steal_pointer(&chunk->properties);
        char *rest = properties;

        chunk->gpus = without->gpus ? 0 : chunk->gpus;
        for (const char *word; (word = strsep(&rest, ":"));)
            if (!g_ptr_array_find_with_equal_func(without->words, word, g_str_equal, NULL))
                chunk_require(chunk, word);
    }
}

static bool fits_without(const struct fitting *fitting, const struct shape *shape,
                         const struct relaxation *without)
{
    struct shape relaxed;

    relax(shape, without, &relaxed);

    const bool fits = idle_grid_holds(fitting->idle, &relaxed);

    shape_clear(&relaxed);
    return fits;
}

static GPtrArray *list_properties(const struct topology *grid, const struct shape *shape)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        g_autofree char *properties = g_strdup(shape->chunks[i].properties);
        char *rest = properties;

        for (const char *word; (word = strsep(&rest, ":"));)
            if (topology_find_site(grid, word) == NONE &&
                !g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL))
                g_ptr_array_add(words, g_strdup(word));
    }
    return words;
}

/* A grid may state a property or GPUs for only some of the nodes that have them. If that alone
 * would reject the job, all are taken out, and then each is put back that can be. */
static void fit_to_stated(const struct fitting *fitting, struct shape *shape, GHashTable *dropped)
{
    if (!is_particular(shape) || idle_grid_holds(fitting->idle, shape))
        return;

    g_autoptr(GPtrArray) words = list_properties(fitting->grid, shape);
    struct relaxation without = { .words = words };
    struct shape asked = *shape;

    without.gpus = !fitting->all_state_gpus && !fits_without(fitting, shape, &without);
    if (!fits_without(fitting, shape, &without))
        return;
    for (guint left = words->len; left > 0; left--) {
        g_autofree char *word = g_ptr_array_steal_index(words, 0);

        if (fits_without(fitting, shape, &without))
            continue;
        g_hash_table_add(dropped, g_strdup_printf("property %s (too few nodes state it)", word));
        g_ptr_array_add(words, g_steal_pointer(&word));
    }
    if (without.gpus)
        g_hash_table_add(dropped, g_strdup("gpus (too few nodes state enough)"));
    relax(&asked, &without, shape);
    shape_clear(&asked);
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
    if (fitting->lacks_nodes && shape->exclusive) {
        g_hash_table_add(dropped, g_strdup("exclusivity (a pool has no nodes)"));
        shape->exclusive = false;
    }
    if (fitting->idle && jobs > 0)
        fit_to_stated(fitting, shape, dropped);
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
    g_autoptr(GHashTable) lacking = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree int32_t *homes =
        rules.at_home && grid->site_count > 1 ? find_homes(view, grid) : NULL;
    struct fitting fitting = { .view = view, .grid = grid, .rules = rules, .lacking = lacking };
    bool particular = false;

    find_lacking(&fitting);
    for (guint i = 0; rules.given && i < view->shapes->len; i++)
        particular = particular || is_particular(view->shapes->pdata[i]);
    if (!homes && !rules.any_partition && !fitting.lacks_gpus && !fitting.lacks_memory &&
        !fitting.lacks_nodes && !particular && g_hash_table_size(lacking) == 0)
        return false;
    fitting.idle = particular ? idle_grid_create(grid) : NULL;

    const bool any_home = replace_shapes(&fitting, base, homes);

    idle_grid_destroy(fitting.idle);
    return any_home;
}
