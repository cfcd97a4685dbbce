#include "resource/topology.h"
#include "resource/amounts.h"

#include <string.h>

struct topology_index {
    GStringChunk *strings;
    GHashTable *vertices, *nodes, *storage, *files; /* name -> index + 1 */
    GArray *stored;                                 /* int64_t: bytes of first files, by storage */
    struct {
        int32_t sites, nodes, storage, vertices, links, files, changes, outages, limits, queues;
    } capacity; /* of the topology's arrays */
};

#define APPEND(items, count, capacity, value) \
    do { \
        if ((count) == (capacity)) { \
            (capacity) = MAX(2 * (capacity), 1); \
            (items) = g_realloc_n((items), (gsize)(capacity), sizeof *(items)); \
        } \
        (items)[(count)++] = (value); \
    } while (0)

static const char *keep(struct topology *topology, const char *text)
{
    return text ? g_string_chunk_insert_const(topology->index->strings, text) : NULL;
}

struct topology *topology_create(const char *name)
{
    struct topology *topology = g_new0(struct topology, 1);

    topology->index = g_new(struct topology_index, 1);
    *topology->index = (struct topology_index){
        .strings = g_string_chunk_new(4096),
        .vertices = g_hash_table_new(g_str_hash, g_str_equal),
        .nodes = g_hash_table_new(g_str_hash, g_str_equal),
        .storage = g_hash_table_new(g_str_hash, g_str_equal),
        .files = g_hash_table_new(g_str_hash, g_str_equal),
        .stored = g_array_new(FALSE, TRUE, sizeof(int64_t)),
    };
    topology->name = keep(topology, name);
    return topology;
}

void topology_destroy(struct topology *topology)
{
    if (!topology)
        return;
    for (int32_t i = 0; i < topology->link_count; i++)
        g_free(topology->links[i].daily);
    g_free(topology->changes);
    g_free(topology->outages);
    g_free(topology->rules.limits);
    g_free(topology->rules.queues);
    g_free(topology->rules.clock.changes);
    site_policy_destroy(topology->rules.policy);
    for (int32_t i = 0; i < topology->site_count; i++) {
        index_list_clear(&topology->sites[i].nodes);
        index_list_clear(&topology->sites[i].storage);
        index_list_clear(&topology->sites[i].partners);
    }
    for (int32_t i = 0; i < topology->vertex_count; i++)
        index_list_clear(&topology->vertices[i].links);
    for (int32_t i = 0; i < topology->file_count; i++)
        index_list_clear(&topology->files[i].storage);
    g_free(topology->sites);
    g_free(topology->nodes);
    g_free(topology->storage);
    g_free(topology->vertices);
    g_free(topology->links);
    g_free(topology->files);
    g_string_chunk_free(topology->index->strings);
    g_hash_table_destroy(topology->index->vertices);
    g_hash_table_destroy(topology->index->nodes);
    g_hash_table_destroy(topology->index->storage);
    g_hash_table_destroy(topology->index->files);
    g_array_unref(topology->index->stored);
    g_free(topology->index);
    g_free(topology);
}

static int32_t find(GHashTable *names, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(names, name)) - 1;
}

/* Returns the topology's own copy of the name, or NULL when it cannot be used. */
static const char *claim_name(struct topology *topology, GHashTable *names, const char *kind,
                              const char *name, int32_t index, struct error *err)
{
    if (!*name || name[strcspn(name, " \t\r\n")]) {
        error_set(err, ERR_INVALID, "the %s name \"%s\" is empty or has white space", kind, name);
        return NULL;
    }
    if (find(names, name) != NONE) {
        error_set(err, ERR_INVALID, "there is already a %s named \"%s\"", kind, name);
        return NULL;
    }

    char *copy = g_string_chunk_insert(topology->index->strings, name);

    g_hash_table_insert(names, copy, GINT_TO_POINTER(index + 1));
    return copy;
}

static int32_t add_vertex(struct topology *topology, const char *name, int32_t site,
                          struct error *err)
{
    const struct vertex vertex = { .name = claim_name(topology, topology->index->vertices,
                                                      "site or router", name,
                                                      topology->vertex_count, err),
                                   .site = site };

    if (!vertex.name)
        return -1;
    APPEND(topology->vertices, topology->vertex_count, topology->index->capacity.vertices, vertex);
    return topology->vertex_count - 1;
}

int32_t topology_add_site(struct topology *topology, const char *name, struct error *err)
{
    const int32_t vertex = add_vertex(topology, name, topology->site_count, err);

    if (vertex < 0)
        return -1;

    const struct site site = { .name = topology->vertices[vertex].name, .vertex = vertex };

    APPEND(topology->sites, topology->site_count, topology->index->capacity.sites, site);
    return topology->site_count - 1;
}

