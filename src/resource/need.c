#include "resource/need.h"
#include "resource/amounts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LATELY_MET 251

struct needs {
    const struct topology *topology;
    GHashTable *by_shape;   /* struct shape -> the need that holds it */
    GHashTable *allowed;    /* a chunk's speed, scratch and properties -> bool for each node */
    GHashTable *shortlists; /* the same and its memory -> struct index_list */
    GTree *memories;        /* those of the nodes; the keys are theirs */
    GTree *scratches;       /* likewise, of those that have a limit */
    const struct need *lately_met[LATELY_MET]; /* by the address of the shape that was asked */
};

static guint hash_shape(gconstpointer shape)
{
    return shape_hash(shape);
}

static gboolean equal_shapes(gconstpointer a, gconstpointer b)
{
    return shape_equal(a, b);
}

static void need_free(gpointer data)
{
    struct need *need = data;

    for (int32_t i = 0; i < need->shape.chunk_count; i++)
        g_free(need->parts[i].consumes);
    shape_clear(&need->shape);
    g_free(need->split);
    g_free(need->parts);
    g_free(need);
}

static void shortlist_free(gpointer list)
{
    index_list_clear(list);
    g_free(list);
}

static int compare_amounts(gconstpointer a, gconstpointer b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

struct needs *needs_create(const struct topology *topology)
{
    struct needs *needs = g_new0(struct needs, 1);

    needs->topology = topology;
    needs->by_shape = g_hash_table_new_full(hash_shape, equal_shapes, NULL, need_free);
    needs->allowed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    needs->shortlists = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, shortlist_free);
    needs->memories = g_tree_new(compare_amounts);
    needs->scratches = g_tree_new(compare_amounts);
    for (int32_t node = 0; node < topology->node_count; node++) {
        if (node == 0 || topology->nodes[node].memory != topology->nodes[node - 1].memory)
            g_tree_insert(needs->memories, &topology->nodes[node].memory, NULL);
        if (topology->nodes[node].scratch > 0)
            g_tree_insert(needs->scratches, &topology->nodes[node].scratch, NULL);
    }
    return needs;
}

void needs_destroy(struct needs *needs)
{
    g_hash_table_destroy(needs->by_shape);
    g_hash_table_destroy(needs->allowed);
    g_hash_table_destroy(needs->shortlists);
    g_tree_destroy(needs->memories);
    g_tree_destroy(needs->scratches);
    g_free(needs);
}

static bool has_scratch(const struct node *node, const struct chunk *chunk)
{
    return node->scratch == 0 || node->scratch >= chunk->scratch;
}

/* The most scratch space of a node that has too little, or 0. Chunks that agree in it rule out the
 * same nodes. */
static int64_t scratch_short_of(const struct needs *needs, const struct chunk *chunk)
{
    GTreeNode *enough = g_tree_lower_bound(needs->scratches, &chunk->scratch);
    GTreeNode *short_of =
        enough ? g_tree_node_previous(enough) : g_tree_node_last(needs->scratches);

    return short_of ? *(const int64_t *)g_tree_node_key(short_of) : 0;
}

static const bool *nodes_with(struct needs *needs, const struct chunk *chunk)
{
    const char *properties = chunk->properties ? chunk->properties : "";
    g_autofree char *key = g_strdup_printf("%" PRId64 ":%" PRId64 ":%s", chunk->speed,
                                           scratch_short_of(needs, chunk), properties);
    bool *allowed = g_hash_table_lookup(needs->allowed, key);

    if (allowed)
        return allowed;

    g_auto(GStrv) names = g_strsplit(properties, ":", -1);

    allowed = g_new(bool, (gsize)needs->topology->node_count + 1);
    for (int32_t node = 0; node < needs->topology->node_count; node++) {
        allowed[node] = needs->topology->nodes[node].speed >= chunk->speed &&
                        has_scratch(&needs->topology->nodes[node], chunk);
        for (char **name = names; *name && allowed[node]; name++)
            allowed[node] = topology_node_has(needs->topology, node, *name);
    }
    g_hash_table_insert(needs->allowed, g_steal_pointer(&key), allowed);
    return allowed;
}

