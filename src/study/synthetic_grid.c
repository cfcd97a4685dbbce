#include "study/synthetic.h"

#include <math.h>

/* How much faster than a site's link those of the archive and between regions are. */
#define BACKBONE_FACTOR 10

/* By site: one each, and the rest by weight, so that the sum is that of equal sites. The caller
 * frees them. */
static int64_t *count_nodes(const struct synthetic *spec)
{
    int64_t *counts = g_new(int64_t, (gsize)spec->sites);
    const double rest = (double)(spec->sites * (spec->nodes - 1));
    double total = 0;
    double so_far = 0;
    int64_t given = 0;

    for (int32_t site = 0; site < spec->sites; site++)
        total += site_weight(spec->site_sigma, spec->seed, site);
    for (int32_t site = 0; site < spec->sites; site++) {
        so_far += site_weight(spec->site_sigma, spec->seed, site);
        counts[site] = 1 + llround(rest * so_far / total) - given;
        given += counts[site] - 1;
    }
    return counts;
}

static int add_sites(struct topology *grid, const struct synthetic *spec, struct error *err)
{
    g_autofree int64_t *counts = count_nodes(spec);
    g_autoptr(GString) name = g_string_new(NULL);
    struct node node = {
        .cores = (int32_t)spec->cores, .speed = FACTOR_ONE, .memory = UNLIMITED, .rate = UNLIMITED
    };

    for (int32_t site = 0; site < spec->sites; site++) {
        g_string_printf(name, "site%d", site + 1);
        node.site = topology_add_site(grid, name->str, NULL);
        for (int32_t i = 0; i < counts[site]; i++) {
            g_string_printf(name, "site%d-n%d", site + 1, i + 1);
            node.name = name->str;
            if (topology_add_node(grid, &node, err) < 0)
                return -1;
        }
    }
    return 0;
}

/* That of the smaller site, where both ends are sites. A site's vertex is its number. */
static int64_t rate_between(const struct topology *grid, const struct synthetic *spec, int32_t from,
                            int32_t to)
{
    struct fabric fabric = spec->data.fabric;

    fabric.seed = spec->seed;
    if (from >= spec->sites)
        return fabric.link_rate;

    const int64_t rate = fabric_at(&fabric, grid, from, fabric.link_rate);
    const int64_t other = to < spec->sites ? fabric_at(&fabric, grid, to, fabric.link_rate) : rate;

    return MIN(rate, other);
}

/* Returns false if the two are one, or are linked already. */
static bool join(struct topology *grid, const struct synthetic *spec, int32_t from, int32_t to,
                 int64_t factor)
{
    const int64_t rate = rate_between(grid, spec, from, to);
    const struct link link = { .from = from,
                               .to = to,
                               .rate =
                                   rate > BYTES_MAX / factor ? MAX(rate, BYTES_MAX) : rate * factor,
                               .latency = spec->data.fabric.latency };

    return topology_add_link(grid, &link, NULL) >= 0;
}

/* Each of these links the sites, whose vertices are their numbers, and returns the vertex that an
 * archive is to be linked to. */

static int32_t link_star(struct topology *grid, const struct synthetic *spec)
{
    const int32_t hub = topology_add_router(grid, "hub", NULL);

    for (int32_t site = 0; site < spec->sites; site++)
        join(grid, spec, site, hub, 1);
    return hub;
}

static int32_t link_tiers(struct topology *grid, const struct synthetic *spec)
{
    const int64_t regions = llround(sqrt((double)spec->sites));
    const int32_t core = topology_add_router(grid, "core", NULL);

    for (int32_t region = 0; region < regions; region++) {
        g_autofree char *name = g_strdup_printf("region%d", region + 1);

        join(grid, spec, topology_add_router(grid, name, NULL), core, BACKBONE_FACTOR);
    }
    for (int32_t site = 0; site < spec->sites; site++)
        join(grid, spec, site, core + 1 + (int32_t)(site * regions / spec->sites), 1);
    return core;
}

static void make_neighbours_partners(struct topology *grid, int32_t site)
{
    const struct index_list *links = &grid->vertices[site].links;
    struct index_list partners = { 0 };

    for (int32_t i = 0; i < links->count; i++) {
        const struct link *link = &grid->links[links->items[i]];

        index_list_add(&partners, link->from == site ? link->to : link->from);
    }
    topology_set_partners(grid, site, partners.items, partners.count);
    index_list_clear(&partners);
}

/* A random tree, which keeps the graph connected, and then links between random pairs. */
static int32_t link_at_random(struct topology *grid, const struct synthetic *spec)
{
    const int64_t wanted = spec->sites * MIN(spec->degree, spec->sites - 1) / 2;
    struct rng rng = rng_stream(spec->seed, "links");

    for (int32_t site = 1; site < spec->sites; site++)
        join(grid, spec, site, (int32_t)rng_below(&rng, site), 1);
    while (grid->link_count < wanted) {
        const int32_t from = (int32_t)rng_below(&rng, spec->sites);

        join(grid, spec, from, (int32_t)rng_below(&rng, spec->sites), 1);
    }
    for (int32_t site = 0; site < spec->sites; site++)
        make_neighbours_partners(grid, site);
    return 0;
}

static int build(struct topology *grid, const struct synthetic *spec, struct error *err)
{
    static int32_t (*const link[])(struct topology *, const struct synthetic *) = {
        [LAYOUT_TIERED] = link_tiers, [LAYOUT_STAR] = link_star, [LAYOUT_RANDOM] = link_at_random
    };
    struct data_spec data = spec->data;

    if (data.masters == MASTERS_UNSTATED && spec->layout == LAYOUT_TIERED)
        data.masters = MASTERS_ROOT;
    if (add_sites(grid, spec, err) < 0)
        return -1;

    const int32_t top = link[spec->layout](grid, spec);

    if (spec->output > 0 || (spec->has_inputs && data.masters == MASTERS_ROOT)) {
        const int32_t archive = topology_add_site(grid, SYNTHETIC_ARCHIVE, NULL);

        join(grid, spec, grid->sites[archive].vertex, top, BACKBONE_FACTOR);
    }

    const struct fabric fabric =
        spec->has_inputs ? data_files_fabric(&data, grid->site_count, spec->seed) : data.fabric;
    g_autoptr(GString) how = g_string_new(NULL);

    fabric_add_storage(grid, &fabric);
    return spec->has_inputs ? data_files_place(grid, &data, spec->seed, how, err) : 0;
}

struct topology *synthetic_grid(const struct synthetic *spec, struct error *err)
{
    struct topology *grid = topology_create("synthetic");

    if (build(grid, spec, err) == 0)
        return grid;
    topology_destroy(grid);
    return NULL;
}
