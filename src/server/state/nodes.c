#include "server/state/nodes.h"

#include "gridfile/grid_file.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "server/state/node_resources.h"
#include "server/store/node_rows.h"
#include "server/store/rows.h"

#include <string.h>

#define NODE_NAME_MAX 255
#define WORD_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."

/* A node's row of notes starts with one entry more, which names it. */
#define HEAD "node"

struct notes {
    int64_t key;
    struct attribute_list attributes;
};

/* A node as a change would leave it. */
struct revised_node {
    int32_t index; /* NONE for a new one */
    struct node node;
    struct attribute_list notes;
};

static void destroy_notes(void *notes)
{
    attributes_clear(&((struct notes *)notes)->attributes);
    g_free(notes);
}

void nodes_destroy(struct nodes *nodes)
{
    if (!nodes)
        return;
    topology_destroy(nodes->changed);
    topology_destroy(nodes->grown);
    g_hash_table_destroy(nodes->notes);
    g_free(nodes);
}

static int load_notes(const struct store_row *row, void *context, struct error *err)
{
    struct nodes *nodes = context;
    g_auto(attribute_list_t) list = { 0 };

    if (row_read_list(row, &list, err) < 0 || !attributes_find(&list, HEAD, NULL))
        return row_damaged(row, err);

    struct notes *notes = g_new0(struct notes, 1);
    g_hash_table_insert(nodes->notes, g_strdup(attributes_value(&list, HEAD, NULL)), notes);
    attributes_remove(&list, HEAD, NULL);
    list_replace(&notes->attributes, &list);
    notes->key = row->key;
    nodes->next_key = row->key + 1;
    return 0;
}

/* Its nodes are left out, for they may have changed since and have a row of their own. */
static int grow(struct nodes *nodes, const char *text, struct error *err)
{
    struct topology *grown = grid_file_extend(nodes->grid, text, "an addition", false, err);

    if (!grown)
        return -1;
    topology_destroy(nodes->grown);
    nodes->grid = nodes->grown = grown;
    nodes->additions++;
    return 0;
}

static int load_addition(const struct store_row *row, void *nodes, struct error *err)
{
    return grow(nodes, row->value, err) < 0 ? row_damaged(row, err) : 0;
}

struct nodes *nodes_load(struct store *store, const struct topology *grid, struct error *err)
{
    struct nodes *nodes = g_new0(struct nodes, 1);

    nodes->notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_notes);
    nodes->grid = grid;
    if (store_each(store, STORE_SERVER, "addition", load_addition, nodes, err) < 0 ||
        node_rows_load(store, nodes->grid, &nodes->changed, err) < 0 ||
        store_each(store, STORE_SERVER, "node", load_notes, nodes, err) < 0) {
        nodes_destroy(nodes);
        return NULL;
    }
    nodes->topology = nodes->changed ? nodes->changed : grid;
    return nodes;
}

GArray *nodes_select(const struct nodes *nodes, const char *id, struct error *err)
{
    const struct topology *topology = nodes->topology;
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(int32_t));
    const int32_t named = topology_find_node(topology, id);
    const bool all = !*id || strcmp(id, "ALL") == 0;

    if (named != NONE)
        g_array_append_val(chosen, named);
    for (int32_t i = 0; named == NONE && (all || *id == ':') && i < topology->node_count; i++)
        if (all || topology_node_has(topology, i, id + 1))
            g_array_append_val(chosen, i);
    if (chosen->len > 0)
        return g_steal_pointer(&chosen);
    if (topology->node_count == 0)
        error_set_pbs(err, PBSE_NONODES, "node list is empty - check 'server_priv/nodes' file");
    else
        error_set_pbs(err, PBSE_UNKNODE, "cannot locate specified node");
    return NULL;
}

const char *const reach_words[REACH_COUNT] = { "", NODE_CONNECTED, "silent", "lost" };

