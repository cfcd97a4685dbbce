#include "workload/accounting/seating.h"

#include "lib/script/job_values.h"
#include <stdlib.h>
#include <string.h>

/* A Cray's log names the login node alone, so its compute nodes are one pool. */
#define POOL_NAME "compute"

void seating_init(struct seating *seating, struct workload *workload, const struct topology *grid)
{
    *seating = (struct seating){ .workload = workload,
                                 .requests = log_requests_create(workload->names, grid),
                                 .shares = g_array_new(FALSE, FALSE, sizeof(struct host_share)),
                                 .spare = g_array_new(FALSE, FALSE, sizeof(struct host_share)) };
}

void seating_clear(struct seating *seating)
{
    log_requests_destroy(seating->requests);
    g_array_unref(seating->shares);
    g_array_unref(seating->spare);
}

static struct host_share *share_at(GArray *shares, guint index)
{
    return &g_array_index(shares, struct host_share, index);
}

static int compare_hosts(const void *a, const void *b)
{
    return ((const struct host_share *)a)->host - ((const struct host_share *)b)->host;
}

static int32_t join_properties(struct names *names, int32_t first, int32_t second)
{
    if (first == NONE || second == NONE || first == second)
        return MAX(first, second);

    g_autofree char *both =
        g_strconcat(names_text(names, first), ":", names_text(names, second), NULL);

    return names_add(names, both);
}

/* Makes one share of those of a host that follow each other. */
static void join_neighbours(GArray *shares, struct names *names)
{
    guint count = 0;

    for (guint i = 0; i < shares->len; i++) {
        const struct host_share *next = share_at(shares, i);
        struct host_share *last = count > 0 ? share_at(shares, count - 1) : NULL;

        if (!last || last->host != next->host) {
            *share_at(shares, count++) = *next;
            continue;
        }
        last->cores += next->cores;
        last->memory = MIN(last->memory + next->memory, BYTES_MAX);
        last->gpus = (int32_t)MIN((int64_t)last->gpus + next->gpus, INT32_MAX);
        last->top_slot = MAX(last->top_slot, next->top_slot);
        last->top_gpu = MAX(last->top_gpu, next->top_gpu);
        last->vnodes |= next->vnodes;
        last->properties = join_properties(names, last->properties, next->properties);
    }
    g_array_set_size(shares, count);
}

static void sum_by_host(GArray *shares, struct names *names)
{
    guint rising = 1;

    while (rising < shares->len &&
           share_at(shares, rising - 1)->host < share_at(shares, rising)->host)
        rising++;
    if (rising >= shares->len)
        return;
    g_array_sort(shares, compare_hosts);
    join_neighbours(shares, names);
}

static int64_t count_cores(GArray *shares)
{
    int64_t cores = 0;

    for (guint i = 0; i < shares->len; i++)
        cores += share_at(shares, i)->cores;
    return cores;
}

/* Reads slots in exec_host's form into spare, one share for each host. */
static bool read_slots(struct seating *seating, char *text)
{
    g_array_set_size(seating->spare, 0);
    if (!text || !accounting_parse_hosts(text, seating->workload->hosts, seating->spare) ||
        count_cores(seating->spare) > SHAPE_MAX_CORES)
        return false;
    sum_by_host(seating->spare, seating->workload->names);
    return true;
}

/* Slots that are numbered elsewhere in the record show how large their hosts are at least. */
static void add_numbered(struct seating *seating, char *text, bool are_gpus)
{
    if (!read_slots(seating, text) || seating->spare->len == 0)
        return;
    for (guint i = 0; i < seating->shares->len; i++) {
        struct host_share *share = share_at(seating->shares, i);
        struct host_share *slots =
            bsearch(share, seating->spare->data, seating->spare->len, sizeof *share, compare_hosts);

        if (slots && are_gpus) {
            share->gpus = MAX(share->gpus, slots->cores);
            share->top_gpu = slots->top_slot;
            slots->cores = 0;
        } else if (slots) {
            share->top_slot = slots->top_slot;
        }
    }
}

