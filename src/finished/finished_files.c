/* transfers.csv, local.csv and needs.csv: the files and the parents that jobs waited for. */
#include "finished/steps.h"

#include "text/json_values.h"

#include <math.h>

enum { JOB, KIND, FILE_NAME, ROUTE, START, END, BYTES, TRANSFER, SOURCE, TARGET, NODE, CANCELLED };
enum { NEED = JOB + 1, NAME, AMOUNT };

/* ---- Transfers ---- */

struct transfer_reading {
    struct finished_replay *replay;
    GHashTable *arrivals; /* a transfer's number -> the index of its arrival plus 1 */
    double bytes;
};

const struct finished_route *finished_route_in(const struct finished_replay *replay,
                                               struct row *row, int32_t column)
{
    const struct topology *grid = replay->grid;
    const struct finished_route *known = g_hash_table_lookup(replay->routes, row->cells[column]);

    if (known)
        return known;

    g_auto(GStrv) names = g_strsplit(row->cells[column], " ", -1);
    int32_t here = names[0] ? topology_find_vertex(grid, names[0]) : NONE;
    struct finished_route route = { 0 };

    for (int32_t i = 1; here != NONE && names[i]; i++) {
        const int32_t next = topology_find_vertex(grid, names[i]);
        const int32_t hop = next == NONE ? NONE : topology_find_hop(grid, here, next);

        index_list_add(&route.hops, hop);
        here = hop == NONE ? NONE : next;
        if (hop != NONE)
            route.latency = MIN(route.latency + grid->links[hop / 2].latency, TIME_MAX);
    }
    if (here == NONE || grid->vertices[here].site == NONE) {
        index_list_clear(&route.hops);
        cell_refuse(row, column, "is not in the grid");
        return NULL;
    }
    route.site = grid->vertices[here].site;

    struct finished_route *kept = g_memdup2(&route, sizeof route);

    g_hash_table_insert(replay->routes, g_strdup(row->cells[column]), kept);
    return kept;
}

int32_t finished_name_in(const struct finished_replay *replay, struct row *row, int32_t column,
                         int32_t (*find)(const struct topology *, const char *))
{
    const int32_t index = cell_is_set(row, column) ? find(replay->grid, row->cells[column]) : NONE;

    if (index == NONE && cell_is_set(row, column))
        cell_refuse(row, column, "is not in the grid");
    return index;
}

static void add_arrival(const struct transfer_reading *reading, struct row *row,
                        struct finished_job *job, struct file_arrival arrival)
{
    struct finished_replay *replay = reading->replay;
    void *number = GSIZE_TO_POINTER((gsize)cell_number(row, TRANSFER));
    const int32_t known = GPOINTER_TO_INT(g_hash_table_lookup(reading->arrivals, number)) - 1;

    if (known != NONE) {
        struct file_arrival *whole = &replay->arrivals.items[known];

        whole->sent = MIN(whole->sent, arrival.sent);
        whole->time = MAX(whole->time, arrival.time);
        return;
    }
    arrival.file = finished_text_in(replay, row, FILE_NAME);
    arrival.source = finished_name_in(replay, row, SOURCE, topology_find_storage);
    arrival.target = finished_name_in(replay, row, TARGET, topology_find_storage);
    arrival.node = finished_name_in(replay, row, NODE, topology_find_node);
    arrival.next = job ? job->last_arrival : NONE;
    if (job)
        job->last_arrival = replay->arrivals.count;
    LIST_APPEND(replay->arrivals, arrival);
    g_hash_table_insert(reading->arrivals, number, GINT_TO_POINTER(replay->arrivals.count));
}

static void take_stretch(struct row *row, void *context)
{
    struct transfer_reading *reading = context;
    const struct finished_route *route = finished_route_in(reading->replay, row, ROUTE);
    const int32_t index = finished_job_in(reading->replay, row, JOB);
    struct finished_job *job = index == NONE ? NULL : &reading->replay->jobs.items[index];

    reading->bytes += (double)cell_number(row, BYTES);
    if (!route || cell_number(row, CANCELLED) || g_str_equal(row->cells[KIND], "read"))
        return;

    const struct file_arrival arrival = { .route = route,
                                          .sent = cell_time(row, START),
                                          .time = cell_time(row, END) + route->latency };

    if (!g_str_equal(row->cells[KIND], "stageout"))
        add_arrival(reading, row, g_str_equal(row->cells[KIND], "stagein") ? job : NULL, arrival);
    else if (job && arrival.sent >= job->end)
        job->stored = MAX(job->stored, arrival.time);
}

int finished_read_transfers(struct finished_replay *replay, struct error *err)
{
    static const char *const columns[] = { "job_id", "kind",      "file",     "route",  "start",
                                           "end",    "bytes",     "transfer", "source", "target",
                                           "node",   "cancelled", NULL };
    g_autoptr(GHashTable) arrivals = g_hash_table_new(NULL, NULL);
    struct transfer_reading reading = { replay, arrivals, 0 };
    const double stated = number_at(replay->summary, "wan_bytes", NULL);

    if (finished_table(replay, "transfers.csv", columns, take_stretch, &reading, err) < 0)
        return -1;
    if (fabs(fmin(reading.bytes, (double)INT64_MAX) - stated) > 1e-9 * stated)
        return error_set(err, ERR_INVALID,
                         "%s/transfers.csv is cut off or edited: it has %.0f bytes, and "
                         "summary.json counts %.0f",
                         replay->folder, reading.bytes, stated);
    return finished_table(replay, "local.csv", columns, take_stretch, &reading, err);
}

