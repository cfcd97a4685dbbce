#include "study/resize.h"

#include "text/wording.h"

#include <string.h>

#define MAX_GPUS 65535
/* A Cray's log gives one host of this name for all its compute nodes. */
#define CRAY_POOL_PREFIX "compute."
#define WIDEST_REAL_NODE 256

/* Nodes that are alike, or one pool. */
struct node_kind {
    int32_t last;        /* its last node */
    int32_t pool_unit;   /* the cores of one of the nodes that a pool stands for; else 0 */
    int64_t count, part; /* its nodes, and how many of the change fall to it */
    int64_t remainder;
};

struct resizing {
    const struct topology *grid;
    const struct workload *workload;
    const struct node_change *change;
    LIST_OF(struct node_kind) kinds;
    int32_t *kind_of; /* by node; NONE for those that the change does not concern */
    int64_t total;
};

/* ---- The option's text ---- */

static int parse_amount(struct node_change *change, char *text, struct error *err)
{
    const int64_t sign = *text == '-' ? -1 : 1;
    char *cores = strpbrk(text, "xX");

    if (cores)
        *cores++ = '\0';
    text += *text == '-' || *text == '+';
    change->is_share = g_str_has_suffix(text, "%");
    if (change->is_share)
        text[strlen(text) - 1] = '\0';
    if (!g_ascii_isdigit(*text))
        return error_set(err, ERR_USAGE, "it does not begin with a number");
    if ((change->is_share && text[strspn(text, "0.")]
             ? parse_factor(text, &change->count, err)
             : parse_integer(text, 0, TOPOLOGY_MAX_CORES, &change->count, err)) < 0)
        return -1;
    change->count *= sign;
    return cores ? parse_integer(cores, 1, TOPOLOGY_MAX_CORES, &change->cores, err) : 0;
}

static int parse_hardware(struct node_change *change, const char *word, struct error *err)
{
    const char *value = strchr(word, '=');

    if (g_str_has_prefix(word, "ppn=") || g_str_has_prefix(word, "cores="))
        return parse_integer(value + 1, 1, TOPOLOGY_MAX_CORES, &change->cores, err);
    if (g_str_has_prefix(word, "mem=") || g_str_has_prefix(word, "memory="))
        return parse_size(value + 1, &change->memory, err);
    if (g_str_has_prefix(word, "gpus="))
        return parse_integer(value + 1, 0, MAX_GPUS, &change->gpus, err);
    return error_set(err, ERR_USAGE, "\"%s\" is not one of ppn=, mem=, gpus=", word);
}

static bool states_hardware(const struct node_change *change)
{
    return change->cores != NONE || change->memory != NONE || change->gpus != NONE;
}

int node_change_parse(struct node_change *change, const char *text, struct error *err)
{
    g_autofree char *copy = g_strdup(text);
    char *like = g_strstrip(copy);
    char *rest = strsep(&like, "@");
    struct error cause;

    *change = (struct node_change){ .cores = NONE, .memory = NONE, .gpus = NONE };

    int status = parse_amount(change, strsep(&rest, ":"), &cause);

    while (status == 0 && rest)
        status = parse_hardware(change, strsep(&rest, ":"), &cause);
    if (status == 0 && like &&
        (!*like || g_strlcpy(change->like, like, sizeof change->like) >= sizeof change->like))
        status = error_set(&cause, ERR_USAGE, "a site, a node or a property must follow the @");
    if (status == 0)
        return 0;
    return error_set(err, ERR_USAGE,
                     "\"%s\": %s; write it as 4, -2, 20%%, 4x32, 4x32:mem=256gb:gpus=2 or 4@NAME",
                     text, cause.message);
}

/* ---- Which nodes ---- */

static int32_t pool_unit(const struct resizing *resizing, const struct node *node)
{
    const struct workload *workload = resizing->workload;

    if (workload->format == WORKLOAD_SWF && resizing->grid->sites[node->site].nodes.count == 1)
        return workload->pool_nodes > 0
                   ? CLAMP(workload->pool_cores / workload->pool_nodes, 1, node->cores)
                   : 1;
    return workload->format == WORKLOAD_LOG && node->cores > WIDEST_REAL_NODE &&
           g_str_has_prefix(node->name, CRAY_POOL_PREFIX);
}

static guint hash_node(gconstpointer key)
{
    const struct node *node = key;

    return g_int64_hash(&node->memory) * 31 + (guint)node->site * 1000003 + (guint)node->cores +
           (node->properties ? g_str_hash(node->properties) : 0);
}

static gboolean equal_nodes(gconstpointer a, gconstpointer b)
{
    return nodes_are_alike(a, b);
}

/* With a minus, hardware says which nodes go. */
static bool is_concerned(const struct resizing *resizing, int32_t index)
{
    const struct node_change *change = resizing->change;
    const struct node *node = &resizing->grid->nodes[index];

    if (*change->like && !topology_node_has(resizing->grid, index, change->like))
        return false;
    return change->count >= 0 || pool_unit(resizing, node) ||
           ((change->cores == NONE || change->cores == node->cores) &&
            (change->memory == NONE || change->memory == node->memory) &&
            (change->gpus == NONE || change->gpus == node->gpus));
}

