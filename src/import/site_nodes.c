#include "import/site_nodes.h"

#include "import/host_parts.h"
#include "resource/amounts.h"

#include <string.h>

static enum core_source best_source(const struct host *host)
{
    enum core_source source = CORES_STATED;

    while (source < CORE_SOURCES && host->cores[source] == UNKNOWN)
        source++;
    return source;
}

static char *join_properties(const struct host *host)
{
    GString *words = g_string_new(NULL);

    for (guint i = 0; i < host->properties->len; i++)
        g_string_append_printf(words, "%s%s", i ? " " : "", (char *)host->properties->pdata[i]);
    return g_string_free(words, words->len == 0);
}

static char *kind_of(const struct host *host, bool exactly)
{
    g_autofree char *properties = exactly ? join_properties(host) : NULL;

    return g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s",
                           host->cores[CORES_STATED], host->gpus, properties ? properties : "");
}

/* What the user is told about the site's nodes. */
struct remarks {
    GString *unavailable;
    int32_t coreless, guessed, from_jobs, borrowed, measured, unmeasured;
};

/* A node that is down reports no memory, and without a limit would draw every large job. */
static void borrow_memory(const GPtrArray *nodes, bool exactly, struct remarks *remarks)
{
    g_autoptr(GHashTable) kinds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = nodes->len; i-- > 0;) {
        struct host *host = nodes->pdata[i];

        if (host->memory > 0 && host->cores[CORES_STATED] > 0)
            g_hash_table_insert(kinds, kind_of(host, exactly), host);
    }
    for (guint i = 0; i < nodes->len; i++) {
        struct host *host = nodes->pdata[i];
        g_autofree char *kind = host->memory > 0 ? NULL : kind_of(host, exactly);
        const struct host *twin = kind ? g_hash_table_lookup(kinds, kind) : NULL;

        if (!twin)
            continue;
        host->memory = twin->memory;
        if (!host->os)
            host->os = g_strdup(twin->os);
        remarks->borrowed++;
    }
}

static void adopt_use(struct host *host)
{
    if (best_source(host) != CORES_USED)
        return;
    host->gpus = host->gpus == UNKNOWN ? host->used_gpus : host->gpus;
    host->memory = host->memory > 0 ? host->memory : host->used_memory;
    if (host->properties->len == 0 && host->used_properties)
        host_change(host, "properties", HOST_ADD, host->used_properties, NULL);
}

static bool is_among(GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}

/* As many as the grid has room for. The names are borrowed. */
static GPtrArray *list_consumables(const struct inventory *inventory, const struct topology *grid)
{
    GPtrArray *names = g_ptr_array_new();

    for (int32_t i = 0; i < grid->consumable_count; i++)
        g_ptr_array_add(names, (char *)grid->consumables[i]);
    for (guint i = 0; i < inventory->hosts->len; i++) {
        const GPtrArray *assigned = ((const struct host *)inventory->hosts->pdata[i])->assigned;

        for (guint j = 0; j < assigned->len && names->len < TOPOLOGY_MAX_CONSUMABLES; j++)
            if (!is_among(names, assigned->pdata[j]))
                g_ptr_array_add(names, assigned->pdata[j]);
    }
    return names;
}

static char *join_amounts(const struct host *host, const GPtrArray *consumables)
{
    GString *list = g_string_new(NULL);

    for (guint i = 0; host->amounts && i < consumables->len; i++) {
        const int64_t *amount = g_hash_table_lookup(host->amounts, consumables->pdata[i]);

        if (amount)
            amounts_append(list, consumables->pdata[i], *amount);
    }
    return g_string_free(list, list->len == 0);
}

