#include "study/origins.h"

#include <string.h>

/* For jobs that name no server, partition or queue, among jobs that do. */
#define OTHER_SITE "other"

enum key { KEY_SERVER, KEY_PARTITION, KEY_QUEUE, KEY_COUNT };

static const char *const key_names[KEY_COUNT] = { "server", "partition", "queue" };

static int32_t group_of(const struct job_traits *traits, enum key key)
{
    if (key == KEY_SERVER)
        return traits->server;
    return key == KEY_PARTITION ? traits->partition : traits->queue;
}

static char *name_site(const struct workload *workload, enum key key, int32_t group)
{
    const char *text = names_text(workload->names, group);
    void *title;
    char *name;

    if (group == NONE)
        return g_strdup(OTHER_SITE);
    if (key == KEY_PARTITION &&
        g_hash_table_lookup_extended(workload->partitions, GINT_TO_POINTER(group), NULL, &title))
        name = g_strdup(names_text(workload->names, GPOINTER_TO_INT(title)));
    else if (workload->format == WORKLOAD_SWF)
        name = g_strdup_printf("%s-%s", key_names[key], text);
    else
        name = g_strdup(text);
    /* These separate names in a grid file, a node specification or a result. */
    for (char *p = name; *p; p++)
        if (g_ascii_iscntrl(*p) || strchr(" ,:+", *p))
            *p = '_';
    return name;
}

static bool any_job_has(const struct workload *workload, enum key key)
{
    for (int32_t row = 0; row < workload->job_count; row++)
        if (group_of(workload_traits(workload, row), key) != NONE)
            return true;
    return false;
}

static int32_t first_of_cluster(const int32_t *joined, int32_t server)
{
    while (joined[server] != server)
        server = joined[server];
    return server;
}

/* Servers that share a host are one cluster under several names. By a server's name plus one, this
 * gives the same for an earlier server of its cluster, or for itself if it is the first, or NONE if
 * it has no host. The caller frees it. */
static int32_t *join_servers(const struct workload *workload, int32_t *clusters)
{
    const gsize count = (gsize)names_count(workload->names) + 1;
    int32_t *joined = memset(g_new(int32_t, count), NONE, count * sizeof *joined);
    g_autofree int32_t *users =
        g_new0(int32_t, (gsize)names_count(workload->hosts) + 1); /* plus 1 */

    for (int32_t row = 0; row < workload->job_count; row++) {
        const int32_t server = workload_traits(workload, row)->server + 1;
        const struct slice hosts = workload_run(workload, row).hosts;

        for (int32_t i = hosts.first; i < hosts.first + hosts.count; i++) {
            int32_t *user = &users[workload->shares.items[i].host];

            *clusters += joined[server] == NONE;
            joined[server] = joined[server] == NONE ? server : joined[server];
            *user = *user ? *user : server + 1;

            const int32_t own = first_of_cluster(joined, server);
            const int32_t other = first_of_cluster(joined, *user - 1);

            joined[own] = other;
            *clusters -= own != other;
        }
    }
    return joined;
}

/* By traits, with NULL for those that no job has and those that name their own origin. */
static GPtrArray *name_sites(const struct workload *workload, enum key key)
{
    GPtrArray *sites = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_set_size(sites, (int)workload->traits->len);
    for (int32_t row = 0; row < workload->job_count; row++) {
        const struct job_traits *traits = workload_traits(workload, row);
        void **site = &sites->pdata[workload_job(workload, row).traits];

        if (!*site && traits->origin == NONE)
            *site = name_site(workload, key, group_of(traits, key));
    }
    return sites;
}

/* Gives each name that the grid lacks to the next site with nodes. Returns how many there were. */
static int32_t deal_out(GPtrArray *sites, const struct topology *grid)
{
    g_autoptr(GHashTable) dealt = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int32_t site = NONE;

    for (guint i = 0; i < sites->len; i++) {
        char *name = sites->pdata[i];

        if (!name || topology_find_site(grid, name) != NONE)
            continue;

        const char *stand_in = g_hash_table_lookup(dealt, name);

        if (!stand_in) {
            do
                site = (site + 1) % grid->site_count;
            while (grid->sites[site].nodes.count == 0);
            stand_in = grid->sites[site].name;
        }
        g_hash_table_insert(dealt, name, (char *)stand_in);
        sites->pdata[i] = g_strdup(stand_in);
    }
    return (int32_t)g_hash_table_size(dealt);
}

/* Returns whether any name is left. */
static bool drop_unknown(GPtrArray *sites, const struct topology *grid)
{
    bool any = false;

    for (guint i = 0; i < sites->len; i++) {
        if (sites->pdata[i] && topology_find_site(grid, sites->pdata[i]) == NONE)
            g_clear_pointer(&sites->pdata[i], g_free);
        any = any || sites->pdata[i];
    }
    return any;
}

/* A site for each cluster, or NULL if there is but one. */
static GPtrArray *name_clusters(const struct workload *workload)
{
    int32_t clusters = 0;
    g_autofree int32_t *joined = join_servers(workload, &clusters);
    GPtrArray *sites = clusters > 1 ? name_sites(workload, KEY_SERVER) : NULL;

    for (guint i = 0; sites && i < sites->len; i++) {
        const int32_t server = ((const struct job_traits *)workload->traits->pdata[i])->server + 1;
        const bool named = sites->pdata[i] && joined[server] != NONE;

        g_free(sites->pdata[i]);
        sites->pdata[i] =
            named ? name_site(workload, KEY_SERVER, first_of_cluster(joined, server) - 1) : NULL;
    }
    return sites;
}

static GPtrArray *choose_by_default(const struct workload *workload, const struct topology *grid)
{
    if (workload->format != WORKLOAD_LOG)
        return NULL;
    if (!grid)
        return name_clusters(workload);

    g_autoptr(GPtrArray) sites = name_sites(workload, KEY_SERVER);

    return drop_unknown(sites, grid) ? g_steal_pointer(&sites) : NULL;
}

int origins_choose(const struct workload *workload, const struct topology *grid, const char *key,
                   GPtrArray **sites, GString *how, struct error *err)
{
    enum key chosen = KEY_SERVER;

    while (key && chosen < KEY_COUNT && g_ascii_strcasecmp(key, key_names[chosen]) != 0)
        chosen++;
    if (chosen == KEY_COUNT)
        return error_set(err, ERR_USAGE, "\"%s\" is not one of server, partition, queue", key);
    if (key && !any_job_has(workload, chosen))
        return error_set(err, ERR_USAGE, "no job of this workload names a %s", key_names[chosen]);
    if (key && grid && grid->node_count == 0)
        return error_set(err, ERR_USAGE, "the grid has no site with nodes");
    *sites = key ? name_sites(workload, chosen) : choose_by_default(workload, grid);
    if (!*sites)
        return 0;
    g_string_append_printf(how, "each job comes from the site of its %s", key_names[chosen]);

    const int32_t unknown = grid ? deal_out(*sites, grid) : 0;

    if (unknown > 0)
        g_string_append_printf(how,
                               "; invented: the %d that the grid has no site for take its sites "
                               "with nodes in turn",
                               unknown);
    return 0;
}
