#include "waiting/recorded_room.h"

#include "study/infer_grid.h"
#include "waiting/idle_spells.h"

struct amounts {
    int64_t cores, memory, gpus;
};

struct node_use {
    struct amounts used;
    int32_t whole;        /* the running jobs that keep all others off it */
    int64_t joined, left; /* when it was in service */
    struct slice spells;  /* those of its idle ones that are not yet over */
    /* What the job under test has taken, if trial is that test's number. */
    int64_t trial;
    struct amounts taken;
};

/* Long waits are probed again and again while no run starts or ends. */
struct answer {
    int64_t uses; /* the room's count of them then */
    bool fits;
};

struct recorded_room {
    const struct workload *workload;
    const struct topology *grid;
    struct node_use *nodes;
    int32_t *node_of_host; /* for a grid of one site */
    int64_t *idle_cores;   /* by node, apart from the rest so that a search passes few bytes */
    int64_t *used_cores;   /* by site */
    GHashTable *suitable;  /* a chunk's properties -> a flag for each node */
    int64_t trial;
    int64_t uses;                           /* counts the starts and ends, from 1 */
    struct answer (*answers)[FIT_GPUS + 1]; /* by shape and depth */
    idle_spell_list spells;
    bool knows_spells; /* they are found when first asked for */
};

int32_t recorded_room_site(const struct recorded_room *room, int32_t row)
{
    const int32_t origin = workload_traits(room->workload, row)->origin;

    return room->grid->site_count == 1 || origin == NONE
               ? 0
               : MAX(topology_find_site(room->grid, names_text(room->workload->names, origin)), 0);
}

static int32_t node_of(const struct recorded_room *room, int32_t row, int32_t share)
{
    const int32_t host = room->workload->shares.items[share].host;

    return room->grid->site_count == 1
               ? room->node_of_host[host]
               : infer_node_of_host(room->grid, names_text(room->workload->hosts, host),
                                    recorded_room_site(room, row));
}

static struct slice hosts_of(const struct recorded_room *room, int32_t row)
{
    return room->workload->format == WORKLOAD_LOG ? workload_run(room->workload, row).hosts
                                                  : (struct slice){ 0 };
}

static void find_service(struct recorded_room *room)
{
    const struct workload *workload = room->workload;

    for (int32_t i = 0; i < room->grid->node_count; i++)
        room->nodes[i].joined = NEVER;
    for (int32_t row = 0; workload->format == WORKLOAD_LOG && row < workload->job_count; row++) {
        const struct recorded_run run = workload_run(workload, row);

        for (int32_t i = 0; i < run.hosts.count && run.start != NEVER; i++) {
            struct node_use *node = &room->nodes[node_of(room, row, run.hosts.first + i)];

            node->joined = MIN(node->joined, run.start);
            node->left = MAX(node->left, run.start + workload_job(workload, row).runtime);
        }
    }
    for (struct node_use *node = room->nodes; node < room->nodes + room->grid->node_count; node++) {
        if (node->joined == NEVER || workload->end - node->left < ABSENCE)
            node->left = NEVER;
        if (node->joined == NEVER || node->joined - workload->start < ABSENCE)
            node->joined = 0;
    }
}

struct recorded_room *recorded_room_create(const struct study *study)
{
    struct recorded_room *room = g_new(struct recorded_room, 1);
    const struct names *hosts = study->workload->hosts;

    *room = (struct recorded_room){
        .workload = study->workload,
        .grid = study->grid,
        .nodes = g_new0(struct node_use, (gsize)study->grid->node_count),
        .node_of_host = g_new(int32_t, (gsize)names_count(hosts)),
        .idle_cores = g_new(int64_t, (gsize)study->grid->node_count),
        .uses = 1,
        .answers = g_malloc0_n(study->workload->shapes->len, sizeof *room->answers),
        .used_cores = g_new0(int64_t, (gsize)study->grid->site_count),
        .suitable = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
    };
    for (int32_t host = 0; host < names_count(hosts); host++)
        room->node_of_host[host] = topology_find_node(study->grid, names_text(hosts, host));
    for (int32_t node = 0; node < study->grid->node_count; node++)
        room->idle_cores[node] = study->grid->nodes[node].cores;
    find_service(room);
    return room;
}

void recorded_room_destroy(struct recorded_room *room)
{
    g_hash_table_destroy(room->suitable);
    LIST_FREE(room->spells);
    g_free(room->answers);
    g_free(room->used_cores);
    g_free(room->idle_cores);
    g_free(room->node_of_host);
    g_free(room->nodes);
    g_free(room);
}

void recorded_room_use(struct recorded_room *room, int32_t row, int64_t cores, int32_t sign)
{
    const struct slice hosts = hosts_of(room, row);

    room->uses++;
    /* A trace has one pool. */
    if (room->workload->format == WORKLOAD_SWF) {
        room->nodes[0].used.cores += sign * cores;
        room->used_cores[0] = room->nodes[0].used.cores;
    }
    for (int32_t i = hosts.first; i < hosts.first + hosts.count; i++) {
        const struct host_share *share = &room->workload->shares.items[i];
        const int32_t index = node_of(room, row, i);
        struct node_use *node = &room->nodes[index];

        node->used.cores += (int64_t)sign * share->cores;
        room->idle_cores[index] -= (int64_t)sign * share->cores;
        node->used.gpus += (int64_t)sign * share->gpus;
        node->used.memory +=
            room->grid->nodes[index].memory == UNLIMITED ? 0 : sign * share->memory;
        if (workload_shape(room->workload, row)->exclusive &&
            !workload_run(room->workload, row).crowded)
            node->whole += sign;
        room->used_cores[room->grid->nodes[index].site] += (int64_t)sign * share->cores;
    }
}