const char *seating_read_hosts(struct seating *seating, struct accounting_fields *fields)
{
    struct names *hosts = seating->workload->hosts;
    GArray *shares = g_array_set_size(seating->shares, 0);

    if (fields->exec_vnode && accounting_parse_vnodes(fields->exec_vnode, hosts, shares) &&
        shares->len > 0)
        add_numbered(seating, fields->exec_host, false);
    else if (!fields->exec_host || !*fields->exec_host)
        return "no exec_host";
    else if (!accounting_parse_hosts(fields->exec_host, hosts, g_array_set_size(shares, 0)))
        return "unreadable exec_host";
    if (count_cores(shares) > SHAPE_MAX_CORES)
        return "unreadable exec_host";
    join_neighbours(shares, seating->workload->names);
    if (fields->exec_gpus)
        add_numbered(seating, accounting_gpu_slots(fields->exec_gpus), true);
    return shares->len == 0 ? "no slots in exec_host" : NULL;
}

static bool same_piece(const struct chunk *a, const struct chunk *b)
{
    return a->cores == b->cores && a->gpus == b->gpus && a->memory == b->memory &&
           a->properties == b->properties;
}

static int compare_widest_first(const void *a, const void *b)
{
    return ((const struct chunk *)b)->cores - ((const struct chunk *)a)->cores;
}

/* A piece for each share, on distinct hosts. */
static int32_t add_recorded_shape(struct workload *workload, const struct host_share *shares,
                                  int32_t count, bool exclusive)
{
    g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));

    for (const struct host_share *share = shares; share < shares + count; share++) {
        const struct chunk piece = { .cores = share->cores,
                                     .gpus = share->gpus,
                                     .memory = share->memory,
                                     .properties =
                                         (char *)names_text(workload->names, share->properties) };
        guint same = 0;

        while (same < chunks->len &&
               !same_piece(&g_array_index(chunks, struct chunk, same), &piece))
            same++;
        if (same == chunks->len)
            g_array_append_val(chunks, piece);
        g_array_index(chunks, struct chunk, same).count++;
    }
    g_array_sort(chunks, compare_widest_first);
    return workload_add_shape(workload, &(struct shape){ .chunks = (struct chunk *)chunks->data,
                                                         .chunk_count = (int32_t)chunks->len,
                                                         .arrangement = ARRANGE_SCATTER,
                                                         .exclusive = exclusive });
}

/* How the hosts bear the request out. */
struct agreement {
    bool split; /* a piece lies on two hosts, or the job has memory or GPUs that it did not ask for
                 */
    bool stacked; /* two pieces of one chunk share a host */
};

/* What goes with so many cores of the chunk, after those that are taken. */
static int64_t portion(int64_t of_piece, const struct chunk *chunk, int64_t taken, int64_t cores)
{
    if (of_piece == 0)
        return 0;
    taken %= chunk->cores;
    return scale_up(of_piece, taken + cores, chunk->cores) -
           scale_up(of_piece, taken, chunk->cores);
}

/* A record lists its hosts in the order of the request's chunks, which have as many cores. */
static struct agreement deal(GArray *shares, const struct chunk *chunk, struct names *names)
{
    struct agreement agreement = { false, false };
    int32_t properties = names_add(names, chunk->properties);
    int64_t taken = 0;

    for (guint i = 0; i < shares->len; i++) {
        struct host_share *share = share_at(shares, i);
        int64_t memory = 0;
        int64_t gpus = 0;

        for (int64_t left = share->cores, cores; left > 0; left -= cores, taken += cores) {
            if (taken == (int64_t)chunk->count * chunk->cores) {
                properties = names_add(names, (++chunk)->properties);
                taken = 0;
            }
            cores = MIN(left, (int64_t)chunk->count * chunk->cores - taken);
            agreement.split |= cores % chunk->cores != 0;
            agreement.stacked |= cores > chunk->cores;
            memory += MIN(portion(chunk->memory, chunk, taken, cores), BYTES_MAX - memory);
            gpus += MIN(portion(chunk->gpus, chunk, taken, cores), INT32_MAX - gpus);
            share->properties = join_properties(names, share->properties, properties);
        }
        agreement.split |= (share->memory > 0 && memory == 0) || (share->gpus > 0 && gpus == 0);
        share->memory = MAX(share->memory, memory);
        share->gpus = MAX(share->gpus, (int32_t)gpus);
    }
    return agreement;
}

/* The whole request as one piece of so many cores. It borrows the properties. */
static struct chunk as_one_piece(const struct shape *shape, int32_t cores)
{
    struct chunk whole = { .count = 1, .cores = cores, .properties = shape->chunks[0].properties };

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];

        whole.memory += MIN(scale_up(chunk->memory, chunk->count, 1), BYTES_MAX - whole.memory);
        whole.gpus += (int32_t)MIN((int64_t)chunk->gpus * chunk->count, INT32_MAX - whole.gpus);
        if (g_strcmp0(chunk->properties, whole.properties) != 0)
            whole.properties = NULL;
    }
    return whole;
}