static enum reach reach_in(const struct attribute_list *notes)
{
    const char *word = attributes_value(notes, NODE_JOINED, NULL);

    for (int reach = REACH_CONNECTED; word && reach < REACH_COUNT; reach++)
        if (strcmp(word, reach_words[reach]) == 0)
            return (enum reach)reach;
    return REACH_NOT_JOINED;
}

enum reach nodes_reach(const struct nodes *nodes, const char *name)
{
    const struct notes *notes = g_hash_table_lookup(nodes->notes, name);

    return notes ? reach_in(&notes->attributes) : REACH_NOT_JOINED;
}

static enum condition condition_of(const struct attribute_list *notes)
{
    const char *power = attributes_value(notes, "power_state", NULL);

    if (list_has_item(notes, "state", "down") || reach_in(notes) == REACH_LOST)
        return CONDITION_DOWN;
    if (reach_in(notes) == REACH_SILENT)
        return CONDITION_OFFLINE;
    if (power && g_ascii_strcasecmp(power, "Running") != 0)
        return CONDITION_OFFLINE;
    return list_has_item(notes, "state", "offline") ? CONDITION_OFFLINE : CONDITION_UP;
}

void nodes_describe(const struct nodes *nodes, const struct engine *engine, int32_t index,
                    struct attribute_list *out)
{
    const struct node *node = &nodes->topology->nodes[index];
    const struct notes *notes = g_hash_table_lookup(nodes->notes, node->name);

    list_add_number(out, "np", NULL, node->cores);
    if (node->properties && *node->properties) {
        g_autofree char *properties = g_strdelimit(g_strdup(node->properties), " ", ',');

        list_add(out, "properties", NULL, properties);
    }
    if (node->gpus)
        list_add_number(out, "gpus", NULL, node->gpus);
    if (nodes->topology->site_count > 1)
        list_add(out, "site", NULL, nodes->topology->sites[node->site].name);
    if (notes)
        list_copy(out, &notes->attributes, NULL, NULL);
    node_resources_describe(node, out);

    /* The grid's timeline may have changed it since it was set. */
    const enum condition condition = engine_node_condition(engine, index);
    if (condition == condition_of(out))
        return;
    attributes_remove(out, "state", NULL);
    if (condition != CONDITION_UP)
        list_add(out, "state", NULL, condition == CONDITION_DOWN ? "down" : "offline");
}

/* ---- From attributes to a node ---- */

static int refuse(const char *name, const char *value, const char *why, struct error *err)
{
    return error_set_pbs(err, PBSE_BADNDATVAL, "%s = %s: %s", name, value, why);
}

/* A saved print-out sets the states that the server works out for itself, too. */
static int read_state(struct attribute_list *list, struct error *err)
{
    g_auto(GStrv) words = list_items(list, "state");
    const bool down = list_has_item(list, "state", "down");
    const bool offline = list_has_item(list, "state", "offline");

    for (char **word = words; *word; word++)
        if (!word_listed("free offline down busy reserve job-exclusive job-sharing job-busy "
                         "state-unknown MOM-list-not-sent",
                         *word))
            return refuse("state", *word, "set free, offline or down", err);
    attributes_remove(list, "state", NULL);
    if (down || offline)
        list_add(list, "state", NULL, !down ? "offline" : offline ? "down,offline" : "down");
    return 0;
}

static int read_properties(struct node *node, const struct attribute_list *list, struct error *err)
{
    g_auto(GStrv) words = list_items(list, "properties");
    g_autofree char *joined = g_strjoinv(" ", words);

    if (g_strcmp0(*words ? joined : NULL, node->properties) == 0)
        return 0;
    for (char **word = words; *word; word++)
        if ((*word)[strspn(*word, WORD_BYTES "=/@")])
            return refuse("properties", *word, "use letters, digits and - _ . = / @", err);
    node->properties = *words ? g_intern_string(joined) : NULL;
    return 0;
}

