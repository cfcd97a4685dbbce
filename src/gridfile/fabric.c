#include "gridfile/fabric.h"

#include "base/rng.h"

double site_weight(int64_t sigma, int64_t seed, int32_t site)
{
    g_autofree char *purpose = g_strdup_printf("weight of site %d", site);
    struct rng rng = rng_stream(seed, purpose);

    return rng_lognormal(&rng, (double)sigma / FACTOR_ONE);
}

int64_t fabric_at(const struct fabric *fabric, const struct topology *grid, int32_t site,
                  int64_t amount)
{
    if (fabric->sigma == 0 || amount == 0 || amount == UNLIMITED ||
        grid->sites[site].nodes.count == 0)
        return amount;

    const double scaled = (double)amount * site_weight(fabric->sigma, fabric->seed, site);

    return (int64_t)CLAMP(scaled, 1, (double)BYTES_MAX);
}

static int64_t capacity_at(const struct fabric *fabric, const struct topology *grid, int32_t site)
{
    if (grid->sites[site].nodes.count == 0 || fabric->capacity == UNLIMITED)
        return UNLIMITED;

    const int64_t own = fabric_at(fabric, grid, site, fabric->capacity - fabric->masters);

    return MIN(own + fabric->masters, BYTES_MAX);
}

void fabric_add_storage(struct topology *grid, const struct fabric *fabric)
{
    for (int32_t site = 0; site < grid->site_count; site++) {
        g_autofree char *name = g_strconcat(grid->sites[site].name, "-disk", NULL);
        const struct storage storage = { name, site, capacity_at(fabric, grid, site),
                                         fabric_at(fabric, grid, site, fabric->storage_rate) };

        topology_add_storage(grid, &storage, NULL);
    }
}

void fabric_add_star(struct topology *grid, const struct fabric *fabric)
{
    if (grid->site_count < 2)
        return;

    g_autoptr(GString) name = g_string_new("network");
    struct link link = { .latency = fabric->latency };

    while ((link.to = topology_add_router(grid, name->str, NULL)) < 0)
        g_string_append_c(name, '_');
    for (int32_t site = 0; site < grid->site_count; site++) {
        link.from = grid->sites[site].vertex;
        link.rate = fabric_at(fabric, grid, site, fabric->link_rate);
        topology_add_link(grid, &link, NULL);
    }
}

static struct unit_text limit_text(int64_t value, struct unit_text (*format)(int64_t))
{
    return value == UNLIMITED ? (struct unit_text){ "unlimited" } : format(value);
}

void fabric_describe(const struct fabric *fabric, GString *out)
{
    g_string_append_printf(out,
                           "each site's link (rate %s, latency %s s) and storage (capacity %s, "
                           "rate %s)",
                           limit_text(fabric->link_rate, format_rate).text,
                           format_seconds(fabric->latency).text,
                           limit_text(fabric->capacity, describe_size).text,
                           limit_text(fabric->storage_rate, format_rate).text);
    if (fabric->sigma > 0)
        g_string_append_printf(out, " on average, lognormal with sigma %s",
                               format_seconds(fabric->sigma).text);
}