/* Only on one site, for there a log's cluster has many nodes of many kinds. Requests for memory
 * that the same nodes meet share a list. */
static const struct index_list *shortlist_for(struct needs *needs, const struct part *part)
{
    const struct topology *topology = needs->topology;
    GTreeNode *least = g_tree_lower_bound(needs->memories, &part->memory);

    if (topology->site_count > 1 || part->host != NONE || !least ||
        (!part->allowed && least == g_tree_node_first(needs->memories)))
        return NULL;

    const int64_t memory = *(const int64_t *)g_tree_node_key(least);
    g_autofree char *key =
        g_strdup_printf("%" PRId64 ":%" PRId64 ":%" PRId64 ":%s", part->chunk->speed,
                        scratch_short_of(needs, part->chunk), memory,
                        part->chunk->properties ? part->chunk->properties : "");
    struct index_list *list = g_hash_table_lookup(needs->shortlists, key);

    if (list)
        return list;
    list = g_new0(struct index_list, 1);
    for (int32_t node = 0; node < topology->node_count; node++)
        if (topology->nodes[node].memory >= memory && (!part->allowed || part->allowed[node]))
            index_list_add(list, node);
    g_hash_table_insert(needs->shortlists, g_steal_pointer(&key), list);
    return list;
}

/* Named hosts, then properties, then the largest; the chunks' own order settles the rest. */
static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left;
    const struct part *b = right;
    const int64_t differences[] = { (b->host != NONE) - (a->host != NONE),
                                    (b->allowed != NULL) - (a->allowed != NULL),
                                    b->gpus - a->gpus,
                                    (b->consumes != NULL) - (a->consumes != NULL),
                                    (b->per_node > 0) - (a->per_node > 0),
                                    b->cores - a->cores,
                                    b->memory - a->memory,
                                    a->chunk - b->chunk };

    if (a->host != NONE && b->host != NONE)
        return a->chunk < b->chunk ? -1 : 1;
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static int64_t count_rivals(const struct need *need, int32_t index)
{
    const struct part *part = &need->parts[index];
    int64_t rivals = part->count;

    if (need->shape.arrangement == ARRANGE_FREE)
        return part->per_node ? scale_up(part->count, 1, part->per_node) : 1;
    if (need->shape.arrangement != ARRANGE_SCATTER || part->host != NONE || part->allowed)
        return rivals;
    for (int32_t i = 0; i < index; i++) {
        const struct part *other = &need->parts[i];

        if (other->cores >= part->cores && other->gpus >= part->gpus &&
            other->memory >= part->memory)
            rivals += other->count;
    }
    return rivals;
}

static int64_t *consumed_by(const struct topology *topology, const struct chunk *chunk)
{
    int64_t *amounts = NULL;

    for (int32_t i = 0; chunk->properties && i < topology->consumable_count; i++) {
        const int64_t amount = amounts_of(chunk->properties, topology->consumables[i]);

        if (amount > 0 && !amounts)
            amounts = g_new0(int64_t, (gsize)topology->consumable_count);
        if (amount > 0)
            amounts[i] = amount;
    }
    return amounts;
}

static void match_parts(struct needs *needs, struct need *need)
{
    const struct shape *shape = &need->shape;

    need->parts = g_new(struct part, (gsize)shape->chunk_count);
    need->fluid = !shape->exclusive && !needs->topology->has_unshared_nodes &&
                  (shape->arrangement == ARRANGE_FREE || need->cores == 1);
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];

        need->parts[i] = (struct part){
            .count = chunk->count,
            .cores = chunk->cores,
            .gpus = chunk->gpus,
            .per_node = chunk->per_node,
            .memory = chunk->memory,
            .host = chunk->host ? topology_find_node(needs->topology, chunk->host) : NONE,
            .allowed = chunk->properties || chunk->speed || scratch_short_of(needs, chunk)
                           ? nodes_with(needs, chunk)
                           : NULL,
            .chunk = chunk,
            .consumes = consumed_by(needs->topology, chunk),
        };
        need->parts[i].shortlist = shortlist_for(needs, &need->parts[i]);
        need->hostless |= chunk->host && need->parts[i].host == NONE;
        if (chunk->cores > 1 || chunk->gpus || chunk->memory || chunk->host || chunk->per_node ||
            chunk->scratch || need->parts[i].allowed)
            need->fluid = false;
    }
    qsort(need->parts, (size_t)shape->chunk_count, sizeof *need->parts, compare_parts);
    for (int32_t i = 0; i < shape->chunk_count; i++)
        need->parts[i].rivals = count_rivals(need, i);
}