int32_t topology_add_router(struct topology *topology, const char *name, struct error *err)
{
    return add_vertex(topology, name, NONE, err);
}

static int32_t consumable_of(const struct topology *topology, const struct amount *amount)
{
    for (int32_t i = 0; i < topology->consumable_count; i++)
        if (amount_is_of(amount, topology->consumables[i]))
            return i;
    return NONE;
}

int32_t topology_find_consumable(const struct topology *topology, const char *name)
{
    return consumable_of(topology, &(struct amount){ .name = name, .name_length = strlen(name) });
}

static int add_consumables(struct topology *topology, const char *list, struct error *err)
{
    for (struct amount amount = { 0 }; amounts_next(list, &amount);) {
        if (consumable_of(topology, &amount) != NONE)
            continue;
        if (topology->consumable_count == TOPOLOGY_MAX_CONSUMABLES)
            return error_set(err, ERR_LIMIT, "a grid's nodes may have at most %d consumables",
                             TOPOLOGY_MAX_CONSUMABLES);
        topology->consumables[topology->consumable_count++] = g_string_chunk_insert_len(
            topology->index->strings, amount.name, (gssize)amount.name_length);
    }
    return 0;
}

static bool has_value(const struct node *node, const char *name)
{
    const size_t length = strlen(name);

    for (const char *at = node->values; at; at = strchr(at, ' ')) {
        at += *at == ' ';
        if (strncmp(at, name, length) == 0 && at[length] == '=')
            return true;
    }
    return false;
}

int32_t topology_add_node(struct topology *topology, const struct node *node, struct error *err)
{
    struct node copy = *node;

    if (node->cores < 1)
        return error_set(err, ERR_INVALID, "node \"%s\" has no cores", node->name);
    if (topology->node_count == TOPOLOGY_MAX_NODES ||
        node->cores > TOPOLOGY_MAX_CORES - topology->cores)
        return error_set(err, ERR_LIMIT, "a grid may have at most %d nodes and %d cores",
                         TOPOLOGY_MAX_NODES, TOPOLOGY_MAX_CORES);
    if (add_consumables(topology, node->consumables, err) < 0)
        return -1;
    copy.name =
        claim_name(topology, topology->index->nodes, "node", node->name, topology->node_count, err);
    if (!copy.name)
        return -1;
    copy.properties = keep(topology, node->properties);
    copy.consumables = keep(topology, node->consumables);
    copy.values = keep(topology, node->values);
    topology->has_unshared_nodes |=
        node->sharing == SHARING_NEVER || node->sharing == SHARING_ON_REQUEST;
    topology->has_queue_nodes |= has_value(node, "queue");
    copy.arch = keep(topology, node->arch);
    copy.os = keep(topology, node->os);
    copy.first_core = topology->cores;
    topology->cores += node->cores;
    topology->sites[node->site].cores += node->cores;
    index_list_add(&topology->sites[node->site].nodes, topology->node_count);
    APPEND(topology->nodes, topology->node_count, topology->index->capacity.nodes, copy);
    return topology->node_count - 1;
}

int32_t topology_add_storage(struct topology *topology, const struct storage *storage,
                             struct error *err)
{
    struct storage copy = *storage;

    copy.name = claim_name(topology, topology->index->storage, "storage element", storage->name,
                           topology->storage_count, err);
    if (!copy.name)
        return -1;
    index_list_add(&topology->sites[storage->site].storage, topology->storage_count);
    APPEND(topology->storage, topology->storage_count, topology->index->capacity.storage, copy);
    g_array_set_size(topology->index->stored, (guint)topology->storage_count);
    return topology->storage_count - 1;
}

int32_t topology_find_link(const struct topology *topology, int32_t vertex, int32_t other_vertex)
{
    const struct index_list *of_a = &topology->vertices[vertex].links;
    const struct index_list *of_b = &topology->vertices[other_vertex].links;
    const struct index_list *fewer = of_a->count < of_b->count ? of_a : of_b;

    for (int32_t i = 0; i < fewer->count; i++) {
        const struct link *link = &topology->links[fewer->items[i]];

        if ((link->from == vertex && link->to == other_vertex) ||
            (link->from == other_vertex && link->to == vertex))
            return fewer->items[i];
    }
    return NONE;
}