/* ---- Needs ---- */

struct need_reading {
    struct finished_replay *replay;
    GHashTable *writers; /* a file -> the job that writes it, plus 1 */
    GHashTable *arrays;  /* an array of parents -> its last member to end, plus 1 */
    LIST_OF(struct awaited_array {
        int32_t job;
        const char *array;
    })
    awaited;
};

/* What is met after the job's start did not hold it back. */
static void wait_for(struct finished_replay *replay, int32_t child, int32_t parent, int64_t met)
{
    struct finished_job *job = &replay->jobs.items[child];

    if (met > job->ready && met <= job->start && met != NEVER) {
        job->ready = met;
        job->parent = parent;
    }
}

static void wait_for_end(struct finished_replay *replay, int32_t child, int32_t parent,
                         int64_t delay)
{
    const struct finished_job *job = &replay->jobs.items[parent];
    const int64_t start = replay->jobs.items[child].start;

    if (parent == child || job->end == NEVER)
        return;
    /* A reader may take a file before its writer has stored the others. */
    wait_for(replay, child, parent, (job->stored <= start ? job->stored : job->end) + delay);
    if (job->end <= start)
        LIST_APPEND(replay->edges, ((struct job_edge){ parent, child }));
}

static void take_parent(struct finished_replay *replay, struct row *row, int32_t child)
{
    const int32_t parent = finished_job_in(replay, row, NAME);
    const int64_t delay = cell_is_set(row, AMOUNT) ? cell_time(row, AMOUNT) : 0;

    if (parent == NONE || !fate_ran(replay->jobs.items[parent].fate))
        return;
    if (g_str_equal(row->cells[NEED], "afterstart"))
        wait_for(replay, child, parent, replay->jobs.items[parent].start + delay);
    else
        wait_for_end(replay, child, parent, delay);
}

static int32_t job_under(GHashTable *table, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(table, name)) - 1;
}

static void take_need(struct row *row, void *context)
{
    struct need_reading *reading = context;
    struct finished_replay *replay = reading->replay;
    const int32_t index = finished_job_in(replay, row, JOB);
    const char *need = row->cells[NEED];

    if (index == NONE)
        return;
    if (g_str_has_prefix(need, "after")) {
        take_parent(replay, row, index);
        return;
    }

    struct finished_job *job = &replay->jobs.items[index];
    const char *name = finished_text_in(replay, row, NAME);

    job->exclusive |= g_str_equal(need, "exclusive");
    job->needs_memory |= g_str_equal(need, "memory");
    job->needs_gpus |= g_str_equal(need, "gpus");
    if (g_str_equal(need, "queue")) {
        job->queue = name;
    } else if (g_str_equal(need, "input")) {
        LIST_APPEND(replay->inputs, ((struct finished_input){ name, job->last_input }));
        job->last_input = replay->inputs.count - 1;
    } else if (g_str_equal(need, "output") && topology_find_file(replay->grid, name) == NONE) {
        g_hash_table_insert(reading->writers, (char *)name, GINT_TO_POINTER(index + 1));
    } else if (g_str_equal(need, "member") && index > job_under(reading->arrays, name)) {
        g_hash_table_insert(reading->arrays, (char *)name, GINT_TO_POINTER(index + 1));
    } else if (g_str_equal(need, "array")) {
        LIST_APPEND(reading->awaited, ((struct awaited_array){ index, name }));
    }
}

static void wait_for_writers(const struct need_reading *reading, int32_t job)
{
    struct finished_replay *replay = reading->replay;

    for (int32_t i = replay->jobs.items[job].last_input; i != NONE;
         i = replay->inputs.items[i].next) {
        const int32_t writer = job_under(reading->writers, replay->inputs.items[i].file);

        if (writer != NONE)
            wait_for_end(replay, job, writer, 0);
    }
}

int finished_read_needs(struct finished_replay *replay, struct error *err)
{
    static const char *const columns[] = { "job_id", "need", "name", "amount", NULL };
    g_autoptr(GHashTable) writers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) arrays = g_hash_table_new(NULL, NULL);
    struct need_reading reading = { .replay = replay, .writers = writers, .arrays = arrays };
    const int status = finished_table(replay, "needs.csv", columns, take_need, &reading, err);

    for (int32_t i = 0; i < reading.awaited.count; i++) {
        const int32_t last = job_under(arrays, reading.awaited.items[i].array);

        if (last != NONE)
            wait_for_end(replay, reading.awaited.items[i].job, last, 0);
    }
    for (int32_t i = 0; i < replay->jobs.count; i++)
        wait_for_writers(&reading, i);
    LIST_FREE(reading.awaited);
    return status;
}