/* An amount that each piece uses up is multiplied. */
static void join_properties(GString *joined, const struct topology *topology,
                            const struct chunk *chunk)
{
    g_auto(GStrv) words = g_strsplit(chunk->properties, ":", -1);

    for (char **word = words; *word; word++) {
        g_autofree char *name = g_strndup(*word, strcspn(*word, "="));

        if (strchr(*word, '=') && topology_find_consumable(topology, name) != NONE)
            g_string_append_printf(
                joined, ":%s=%" PRId64, name,
                MIN(scale_down(amounts_of(*word, name), chunk->count, 1), BYTES_MAX));
        else
            g_string_append_printf(joined, ":%s", *word);
    }
}

/* A host's name is one of its properties, so every demand becomes one on the single node. */
static void join_pieces(struct shape *joined, const struct topology *topology,
                        const struct shape *shape)
{
    g_autoptr(GString) properties = g_string_new(NULL);
    struct chunk whole = { .count = 1, .cores = (int32_t)shape_cores(shape) };

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];

        whole.gpus = (int32_t)MIN(whole.gpus + (int64_t)chunk->count * chunk->gpus, INT32_MAX);
        whole.memory =
            MIN(whole.memory + MIN(scale_up(chunk->memory, chunk->count, 1), BYTES_MAX), BYTES_MAX);
        whole.speed = MAX(whole.speed, chunk->speed);
        if (chunk->host)
            g_string_append_printf(properties, ":%s", chunk->host);
        if (chunk->properties)
            join_properties(properties, topology, chunk);
    }
    whole.properties = properties->len ? properties->str + 1 : NULL;
    *joined = (struct shape){ .arrangement = ARRANGE_NODES,
                              .exclusive = shape->exclusive,
                              .shared = shape->shared,
                              .uses = g_strdup(shape->uses) };
    shape_add(joined, &whole);
}

static int32_t site_named(const struct topology *topology, const struct chunk *chunk)
{
    g_auto(GStrv) names = chunk->properties ? g_strsplit(chunk->properties, ":", -1) : NULL;
    int32_t site = NONE;

    for (char **name = names; name && *name && site == NONE; name++)
        site = topology_find_site(topology, *name);
    return site;
}

static void split_by_site(struct needs *needs, struct need *need)
{
    const struct shape *shape = &need->shape;
    g_autofree int32_t *named = g_new(int32_t, (gsize)shape->chunk_count);
    struct index_list sites = { 0 };

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        named[i] = site_named(needs->topology, &shape->chunks[i]);
        if (named[i] != NONE && !index_list_has(&sites, named[i]))
            index_list_add(&sites, named[i]);
    }
    if (sites.count > 1)
        need->split = g_new(struct site_need, (gsize)sites.count);
    for (int32_t s = 0; s < sites.count && sites.count > 1; s++) {
        struct shape there = { .arrangement = shape->arrangement,
                               .exclusive = shape->exclusive,
                               .shared = shape->shared };

        for (int32_t i = 0; i < shape->chunk_count; i++)
            if (named[i] == sites.items[s] || (named[i] == NONE && s == 0))
                shape_add(&there, &shape->chunks[i]);

        const struct site_need part = { sites.items[s], needs_intern(needs, &there) };

        need->split[need->split_count++] = part;
        shape_clear(&there);
    }
    index_list_clear(&sites);
}