int32_t topology_add_link(struct topology *topology, const struct link *link, struct error *err)
{
    struct vertex *from = &topology->vertices[link->from];
    struct vertex *to = &topology->vertices[link->to];

    if (from == to)
        return error_set(err, ERR_INVALID, "a link joins \"%s\" to itself", from->name);
    if (topology_find_link(topology, link->from, link->to) != NONE)
        return error_set(err, ERR_INVALID,
                         "\"%s\" and \"%s\" are linked already; one link serves both directions",
                         from->name, to->name);
    index_list_add(&from->links, topology->link_count);
    index_list_add(&to->links, topology->link_count);
    APPEND(topology->links, topology->link_count, topology->index->capacity.links,
           ((struct link){ link->from, link->to, link->rate, link->latency, NULL, 0,
                           link->rate_back, link->active }));
    return topology->link_count - 1;
}

int topology_add_daily_rate(struct topology *topology, int32_t link, struct daily_rate rate,
                            struct error *err)
{
    struct link *l = &topology->links[link];

    if (rate.time < 0 || rate.time >= DAY ||
        (l->daily_count > 0 && rate.time <= l->daily[l->daily_count - 1].time))
        return error_set(err, ERR_INVALID, "a link's times of day must ascend, and stay below 24h");
    if (l->rate == UNLIMITED || rate.rate < 1 || rate.rate > l->rate)
        return error_set(
            err, ERR_INVALID,
            "a rate for a time of day must lie above 0 and within the link's own rate");
    l->daily = g_renew(struct daily_rate, l->daily, (gsize)l->daily_count + 1);
    l->daily[l->daily_count++] = rate;
    return 0;
}

void topology_add_change(struct topology *topology, struct condition_change change)
{
    APPEND(topology->changes, topology->change_count, topology->index->capacity.changes, change);
}

void topology_add_outage(struct topology *topology, struct outage outage)
{
    APPEND(topology->outages, topology->outage_count, topology->index->capacity.outages, outage);
}

void topology_add_limit(struct topology *topology, struct site_limit limit)
{
    limit.limit.queue = keep(topology, limit.limit.queue);
    limit.limit.name = keep(topology, limit.limit.name);
    limit.limit.resource = keep(topology, limit.limit.resource);
    APPEND(topology->rules.limits, topology->rules.limit_count, topology->index->capacity.limits,
           limit);
}

int topology_add_queue_hosts(struct topology *topology, struct queue_hosts hosts, struct error *err)
{
    if (topology_queue_property(topology, hosts.queue))
        return error_set(err, ERR_INVALID, "queue \"%s\" has its hosts already", hosts.queue);
    hosts.queue = keep(topology, hosts.queue);
    hosts.property = keep(topology, hosts.property);
    APPEND(topology->rules.queues, topology->rules.queue_count, topology->index->capacity.queues,
           hosts);
    return 0;
}

bool topology_has_rules(const struct topology *topology)
{
    const struct site_rules *rules = &topology->rules;

    return topology->outage_count > 0 || rules->limit_count > 0 || rules->queue_count > 0 ||
           rules->cycle > 0 || rules->one_user_per_node || rules->policy;
}

const char *topology_queue_property(const struct topology *topology, const char *queue)
{
    for (int32_t i = 0; queue && i < topology->rules.queue_count; i++)
        if (strcmp(topology->rules.queues[i].queue, queue) == 0)
            return topology->rules.queues[i].property;
    return NULL;
}

void topology_add_property(struct topology *topology, int32_t node, const char *property)
{
    const char *others = topology->nodes[node].properties;
    g_autofree char *all = g_strconcat(others ? others : "", others ? " " : "", property, NULL);

    topology->nodes[node].properties = keep(topology, all);
}

int32_t topology_element_count(const struct topology *topology, enum element element)
{
    const int32_t counts[ELEMENT_KINDS] = { topology->site_count, topology->node_count,
                                            topology->storage_count, topology->link_count };

    return counts[element];
}

static int check_file_fits(const struct topology *topology, const struct initial_file *file,
                           struct error *err)
{
    if (file->storage.count == 0)
        return error_set(err, ERR_INVALID, "file \"%s\" is on no storage element", file->name);
    for (int32_t i = 0; i < file->storage.count; i++) {
        const int32_t index = file->storage.items[i];
        const struct storage *storage = &topology->storage[index];
        const struct index_list earlier = index_list_of(file->storage.items, i);
        const int64_t room =
            storage->capacity - g_array_index(topology->index->stored, int64_t, index);

        if (index_list_has(&earlier, index))
            return error_set(err, ERR_INVALID, "file \"%s\" names \"%s\" twice", file->name,
                             storage->name);
        if (file->size > room)
            return error_set(err, ERR_INVALID, "file \"%s\" needs %s, but \"%s\" has %s left",
                             file->name, describe_size(file->size).text, storage->name,
                             describe_size(room).text);
    }
    return 0;
}