/* PBS Pro's names for the cores, GPUs and memory. */
static void read_available(struct node *node, struct attribute_list *list)
{
    static const char *const aliases[][2] = { { "ncpus", "np" }, { "ngpus", "gpus" } };
    const char *memory = attributes_value(list, "resources_available", "mem");

    if (memory)
        parse_size(memory, &node->memory, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
        g_autofree char *value =
            g_strdup(attributes_value(list, "resources_available", aliases[i][0]));

        if (value)
            list_set(list, aliases[i][1], NULL, value);
        attributes_remove(list, "resources_available", aliases[i][0]);
    }
}

/* Moves what a topology holds from the notes into the node. */
static int read_node(struct revised_node *revised, const struct topology *topology,
                     struct error *err)
{
    static const char *const moved[] = { "np", "gpus", "properties", "site", "status" };
    struct attribute_list *list = &revised->notes;
    struct node *node = &revised->node;

    if (read_state(list, err) < 0 || read_properties(node, list, err) < 0)
        return -1;
    read_available(node, list);
    node->cores = (int32_t)list_number(list, "np", 1);
    node->gpus = (int32_t)list_number(list, "gpus", 0);
    if (node->cores < 1)
        return refuse("np", "0", "a node has at least one slot", err);

    const char *site = attributes_value(list, "site", NULL);
    if (site)
        node->site = topology_find_site(topology, site);
    if (node->site == NONE)
        return refuse("site", site ? site : "", "the grid has no such site", err);
    for (size_t i = 0; i < G_N_ELEMENTS(moved); i++)
        attributes_remove(list, moved[i], NULL);
    return 0;
}

/* ---- Changes ---- */

static void clear_revised(void *revised)
{
    attributes_clear(&((struct revised_node *)revised)->notes);
}

static GArray *revised_nodes_new(void)
{
    GArray *all = g_array_new(false, false, sizeof(struct revised_node));

    g_array_set_clear_func(all, clear_revised);
    return all;
}

static int revise(GArray *all, const struct nodes *nodes, const struct node_change *change,
                  struct revised_node start, const struct attribute_edit *edit, struct error *err)
{
    g_array_append_val(all, start);

    struct revised_node *revised = &g_array_index(all, struct revised_node, all->len - 1);
    if (start.index != NONE)
        nodes_describe(nodes, change->engine, start.index, &revised->notes);
    if (attributes_edit(&revised->notes, edit, err) == 0)
        return read_node(revised, nodes->topology, err) < 0
                   ? -1
                   : node_resources_read(&revised->node, &revised->notes, change->server, err);
    if (err->pbs_code == PBSE_NOATTR)
        err->pbs_code = PBSE_UNKNODEATR;
    return -1;
}

static bool reshapes(const struct topology *topology, const struct revised_node *revised)
{
    return revised->index == NONE ||
           !nodes_are_alike(&topology->nodes[revised->index], &revised->node);
}

/* A revised node without cores is left out. */
static struct topology *revised_topology(const struct topology *old, const GArray *all,
                                         struct error *err)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct node));
    struct topology *topology = topology_without_nodes(old);

    g_array_append_vals(list, old->nodes, (guint)old->node_count);
    for (guint i = 0; i < all->len; i++) {
        const struct revised_node *revised = &g_array_index(all, struct revised_node, i);

        if (revised->index == NONE)
            g_array_append_val(list, revised->node);
        else
            g_array_index(list, struct node, revised->index) = revised->node;
    }
    for (guint i = 0; topology && i < list->len; i++) {
        const struct node *node = &g_array_index(list, struct node, i);

        if (node->cores > 0 && topology_add_node(topology, node, err) < 0)
            g_clear_pointer(&topology, topology_destroy);
    }
    return topology;
}