static int add_node(const struct host *host, const GPtrArray *consumables, struct topology *grid,
                    int32_t site, struct remarks *remarks, struct error *err)
{
    const enum core_source source = best_source(host);
    g_autofree char *properties = join_properties(host);
    g_autofree char *amounts = join_amounts(host, consumables);
    const struct node node = { .name = host->name,
                               .site = site,
                               .cores = source == CORE_SOURCES
                                            ? 1
                                            : (int32_t)MIN(host->cores[source], INT32_MAX),
                               .gpus = (int32_t)MAX(host->gpus, 0),
                               .speed = FACTOR_ONE,
                               .memory = host->memory > 0 ? host->memory : UNLIMITED,
                               .rate = UNLIMITED,
                               .properties = properties,
                               .consumables = amounts,
                               .arch = host->arch,
                               .os = host->os };

    if (node.cores == 0) {
        remarks->coreless++;
        return 0;
    }
    remarks->guessed += source == CORE_SOURCES;
    remarks->from_jobs += source == CORES_USED;
    remarks->measured += host->memory > 0;
    remarks->unmeasured += host->memory <= 0;
    if (host->unavailable)
        g_string_append_printf(remarks->unavailable, " %s", host->name);
    return topology_add_node(grid, &node, err) < 0 ? -1 : 0;
}

static void note_count(GPtrArray *notes, int32_t count, const char *what)
{
    if (count > 0)
        g_ptr_array_add(notes, g_strdup_printf("%d node%s %s", count, count > 1 ? "s" : "", what));
}

static void note_unused(const struct inventory *inventory, GPtrArray *consumables, GPtrArray *notes)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (guint i = 0; i < inventory->hosts->len; i++) {
        const GPtrArray *unused = ((const struct host *)inventory->hosts->pdata[i])->unused;

        for (guint j = 0; j < unused->len; j++) {
            const int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, unused->pdata[j]));

            if (g_str_has_prefix(unused->pdata[j], RESOURCE_PREFIX) &&
                is_among(consumables, (char *)unused->pdata[j] + strlen(RESOURCE_PREFIX)))
                continue;
            if (g_hash_table_insert(counts, unused->pdata[j], GINT_TO_POINTER(count + 1)))
                g_ptr_array_add(names, unused->pdata[j]);
        }
    }
    if (names->len == 0)
        return;

    GString *note = g_string_new("not used, with a count of nodes:");

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *name = g_strescape(names->pdata[i], NULL);

        g_string_append_printf(note, "%s %s (%d)", i > 0 ? "," : "", name,
                               GPOINTER_TO_INT(g_hash_table_lookup(counts, names->pdata[i])));
    }
    g_ptr_array_add(notes, g_string_free(note, FALSE));
}

int site_nodes_add(struct inventory *inventory, struct topology *grid, int32_t site,
                   GPtrArray *notes, struct error *err)
{
    g_autoptr(GString) unavailable = g_string_new(NULL);
    g_autoptr(GPtrArray) nodes = host_parts_resolve(inventory, inventory->hosts, err);
    g_autoptr(GPtrArray) consumables = list_consumables(inventory, grid);
    struct remarks remarks = { .unavailable = unavailable };

    if (!nodes)
        return -1;
    for (guint i = 0; i < nodes->len; i++)
        adopt_use(nodes->pdata[i]);
    borrow_memory(nodes, true, &remarks);
    borrow_memory(nodes, false, &remarks);
    for (guint i = 0; i < nodes->len; i++)
        if (add_node(nodes->pdata[i], consumables, grid, site, &remarks, err) < 0)
            return -1;
    note_count(notes, remarks.coreless, "left out for having no cores");
    note_count(notes, remarks.guessed, "given one core, as no number is stated");
    note_count(notes, remarks.from_jobs,
               "sized by the slots that jobs used; idle nodes and slots do not show in jobs");
    note_count(notes, remarks.borrowed, "given the memory of a like node, as none is stated");
    note_count(notes, remarks.measured ? remarks.unmeasured : 0,
               "given unlimited memory, as none is stated");
    note_unused(inventory, consumables, notes);
    if (unavailable->len)
        g_ptr_array_add(notes, g_strconcat("nodes that were down or offline are in service in the "
                                           "grid; to take them out of a live system: pbsnodes -o",
                                           unavailable->str, NULL));
    return 0;
}