int32_t topology_add_file(struct topology *topology, const struct initial_file *file,
                          struct error *err)
{
    struct initial_file copy = { .size = file->size };

    if (check_file_fits(topology, file, err) < 0)
        return -1;
    copy.name =
        claim_name(topology, topology->index->files, "file", file->name, topology->file_count, err);
    if (!copy.name)
        return -1;
    for (int32_t i = 0; i < file->storage.count; i++) {
        index_list_add(&copy.storage, file->storage.items[i]);
        g_array_index(topology->index->stored, int64_t, file->storage.items[i]) += file->size;
    }
    APPEND(topology->files, topology->file_count, topology->index->capacity.files, copy);
    return topology->file_count - 1;
}

void topology_set_partners(struct topology *topology, int32_t site, const int32_t *partners,
                           int32_t count)
{
    struct site *owner = &topology->sites[site];

    owner->partners_listed = true;
    index_list_clear(&owner->partners);
    for (int32_t i = 0; i < count; i++)
        index_list_add(&owner->partners, partners[i]);
}

int32_t topology_find_site(const struct topology *topology, const char *name)
{
    const int32_t vertex = topology_find_vertex(topology, name);

    return vertex == NONE ? NONE : topology->vertices[vertex].site;
}

int32_t topology_find_vertex(const struct topology *topology, const char *name)
{
    return find(topology->index->vertices, name);
}

int32_t topology_find_node(const struct topology *topology, const char *name)
{
    return find(topology->index->nodes, name);
}

int32_t topology_find_storage(const struct topology *topology, const char *name)
{
    return find(topology->index->storage, name);
}

int32_t topology_find_file(const struct topology *topology, const char *name)
{
    return find(topology->index->files, name);
}

int32_t topology_find_hop(const struct topology *topology, int32_t from, int32_t to)
{
    const struct index_list *out = &topology->vertices[from].links;
    const struct index_list *in = &topology->vertices[to].links;
    const struct index_list *links = out->count < in->count ? out : in;

    for (int32_t i = 0; i < 2 * links->count; i++) {
        const int32_t hop = 2 * links->items[i / 2] + i % 2;

        if (topology_hop_start(topology, hop) == from && topology_hop_end(topology, hop) == to)
            return hop;
    }
    return NONE;
}

int32_t topology_default_origin(const struct topology *topology)
{
    for (int32_t i = 0; i < topology->site_count; i++)
        if (topology->sites[i].nodes.count > 0)
            return i;
    return NONE;
}

static bool has_word(const char *words, const char *word)
{
    const size_t length = strlen(word);

    for (const char *p = words; p && length > 0 && (p = strstr(p, word)); p++)
        if ((p == words || p[-1] == ' ') && (p[length] == ' ' || !p[length]))
            return !strchr(word, ' ');
    return false;
}

static bool has_custom(const struct topology *topology, const struct node *node, const char *demand)
{
    struct amount amount = { 0 };

    if (*demand == '!')
        return !has_value(node, demand + 1);
    if (!node->values && topology->consumable_count == 0)
        return false;
    if (has_word(node->values, demand))
        return true;
    if (!amounts_next(demand, &amount))
        return false;

    const bool at_least = amount.name_length > 0 && amount.name[amount.name_length - 1] == '>';
    g_autofree char *name = g_strndup(amount.name, amount.name_length - at_least);

    return (at_least || topology_find_consumable(topology, name) != NONE) &&
           amounts_of(at_least ? node->values : node->consumables, name) >= amount.value;
}

bool topology_node_has(const struct topology *topology, int32_t node, const char *property)
{
    const struct node *n = &topology->nodes[node];

    if (g_str_has_prefix(property, TOPOLOGY_OTHER_THAN))
        return strcmp(n->name, property + strlen(TOPOLOGY_OTHER_THAN)) != 0;
    if (g_str_has_prefix(property, TOPOLOGY_DURING))
        return true;
    if (g_str_has_prefix(property, TOPOLOGY_AMONG " "))
        return has_word(property + strlen(TOPOLOGY_AMONG " "), n->name);
    return has_word(n->properties, property) || strcmp(n->name, property) == 0 ||
           strcmp(topology->sites[n->site].name, property) == 0 ||
           g_strcmp0(n->arch, property) == 0 || g_strcmp0(n->os, property) == 0 ||
           has_custom(topology, n, property);
}

bool topology_any_node_has(const struct topology *topology, const char *property)
{
    for (int32_t i = 0; i < topology->node_count; i++)
        if (topology_node_has(topology, i, property))
            return true;
    return false;
}