static void save_notes(struct nodes *nodes, struct store *store, struct revised_node *revised)
{
    const char *name = revised->node.name;
    struct notes *notes = g_hash_table_lookup(nodes->notes, name);
    g_auto(attribute_list_t) row = { 0 };

    if (revised->notes.count == 0) {
        if (notes)
            store_delete(store, STORE_SERVER, "node", notes->key);
        g_hash_table_remove(nodes->notes, name);
        return;
    }
    if (!notes) {
        notes = g_new0(struct notes, 1);
        notes->key = nodes->next_key++;
        g_hash_table_insert(nodes->notes, g_strdup(name), notes);
    }
    list_replace(&notes->attributes, &revised->notes);
    list_add(&row, HEAD, NULL, name);
    list_copy(&row, &notes->attributes, NULL, NULL);
    row_put_list(store, "node", notes->key, &row);
}

/* Takes the topology, which is NULL if it could not be made. The caller frees the one before. */
static int adopt(struct nodes *nodes, const struct node_change *change, struct topology *topology,
                 struct error *err)
{
    if (!topology || engine_reshape(change->engine, topology, err) < 0) {
        topology_destroy(topology);
        err->pbs_code = topology ? PBSE_RESCUNAV : PBSE_BADNDATVAL;
        return -1;
    }
    nodes->topology = nodes->changed = topology;
    nodes->reshaped = true;
    node_rows_save(change->store, topology, nodes->grid);
    return 0;
}

static int reshape(struct nodes *nodes, const struct node_change *change, const GArray *all,
                   struct error *err)
{
    struct topology *topology = revised_topology(nodes->topology, all, err);

    if (topology)
        topology_copy_timeline_and_rules(topology, nodes->grid);
    return adopt(nodes, change, topology, err);
}

int nodes_extend(struct nodes *nodes, const struct node_change *change, const char *text,
                 struct error *err)
{
    struct topology *old = nodes->changed;
    struct topology *topology = grid_file_extend(nodes->topology, text, change->id, true, err);

    if (!topology || adopt(nodes, change, topology, err) < 0)
        return -1;
    topology_destroy(old);
    store_put(change->store, STORE_SERVER,
              &(struct store_row){ "addition", nodes->additions, text, strlen(text) });
    /* This cannot fail, for the same text went onto the same network above. */
    return grow(nodes, text, err);
}

static int apply(struct nodes *nodes, const struct node_change *change, GArray *all,
                 struct error *err)
{
    struct topology *old = nodes->changed; /* which has the revised nodes' names */
    bool reshaping = false;

    for (guint i = 0; i < all->len; i++)
        reshaping |= reshapes(nodes->topology, &g_array_index(all, struct revised_node, i));
    if (reshaping && reshape(nodes, change, all, err) < 0)
        return -1;
    for (guint i = 0; i < all->len; i++) {
        struct revised_node *revised = &g_array_index(all, struct revised_node, i);
        const int32_t index = topology_find_node(nodes->topology, revised->node.name);
        const enum condition condition = condition_of(&revised->notes);

        if (index != NONE && condition != engine_node_condition(change->engine, index))
            engine_set_node(change->engine, index, condition);
        save_notes(nodes, change->store, revised);
    }
    if (reshaping)
        topology_destroy(old);
    return 0;
}

static int revise_new(GArray *all, const struct nodes *nodes, const struct node_change *change,
                      const char *name, const struct attribute_edit *edit, struct error *err)
{
    const struct node node = { .name = name,
                               .site = MAX(topology_default_origin(nodes->topology), 0),
                               .speed = FACTOR_ONE,
                               .memory = UNLIMITED,
                               .rate = UNLIMITED };

    if (strlen(name) > NODE_NAME_MAX)
        return error_set_pbs(err, PBSE_NODENBIG, "a name has at most %d bytes", NODE_NAME_MAX);
    if (!g_ascii_isalnum(*name) || name[strspn(name, WORD_BYTES)])
        return error_set_pbs(err, PBSE_BADHOST, "a node's name has letters, digits, - _ and .");
    return revise(all, nodes, change, (struct revised_node){ .index = NONE, .node = node }, edit,
                  err);
}