/* Maui and Moab may put the nodes of a request on one host. Then the job did not need them apart.
 */
static enum arrangement arrangement_borne_out(const struct shape *shape, int64_t hosts,
                                              bool stacked)
{
    for (int32_t i = 0; i < shape->chunk_count; i++)
        stacked = stacked || shape->chunks[i].count > hosts;
    if ((shape->arrangement == ARRANGE_NODES && stacked) ||
        (shape->arrangement == ARRANGE_SCATTER && shape_pieces(shape) > hosts) ||
        (shape->arrangement == ARRANGE_PACK && hosts > 1))
        return ARRANGE_FREE;
    return shape->arrangement;
}

static bool crowds_hosts(const struct shape *shape, int64_t hosts)
{
    for (int32_t i = 0; i < shape->chunk_count; i++)
        if (shape->chunks[i].per_node && shape->chunks[i].count > hosts * shape->chunks[i].per_node)
            return true;
    return false;
}

static void move_to_pool(struct seating *seating, int32_t cores, const char *server)
{
    g_autofree char *name = g_strconcat(POOL_NAME, server ? "." : NULL, server, NULL);
    struct host_share *pool = share_at(g_array_set_size(seating->shares, 1), 0);

    *pool = HOST_SHARE_INIT;
    pool->host = names_add(seating->workload->hosts, g_strdelimit(name, " \t", '_'));
    pool->cores = cores;
}

/* A count of cores that was not kept to one host may take any shape. */
static const struct log_request *read_request(struct seating *seating, const char *text,
                                              const char *server)
{
    const struct log_request *request = log_requests_read(seating->requests, text, 0);
    const int64_t asked = shape_cores(&request->shape);
    const int64_t cores = count_cores(seating->shares);

    if (request->size && word_listed("mppwidth size", request->size) && asked > cores)
        move_to_pool(seating, (int32_t)asked, server);
    else if (!request->size ||
             (strcmp(request->size, "ncpus") == 0 && asked == cores && seating->shares->len > 1))
        request = log_requests_read(seating->requests, text, (int32_t)cores);
    return request;
}

struct seat seating_apply(struct seating *seating, const char *text, const char *server)
{
    struct workload *workload = seating->workload;
    const struct log_request *request = read_request(seating, text, server);
    struct shape asked = request->shape;
    GArray *shares = seating->shares;
    const int32_t cores = (int32_t)count_cores(shares);
    const bool overridden = shape_cores(&asked) != cores;
    const struct chunk whole = overridden ? as_one_piece(&asked, cores) : asked.chunks[0];

    for (guint i = 0; i < shares->len; i++) {
        share_at(shares, i)->vnodes_alone = request->vnodes_alone;
        if (request->shares_gpus)
            share_at(shares, i)->gpus = 0;
    }
    if (asked.chunk_count == 1)
        sum_by_host(shares, workload->names);

    const struct agreement agreement =
        deal(shares, overridden ? &whole : asked.chunks, workload->names);

    if (asked.chunk_count > 1)
        sum_by_host(shares, workload->names);
    if (!request->size || overridden || agreement.split || crowds_hosts(&asked, shares->len))
        return (struct seat){ request,
                              add_recorded_shape(workload, share_at(shares, 0),
                                                 (int32_t)shares->len, asked.exclusive),
                              overridden };
    asked.arrangement = arrangement_borne_out(&asked, shares->len, agreement.stacked);
    return (struct seat){ request, workload_add_shape(workload, &asked), false };
}

int32_t seating_shrink(struct workload *workload, struct slice whole, struct slice kept,
                       bool exclusive)
{
    struct host_share *shares = workload->shares.items;

    for (struct host_share *share = &shares[kept.first]; share < &shares[kept.first + kept.count];
         share++) {
        const struct host_share *before =
            bsearch(share, &shares[whole.first], (size_t)whole.count, sizeof *share, compare_hosts);

        if (!before)
            continue;
        share->memory = share->memory ? share->memory
                                      : scale_down(before->memory, MIN(share->cores, before->cores),
                                                   before->cores);
        share->gpus = share->gpus ? share->gpus : before->gpus;
        share->properties = before->properties;
        share->vnodes = share->vnodes ? share->vnodes : before->vnodes;
        share->vnodes_alone = before->vnodes_alone;
    }
    return add_recorded_shape(workload, &shares[kept.first], kept.count, exclusive);
}