/* By node; NULL if every node suits. */
static const bool *find_suitable(struct recorded_room *room, char *properties)
{
    bool *flags = properties ? g_hash_table_lookup(room->suitable, properties) : NULL;

    if (flags || !properties)
        return flags;

    g_auto(GStrv) words = g_strsplit(properties, ":", -1);

    flags = g_new(bool, (gsize)room->grid->node_count);
    for (int32_t node = 0; node < room->grid->node_count; node++) {
        flags[node] = true;
        for (char **word = words; *word && flags[node]; word++)
            flags[node] = topology_node_has(room->grid, node, *word);
    }
    g_hash_table_insert(room->suitable, properties, flags);
    return flags;
}

struct question {
    const struct shape *shape;
    enum fit_depth depth;
    int64_t time;
};

static void find_spells(struct recorded_room *room)
{
    room->spells = idle_spells_find(room->workload, room->grid);
    room->knows_spells = true;
    for (int32_t i = room->spells.count - 1; i >= 0; i--) {
        const struct idle_spell *spell = &room->spells.items[i];
        struct slice *own = &room->nodes[spell->node].spells;

        /* A node that no record names is a Cray's pool. */
        if (spell->start > room->workload->start || spell->end < room->workload->end)
            *own = (struct slice){ i, own->count + 1 };
    }
}

static bool is_left_out(const struct recorded_room *room, const struct question *question,
                        struct node_use *use)
{
    struct slice *own = &use->spells;

    if (question->depth != FIT_IN_USE)
        return question->depth == FIT_IN_SERVICE &&
               (question->time < use->joined || question->time >= use->left);
    while (own->count > 0 && room->spells.items[own->first].end <= question->time)
        *own = (struct slice){ own->first + 1, own->count - 1 };
    return own->count > 0 && room->spells.items[own->first].start <= question->time;
}

static int64_t times_within(int64_t free, int64_t each)
{
    return free < each ? 0 : free - each < each ? 1 : free / each;
}

/* Takes as many of the wanted pieces as the node has room for, and returns their number. */
static int64_t take_pieces(struct recorded_room *room, const struct question *question,
                           const struct chunk *chunk, int32_t index, int64_t wanted)
{
    const struct node *node = &room->grid->nodes[index];
    struct node_use *use = &room->nodes[index];
    const struct amounts taken = use->trial == room->trial ? use->taken : (struct amounts){ 0 };
    const enum arrangement arrangement = question->shape->arrangement;
    const bool counts_memory =
        question->depth >= FIT_MEMORY && chunk->memory > 0 && node->memory != UNLIMITED;
    int64_t pieces =
        MIN(times_within(node->cores - use->used.cores - taken.cores, chunk->cores), wanted);

    if (pieces == 0 || use->whole > 0 || (question->shape->exclusive && use->used.cores > 0) ||
        (arrangement == ARRANGE_SCATTER && taken.cores > 0) || is_left_out(room, question, use))
        return 0;
    if (counts_memory)
        pieces = MIN(pieces,
                     times_within(node->memory - use->used.memory - taken.memory, chunk->memory));
    if (question->depth >= FIT_GPUS && chunk->gpus > 0)
        pieces = MIN(pieces, times_within(node->gpus - use->used.gpus - taken.gpus, chunk->gpus));
    if (arrangement == ARRANGE_NODES || arrangement == ARRANGE_SCATTER)
        pieces = MIN(pieces, 1);
    if (arrangement == ARRANGE_PACK && pieces < wanted)
        return 0;
    use->trial = room->trial;
    use->taken = (struct amounts){ taken.cores + pieces * chunk->cores,
                                   taken.memory + (counts_memory ? pieces * chunk->memory : 0),
                                   taken.gpus + pieces * chunk->gpus };
    return pieces;
}

static bool place_chunk(struct recorded_room *room, const struct question *question,
                        const struct chunk *chunk, const struct index_list *nodes)
{
    const bool *suitable = find_suitable(room, chunk->properties);
    const int32_t host = chunk->host ? topology_find_node(room->grid, chunk->host) : NONE;
    int64_t wanted = chunk->count;

    if (host != NONE)
        return take_pieces(room, question, chunk, host, wanted) == wanted;
    for (int32_t i = 0; i < nodes->count && wanted > 0; i++) {
        const int32_t node = nodes->items[i];

        /* Most nodes are simply full. */
        if (room->idle_cores[node] >= chunk->cores && (!suitable || suitable[node]))
            wanted -= take_pieces(room, question, chunk, node, wanted);
    }
    return wanted == 0;
}

static bool place_all(struct recorded_room *room, const struct question *question,
                      const struct site *site)
{
    room->trial++;
    for (int32_t i = 0; i < question->shape->chunk_count; i++)
        if (!place_chunk(room, question, &question->shape->chunks[i], &site->nodes))
            return false;
    return true;
}

bool recorded_room_fits(struct recorded_room *room, int32_t row, enum fit_depth depth, int64_t time)
{
    const struct question question = { workload_shape(room->workload, row), depth, time };
    const int32_t index = recorded_room_site(room, row);
    const struct site *site = &room->grid->sites[index];

    if (shape_cores(question.shape) > site->cores - room->used_cores[index])
        return false;
    if (room->workload->format == WORKLOAD_SWF)
        return true;
    if (depth == FIT_IN_USE && !room->knows_spells)
        find_spells(room);
    if (depth > FIT_GPUS || room->grid->site_count > 1)
        return place_all(room, &question, site);

    struct answer *answer = &room->answers[workload_traits(room->workload, row)->shape][depth];

    if (answer->uses != room->uses)
        *answer = (struct answer){ room->uses, place_all(room, &question, site) };
    return answer->fits;
}