static int32_t reservation_named(const struct topology *topology, const struct shape *shape)
{
    const struct site_policy *policy = topology->rules.policy;
    const char *properties = policy && shape->chunk_count ? shape->chunks[0].properties : NULL;
    const char *found = properties ? strstr(properties, TOPOLOGY_DURING) : NULL;
    const long number = found ? strtol(found + strlen(TOPOLOGY_DURING), NULL, 10) : 0;

    return number > 0 && number <= policy->reservations.count ? (int32_t)number : 0;
}

static struct need *intern(struct needs *needs, const struct shape *shape)
{
    struct need *need = g_hash_table_lookup(needs->by_shape, shape);

    if (need)
        return need;
    need = g_new0(struct need, 1);
    shape_copy(&need->shape, shape);
    need->cores = shape_cores(shape);
    need->during = reservation_named(needs->topology, shape);
    match_parts(needs, need);
    if (shape->chunk_count > 1)
        split_by_site(needs, need);
    need->index = (int32_t)g_hash_table_size(needs->by_shape);
    g_hash_table_insert(needs->by_shape, &need->shape, need);
    return need;
}

const struct need *needs_intern(struct needs *needs, const struct shape *shape)
{
    if (shape->arrangement != ARRANGE_PACK) {
        const struct need **met = &needs->lately_met[(uintptr_t)shape % LATELY_MET];

        if (!*met || !shape_equal(&(*met)->shape, shape))
            *met = intern(needs, shape);
        return *met;
    }

    struct shape joined;

    join_pieces(&joined, needs->topology, shape);

    struct need *need = intern(needs, &joined);

    shape_clear(&joined);
    return need;
}

const struct need *needs_with_scratch(struct needs *needs, const struct need *need, int64_t bytes)
{
    /* Where no node has a limit, jobs go on sharing a need. */
    const int64_t scratch = g_tree_nnodes(needs->scratches) > 0 ? bytes : 0;
    struct shape shape;

    if (need->shape.chunks[0].scratch == scratch)
        return need;
    shape_copy(&shape, &need->shape);
    for (int32_t i = 0; i < shape.chunk_count; i++)
        shape.chunks[i].scratch = scratch;
    need = intern(needs, &shape);
    shape_clear(&shape);
    return need;
}

/* The best that the nodes allowed to a part can offer it. */
struct survey {
    int32_t roomy, allowed, large_enough;
    int32_t cores, gpus;
    int64_t memory;
    int64_t scratch; /* the most of a node that has too little; 0 if none has */
};

static struct survey survey_nodes(const struct part *part, const struct topology *topology,
                                  int32_t site)
{
    struct survey survey = { 0 };

    for (int32_t i = 0; i < topology->node_count; i++) {
        const struct node *node = &topology->nodes[i];

        if ((site != NONE && node->site != site) || (part->host != NONE && part->host != i))
            continue;
        if (!has_scratch(node, part->chunk))
            survey.scratch = MAX(survey.scratch, node->scratch);
        else
            survey.roomy++;
        if (part->allowed && !part->allowed[i])
            continue;
        survey.allowed++;
        survey.cores = MAX(survey.cores, node->cores);
        survey.gpus = MAX(survey.gpus, node->gpus);
        survey.memory = MAX(survey.memory, node->memory);
        survey.large_enough +=
            node->cores >= part->cores && node->gpus >= part->gpus && node->memory >= part->memory;
    }
    return survey;
}

/* A consumable of which no node has as much as one piece uses, or NULL. */
static const char *scarce_consumable(const struct part *part, const struct topology *topology,
                                     int32_t site)
{
    for (int32_t i = 0; part->consumes && i < topology->consumable_count; i++) {
        bool enough = false;

        for (const struct node *node = topology->nodes;
             !enough && node < topology->nodes + topology->node_count; node++)
            enough = (site == NONE || node->site == site) &&
                     amounts_of(node->consumables, topology->consumables[i]) >= part->consumes[i];
        if (!enough)
            return topology->consumables[i];
    }
    return NULL;
}

