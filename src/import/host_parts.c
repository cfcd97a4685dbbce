#include "import/host_parts.h"

#include <inttypes.h>
#include <string.h>

struct resolution {
    struct inventory *inventory;
    GPtrArray *nodes;
    GHashTable *listed;   /* the set of nodes */
    GHashTable *machines; /* name -> how many hosts belong to it */
    struct error *err;
};

static void list_node(const struct resolution *resolution, struct host *node)
{
    if (g_hash_table_add(resolution->listed, node))
        g_ptr_array_add(resolution->nodes, node);
}

static int pass_on_traits(const struct host *from, struct host *to, struct error *err)
{
    if (!to->arch)
        to->arch = g_strdup(from->arch);
    if (!to->os)
        to->os = g_strdup(from->os);
    to->unavailable |= from->unavailable;
    for (guint i = 0; i < from->properties->len; i++)
        if (host_change(to, "properties", HOST_ADD, from->properties->pdata[i], err) < 0)
            return -1;
    return 0;
}

/* ---- Vnodes ---- */

/* Where no dump says, the vnodes HOST[0], HOST[1] and so on are of HOST. */
static char *machine_of(const struct host *host)
{
    return host->machine ? g_strdup(host->machine)
                         : g_strndup(host->name, strcspn(host->name, "["));
}

static void add_amount(int64_t *sum, int64_t amount, int64_t max)
{
    if (amount != UNKNOWN)
        *sum = MIN(MAX(*sum, 0) + amount, max);
}

static void add_own_amounts(struct host *host, const struct host *vnode)
{
    GHashTableIter iterator;
    gpointer name;
    gpointer amount;

    if (!vnode->amounts)
        return;
    g_hash_table_iter_init(&iterator, vnode->amounts);
    while (g_hash_table_iter_next(&iterator, &name, &amount))
        add_amount(host_amount(host, name), *(int64_t *)amount, BYTES_MAX);
}

/* A host's only vnode keeps its name, for that is the one in exec_host. */
static int join_vnode(const struct resolution *resolution, struct host *vnode)
{
    g_autofree char *name = machine_of(vnode);
    const bool alone = GPOINTER_TO_INT(g_hash_table_lookup(resolution->machines, name)) == 1 &&
                       !strchr(vnode->name, '[');
    struct host *host =
        alone ? vnode : inventory_host(resolution->inventory, name, resolution->err);

    if (!host)
        return -1;
    list_node(resolution, host);
    if (host == vnode)
        return 0;
    if (!host->summed) {
        add_amount(&host->cores[CORES_STATED], vnode->cores[CORES_STATED], TOPOLOGY_MAX_CORES);
        add_amount(&host->gpus, vnode->gpus, TOPOLOGY_MAX_CORES);
        add_amount(&host->memory, vnode->memory, BYTES_MAX);
        add_own_amounts(host, vnode);
    }
    for (enum core_source source = CORES_DETECTED; source < CORE_SOURCES; source++)
        host->cores[source] = MAX(host->cores[source], vnode->cores[source]);
    return pass_on_traits(vnode, host, resolution->err);
}

/* ---- Boards ---- */

/* Takes the next number of the list, whose last goes for all further boards; without a list, an
 * equal share of the whole. What a dump states of the board itself is kept. */
static int take_share(const char **list, int64_t whole, int64_t boards, int64_t *amount,
                      struct error *err)
{
    int64_t share = whole >= boards ? whole / boards : UNKNOWN;

    if (*list) {
        const size_t length = strcspn(*list, ",");
        g_autofree char *number = g_strstrip(g_strndup(*list, length));

        if (parse_integer(number, 0, TOPOLOGY_MAX_CORES, &share, err) < 0)
            return -1;
        *list += (*list)[length] ? length + 1 : 0;
    }
    if (*amount == UNKNOWN)
        *amount = share;
    return 0;
}

static int split_into_boards(const struct resolution *resolution, const struct host *host)
{
    const char *cores = host->board_cores;
    const char *gpus = host->board_gpus;
    const char *none = NULL;
    struct error *err = resolution->err;

    for (int64_t i = 0; i < host->boards; i++) {
        g_autofree char *name = g_strdup_printf("%s-%" PRId64, host->name, i);
        struct host *board = inventory_host(resolution->inventory, name, err);

        if (!board ||
            take_share(&cores, host->cores[CORES_STATED], host->boards, &board->cores[CORES_STATED],
                       err) < 0 ||
            take_share(&gpus, host->gpus, host->boards, &board->gpus, err) < 0 ||
            take_share(&none, host->memory, host->boards, &board->memory, err) < 0 ||
            pass_on_traits(host, board, err) < 0)
            return error_prefix(err, "the boards of node %s: ", host->name);
        list_node(resolution, board);
    }
    return 0;
}

GPtrArray *host_parts_resolve(struct inventory *inventory, const GPtrArray *hosts,
                              struct error *err)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) machines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct resolution resolution = { inventory, nodes, listed, machines, err };
    const guint given = hosts->len;

    for (guint i = 0; i < given; i++) {
        char *name = machine_of(hosts->pdata[i]);
        const int count = GPOINTER_TO_INT(g_hash_table_lookup(machines, name));

        g_hash_table_insert(machines, name, GINT_TO_POINTER(count + 1));
    }
    for (guint i = 0; i < given; i++) {
        struct host *host = hosts->pdata[i];

        if ((host->boards > 0 ? split_into_boards(&resolution, host)
                              : join_vnode(&resolution, host)) < 0)
            return NULL;
    }
    return g_steal_pointer(&nodes);
}