static void find_kinds(struct resizing *resizing)
{
    const struct topology *grid = resizing->grid;
    g_autoptr(GHashTable) numbers = g_hash_table_new(hash_node, equal_nodes);

    resizing->kind_of = g_new(int32_t, (gsize)grid->node_count + 1);
    resizing->kinds.capacity = grid->node_count + 1;
    resizing->kinds.items = g_new0(struct node_kind, (gsize)resizing->kinds.capacity);
    for (int32_t i = 0; i < grid->node_count; i++) {
        struct node *node = &grid->nodes[i];
        int32_t unit = pool_unit(resizing, node);

        resizing->kind_of[i] = NONE;
        if (!is_concerned(resizing, i))
            continue;
        if (unit && resizing->change->cores != NONE)
            unit = (int32_t)resizing->change->cores;
        if (unit || !g_hash_table_contains(numbers, node)) {
            LIST_APPEND(resizing->kinds, ((struct node_kind){ .pool_unit = unit }));
            g_hash_table_insert(numbers, node, GINT_TO_POINTER(resizing->kinds.count - 1));
        }
        resizing->kind_of[i] = GPOINTER_TO_INT(g_hash_table_lookup(numbers, node));

        struct node_kind *kind = &resizing->kinds.items[resizing->kind_of[i]];
        const int64_t count = unit ? MAX(node->cores / unit, 1) : 1;

        kind->last = i;
        kind->count += count;
        resizing->total += count;
    }
}

static void clear_resizing(struct resizing *resizing)
{
    LIST_FREE(resizing->kinds);
    g_free(resizing->kind_of);
}

int64_t resize_count_nodes(const struct topology *grid, const struct workload *workload,
                           const struct node_change *change)
{
    struct resizing resizing = { .grid = grid, .workload = workload, .change = change };

    find_kinds(&resizing);
    clear_resizing(&resizing);
    return resizing.total;
}

static int by_remainder(const void *a, const void *b)
{
    const struct node_kind *x = *(const struct node_kind *const *)a;
    const struct node_kind *y = *(const struct node_kind *const *)b;

    if (x->remainder != y->remainder)
        return x->remainder > y->remainder ? -1 : 1;
    return (x->count < y->count) - (x->count > y->count);
}

/* In proportion to the kinds' numbers. Nodes of stated hardware all copy the commonest kind. */
static void deal_out(struct resizing *resizing, int64_t count)
{
    const bool to_commonest = resizing->change->count > 0 && states_hardware(resizing->change);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    int64_t left = count;

    for (int32_t i = 0; i < resizing->kinds.count; i++) {
        struct node_kind *kind = &resizing->kinds.items[i];

        if (!to_commonest) {
            kind->part = count * kind->count / resizing->total;
            kind->remainder = count * kind->count % resizing->total;
        }
        left -= kind->part;
        g_ptr_array_add(order, kind);
    }
    g_ptr_array_sort(order, by_remainder);
    for (guint i = 0; i < order->len && left > 0; i++) {
        const int64_t more = to_commonest ? left : 1;

        ((struct node_kind *)order->pdata[i])->part += more;
        left -= more;
    }
}

/* By node. The last of each kind go, but those that jobs ask for by name go only after all others.
 * The caller frees the result. */
static bool *choose_removed(const struct resizing *resizing)
{
    const struct topology *grid = resizing->grid;
    const GPtrArray *shapes = resizing->workload->shapes;
    bool *removed = g_new0(bool, (gsize)grid->node_count + 1);
    g_autofree bool *named = g_new0(bool, (gsize)grid->node_count + 1);
    g_autofree int64_t *gone = g_new0(int64_t, (gsize)resizing->kinds.count);

    for (guint i = 0; i < shapes->len; i++) {
        const struct shape *shape = shapes->pdata[i];

        for (int32_t j = 0; j < shape->chunk_count; j++)
            if (shape->chunks[j].host && topology_find_node(grid, shape->chunks[j].host) != NONE)
                named[topology_find_node(grid, shape->chunks[j].host)] = true;
    }
    for (int32_t pass = 0; pass < 2 && resizing->change->count < 0; pass++) {
        for (int32_t i = grid->node_count - 1; i >= 0; i--) {
            const int32_t kind = resizing->kind_of[i];

            if (kind != NONE && !resizing->kinds.items[kind].pool_unit && named[i] == pass &&
                gone[kind] < resizing->kinds.items[kind].part) {
                removed[i] = true;
                gone[kind]++;
            }
        }
    }
    return removed;
}

/* ---- The new grid ---- */

/* Memory and power follow the cores. */
static struct node with_cores(struct node node, int64_t cores)
{
    cores = MIN(cores, INT32_MAX);
    if (node.memory != UNLIMITED)
        node.memory = MIN(scale_down(node.memory, cores, node.cores), BYTES_MAX);
    node.idle_power = scale_down(node.idle_power, cores, node.cores);
    node.busy_power = scale_down(node.busy_power, cores, node.cores);
    node.cores = (int32_t)cores;
    return node;
}

