#include "gridfile/fabric.h"

void fabric_add_storage(struct topology *grid, const struct fabric *fabric)
{
    for (int32_t site = 0; site < grid->site_count; site++) {
        g_autofree char *name = g_strconcat(grid->sites[site].name, "-disk", NULL);
        const int64_t capacity = grid->sites[site].nodes.count > 0 ? fabric->capacity : UNLIMITED;

        topology_add_storage(grid, &(struct storage){ name, site, capacity, fabric->storage_rate },
                             NULL);
    }
}

void fabric_add_star(struct topology *grid, const struct fabric *fabric)
{
    if (grid->site_count < 2)
        return;

    g_autoptr(GString) name = g_string_new("network");
    struct link link = { .rate = fabric->link_rate, .latency = fabric->latency };

    while ((link.to = topology_add_router(grid, name->str, NULL)) < 0)
        g_string_append_c(name, '_');
    for (int32_t site = 0; site < grid->site_count; site++) {
        link.from = grid->sites[site].vertex;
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
}