/* With no edit, it is to be deleted. */
static int revise_old(GArray *all, const struct nodes *nodes, const struct node_change *change,
                      int32_t index, const struct attribute_edit *edit, struct error *err)
{
    struct revised_node revised = { .index = index, .node = nodes->topology->nodes[index] };

    if (edit)
        return revise(all, nodes, change, revised, edit, err);
    revised.node.cores = 0;
    g_array_append_val(all, revised);
    return 0;
}

int nodes_create(struct nodes *nodes, const struct node_change *change, struct error *err)
{
    g_autoptr(GArray) all = revised_nodes_new();

    if (topology_find_node(nodes->topology, change->id) != NONE)
        return error_set_pbs(err, PBSE_NODEEXIST, "%s", "");
    if (revise_new(all, nodes, change, change->id, change->edit, err) < 0)
        return -1;
    return apply(nodes, change, all, err);
}

int nodes_replace(struct nodes *nodes, const struct node_change *change, const GArray *lines,
                  struct error *err)
{
    const struct topology *topology = nodes->topology;
    g_autoptr(GArray) all = revised_nodes_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < lines->len; i++) {
        const struct node_line *line = &g_array_index(lines, struct node_line, i);
        const struct attribute_edit edit = { node_attributes, &line->attributes,
                                             .rank = RANK_MANAGER };
        const int32_t index = topology_find_node(topology, line->name);

        if (!g_hash_table_add(listed, line->name))
            return error_set(err, ERR_INVALID, "line %d: %s is listed twice", line->number,
                             line->name);
        if ((index == NONE ? revise_new(all, nodes, change, line->name, &edit, err)
                           : revise_old(all, nodes, change, index, &edit, err)) < 0)
            return error_prefix(err, "line %d: %s", line->number,
                                err->pbs_code == PBSE_BADATVAL ? "a bad value for " : "");
    }
    for (int32_t i = 0; i < topology->node_count; i++)
        if (!g_hash_table_contains(listed, topology->nodes[i].name))
            revise_old(all, nodes, change, i, NULL, err);
    return apply(nodes, change, all, err);
}

static int change_chosen(struct nodes *nodes, const struct node_change *change, bool deleting,
                         struct error *err)
{
    g_autoptr(GArray) chosen = nodes_select(nodes, change->id, err);
    g_autoptr(GArray) all = revised_nodes_new();

    if (!chosen)
        return -1;
    for (guint i = 0; i < chosen->len; i++)
        if (revise_old(all, nodes, change, g_array_index(chosen, int32_t, i),
                       deleting ? NULL : change->edit, err) < 0)
            return -1;
    return apply(nodes, change, all, err);
}

int nodes_edit(struct nodes *nodes, const struct node_change *change, struct error *err)
{
    return change_chosen(nodes, change, false, err);
}

void nodes_honour_notes(struct nodes *nodes, const struct node_change *change)
{
    const struct attribute_edit nothing = { node_attributes, &(struct attribute_list){ 0 },
                                            .rank = RANK_MANAGER };
    g_autoptr(GArray) all = revised_nodes_new();
    struct error ignored = { 0 };

    for (int32_t i = 0; i < nodes->topology->node_count; i++) {
        if (!g_hash_table_contains(nodes->notes, nodes->topology->nodes[i].name))
            continue;
        if (revise_old(all, nodes, change, i, &nothing, &ignored) < 0 ||
            !reshapes(nodes->topology, &g_array_index(all, struct revised_node, all->len - 1)))
            g_array_remove_index(all, all->len - 1);
    }
    apply(nodes, change, all, &ignored);
}

int nodes_delete(struct nodes *nodes, const struct node_change *change, struct error *err)
{
    if (!*change->id)
        return error_set_pbs(err, PBSE_UNKNODE, "name a node, or ALL");
    return change_chosen(nodes, change, true, err);
}