static int add_pool(const struct resizing *resizing, const struct node_kind *kind,
                    struct topology *copy, struct error *err)
{
    const struct node_change *change = resizing->change;
    const struct node *old = &resizing->grid->nodes[kind->last];
    const int64_t part = change->count < 0 ? -kind->part : kind->part;
    const int64_t cores = old->cores + part * kind->pool_unit;

    if (change->memory != NONE || change->gpus != NONE)
        return error_set(err, ERR_USAGE, "\"%s\" is a pool of cores, so give only COUNTxCORES",
                         old->name);
    if (cores <= 0)
        return 0;

    const struct node pool = with_cores(*old, cores);

    return topology_add_node(copy, &pool, err) < 0 ? -1 : 0;
}

/* They follow the last of their kind, so that scarce nodes stay last in the order. */
static int add_copies(const struct resizing *resizing, const struct node_kind *kind,
                      struct topology *copy, int32_t *number, struct error *err)
{
    const struct node_change *change = resizing->change;
    const struct node *model = &resizing->grid->nodes[kind->last];
    struct node node = change->cores == NONE ? *model : with_cores(*model, change->cores);
    char name[sizeof "added-2147483647"];

    node.name = name;
    node.memory = change->memory == NONE ? node.memory : change->memory;
    node.gpus = change->gpus == NONE ? node.gpus : (int32_t)change->gpus;
    for (int64_t i = 0; i < kind->part; i++) {
        do
            g_snprintf(name, sizeof name, "added%d", ++*number);
        while (topology_find_node(resizing->grid, name) != NONE);
        if (topology_add_node(copy, &node, err) < 0)
            return -1;
    }
    return 0;
}

static int fill_copy(const struct resizing *resizing, struct topology *copy, struct error *err)
{
    const struct topology *grid = resizing->grid;
    g_autofree bool *removed = choose_removed(resizing);
    int32_t number = 0;

    for (int32_t i = 0; i < grid->node_count; i++) {
        const struct node_kind *kind =
            resizing->kind_of[i] == NONE ? NULL : &resizing->kinds.items[resizing->kind_of[i]];

        if (kind && kind->pool_unit) {
            if (add_pool(resizing, kind, copy, err) < 0)
                return -1;
        } else if (!removed[i]) {
            if (topology_add_node(copy, &grid->nodes[i], err) < 0 ||
                (kind && kind->last == i && resizing->change->count > 0 &&
                 add_copies(resizing, kind, copy, &number, err) < 0))
                return -1;
        }
    }
    if (copy->node_count == 0)
        return error_set(err, ERR_USAGE, "that leaves no node");
    for (int32_t i = 0; i < grid->file_count; i++)
        topology_add_file(copy, &grid->files[i], NULL);
    topology_copy_timeline_and_rules(copy, grid);
    return 0;
}

/* A share is rounded to the nearest node, but not to none. */
static int64_t count_of_change(const struct resizing *resizing)
{
    const int64_t amount = ABS(resizing->change->count);

    if (!resizing->change->is_share || amount == 0)
        return amount;
    return MAX((scale_down(amount, resizing->total, 50 * FACTOR_ONE) + 1) / 2, 1);
}

static int check_count(const struct resizing *resizing, int64_t count, struct error *err)
{
    const struct node_change *change = resizing->change;

    if (resizing->total == 0 && *change->like &&
        !topology_any_node_has(resizing->grid, change->like))
        return error_set(err, ERR_USAGE, "no node has the name, site or property \"%s\"",
                         change->like);
    if (resizing->total == 0)
        return error_set(err, ERR_USAGE, "the grid has no such node");
    if (change->count < 0 && count > resizing->total)
        return error_set(err, ERR_USAGE, "there are only %s to remove",
                         count_of(resizing->total).text);
    if (count > TOPOLOGY_MAX_CORES)
        return error_set(err, ERR_LIMIT, "a grid may have at most %d cores", TOPOLOGY_MAX_CORES);
    return 0;
}

struct topology *resize_grid(const struct topology *grid, const struct workload *workload,
                             const struct node_change *change, GString *how, struct error *err)
{
    struct resizing resizing = { .grid = grid, .workload = workload, .change = change };
    struct topology *copy = topology_copy_network(grid);

    find_kinds(&resizing);

    const int64_t count = count_of_change(&resizing);
    int status = check_count(&resizing, count, err);

    if (status == 0) {
        deal_out(&resizing, count);
        status = fill_copy(&resizing, copy, err);
    }
    clear_resizing(&resizing);
    if (status < 0) {
        topology_destroy(copy);
        return NULL;
    }

    const int32_t cores = ABS(copy->cores - grid->cores);

    g_string_append_printf(how, "%s node%s with %s core%s in all %s %s", count_of(count).text,
                           plural(count), count_of(cores).text, plural(cores),
                           count == 1 ? "is" : "are", change->count < 0 ? "removed" : "added");
    return copy;
}