/* NULL when some node could hold each piece of this part. */
static char *explain_part(const struct part *part, const struct topology *topology, int32_t site)
{
    const struct chunk *chunk = part->chunk;

    if (chunk->host &&
        (part->host == NONE || (site != NONE && topology->nodes[part->host].site != site)))
        return g_strdup_printf("there is no node named %s", chunk->host);

    const struct survey best = survey_nodes(part, topology, site);
    const char *such = part->allowed || chunk->host ? "such node" : "node";

    const char *scarce = scarce_consumable(part, topology, site);
    if (scarce)
        return g_strdup_printf("it needs more %s on one node than any has", scarce);
    if (best.roomy == 0 && best.scratch > 0)
        return g_strdup_printf("its files do not fit in the scratch space of a node, at most %s",
                               describe_size(best.scratch).text);
    if (best.allowed == 0 && best.scratch > 0)
        return g_strdup("no node with scratch space for its files has all else that it needs");
    if (best.allowed == 0 && chunk->speed)
        return g_strdup_printf("no node%s%s has a speed of %g", chunk->properties ? " with " : "",
                               chunk->properties ? chunk->properties : "",
                               (double)chunk->speed / FACTOR_ONE);
    if (best.allowed == 0)
        return g_strdup_printf("no node has the property %s", chunk->properties);
    if (best.gpus < part->gpus)
        return best.gpus
                   ? g_strdup_printf("it needs %d GPUs on one node, and no %s has more than %d",
                                     part->gpus, such, best.gpus)
                   : g_strdup_printf("no %s has a GPU", such);
    if (best.cores < part->cores)
        return g_strdup_printf("it needs %d cores on one node, and no %s has more than %d",
                               part->cores, such, best.cores);
    if (best.memory < part->memory)
        return g_strdup_printf("it needs %s of memory on one node, and no %s has more than %s",
                               describe_size(part->memory).text, such,
                               describe_size(best.memory).text);
    if (best.large_enough == 0)
        return g_strdup_printf("no one %s has all the cores, memory and GPUs that it needs", such);
    if (best.large_enough < part->rivals)
        return g_strdup_printf("it needs %" PRId64 " suitable nodes, and there %s only %d",
                               part->rivals, best.large_enough == 1 ? "is" : "are",
                               best.large_enough);
    return NULL;
}

static char *explain_split(const struct need *need, const struct topology *topology, int32_t site)
{
    if (site != NONE && site != need->split[0].site)
        return g_strdup_printf("it is co-allocated, and its first part runs at %s",
                               topology->sites[need->split[0].site].name);
    for (int32_t i = 0; i < need->split_count; i++) {
        const struct site_need *there = &need->split[i];

        for (int32_t j = 0; j < there->need->shape.chunk_count; j++) {
            g_autofree char *cause = explain_part(&there->need->parts[j], topology, there->site);

            if (cause)
                return g_strdup_printf("at %s %s", topology->sites[there->site].name, cause);
        }
    }
    return g_strdup("one of its sites cannot hold all its parts there together");
}

char *need_explain(const struct need *need, const struct topology *topology, int32_t site)
{
    int32_t cores = 0;

    if (need->split)
        return explain_split(need, topology, site);
    for (int32_t i = 0; i < topology->site_count; i++)
        if (site == NONE || site == i)
            cores = MAX(cores, topology->sites[i].cores);
    if (cores == 0)
        return g_strdup("there are no compute nodes");
    for (int32_t i = 0; i < need->shape.chunk_count; i++) {
        char *cause = explain_part(&need->parts[i], topology, site);

        if (cause)
            return cause;
    }
    if (need->cores > cores)
        return g_strdup_printf("it needs %" PRId64 " cores, and %s has %d", need->cores,
                               site == NONE ? "the largest site" : "the site", cores);
    return g_strdup(site == NONE ? "no one site has all the nodes that it needs, and a job spans "
                                   "only sites that it names"
                                 : "its nodes cannot hold all the job's parts together");
}
