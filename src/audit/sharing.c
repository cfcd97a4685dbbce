/* Shared transfers. The rows say when each was active. From that, and from what the booked rows
 * leave, their max-min fair rates are worked out afresh, in floating point. At those rates each
 * must send just its bytes between its start and its end. Before its start it may wait only while
 * a link of its route has no place. */
#include "audit/ledger.h"

#include <math.h>
#include <string.h>

/* A link's direction, a storage element or a port. */
struct pipe {
    struct load load;
    int64_t number;
    GPtrArray *paths; /* those with active rows */
    int64_t active, wake;
    int64_t round, unfixed;
    double left;
};

/* The rows that pass the same pipes. */
struct path {
    GPtrArray *pipes;
    bool limited, fixed;
    int64_t active, since, round;
    double rate;      /* of each row, in bytes/s */
    GQueue waiting;   /* struct shared_row, by when they were asked for; some may have begun */
    long double sent; /* by a row that was always active, up to "since" */
};

struct shared_row {
    struct origin origin;
    struct path *path;
    int64_t asked, start, end, bytes;
    long double sent_before;
};

/* Within an instant they come in this order. */
enum edge_kind { ROW_ENDS, ROW_QUEUES, ROW_STARTS };

struct edge {
    int64_t time;
    guint row;
    enum edge_kind kind;
};

struct sharing {
    GHashTable *pipe_of[LOAD_KINDS]; /* by index */
    GHashTable *path_of;             /* by the GBytes of its loads */
    GPtrArray *pipes;
    GArray *rows, *edges;
    GTree *wakes;             /* the pipes in use, by when their bookings next change */
    GPtrArray *reached_pipes; /* by the changes of this instant */
    GPtrArray *queues;        /* the paths on which rows wait */
    int64_t round;
};

static void free_pipe(void *pipe)
{
    g_ptr_array_unref(((struct pipe *)pipe)->paths);
    g_free(pipe);
}

static void free_path(void *path)
{
    g_ptr_array_unref(((struct path *)path)->pipes);
    g_queue_clear(&((struct path *)path)->waiting);
    g_free(path);
}

static int compare_wakes(const void *a, const void *b)
{
    const struct pipe *x = a;
    const struct pipe *y = b;

    return x->wake != y->wake ? COMPARE(x->wake, y->wake) : COMPARE(x->number, y->number);
}

struct sharing *sharing_create(void)
{
    struct sharing *sharing = g_new0(struct sharing, 1);

    for (enum load_kind kind = 0; kind < LOAD_KINDS; kind++)
        sharing->pipe_of[kind] = g_hash_table_new(NULL, NULL);
    sharing->path_of = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                             (GDestroyNotify)g_bytes_unref, free_path);
    sharing->pipes = g_ptr_array_new_with_free_func(free_pipe);
    sharing->rows = g_array_new(FALSE, FALSE, sizeof(struct shared_row));
    sharing->reached_pipes = g_ptr_array_new();
    sharing->edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
    sharing->wakes = g_tree_new(compare_wakes);
    sharing->queues = g_ptr_array_new();
    sharing->round = 1;
    return sharing;
}

void sharing_destroy(struct sharing *sharing)
{
    for (enum load_kind kind = 0; kind < LOAD_KINDS; kind++)
        g_hash_table_destroy(sharing->pipe_of[kind]);
    g_hash_table_destroy(sharing->path_of);
    g_ptr_array_unref(sharing->pipes);
    g_array_unref(sharing->rows);
    g_ptr_array_unref(sharing->reached_pipes);
    g_array_unref(sharing->edges);
    g_tree_destroy(sharing->wakes);
    g_ptr_array_unref(sharing->queues);
    g_free(sharing);
}

/* ---- Reading ---- */

static int64_t most_active(const struct ledger *ledger, struct load load)
{
    const int64_t most = load.kind == LOAD_HOP ? ledger->grid->links[load.index / 2].active : 0;

    return most > 0 ? most : UNLIMITED;
}

static struct pipe *find_pipe(struct sharing *sharing, struct load load)
{
    GHashTable *known = sharing->pipe_of[load.kind];
    struct pipe *pipe = g_hash_table_lookup(known, GINT_TO_POINTER(load.index));

    if (!pipe) {
        pipe = g_new(struct pipe, 1);
        *pipe = (struct pipe){
            .load = load, .number = sharing->pipes->len, .paths = g_ptr_array_new(), .wake = NEVER
        };
        g_ptr_array_add(sharing->pipes, pipe);
        g_hash_table_insert(known, GINT_TO_POINTER(load.index), pipe);
    }
    return pipe;
}

static struct path *find_path(const struct ledger *ledger, const GArray *loads)
{
    g_autoptr(GArray) limits = g_array_new(FALSE, FALSE, sizeof(struct load));

    for (guint i = 0; i < loads->len; i++) {
        const struct load load = g_array_index(loads, struct load, i);

        if (loads_are_limited(ledger, load) || most_active(ledger, load) != UNLIMITED)
            g_array_append_val(limits, load);
    }

    g_autoptr(GBytes) key = g_bytes_new(limits->data, limits->len * sizeof(struct load));
    struct path *path = g_hash_table_lookup(ledger->sharing->path_of, key);

    if (path)
        return path;
    path = g_new0(struct path, 1);
    path->pipes = g_ptr_array_new();
    for (guint i = 0; i < limits->len; i++) {
        const struct load load = g_array_index(limits, struct load, i);

        g_ptr_array_add(path->pipes, find_pipe(ledger->sharing, load));
        path->limited |= loads_are_limited(ledger, load);
    }
    g_hash_table_insert(ledger->sharing->path_of, g_steal_pointer(&key), path);
    return path;
}

static void blame(const struct ledger *ledger, const struct shared_row *row, double sent)
{
    ledger_fault(ledger, row->origin,
                 "from %s to %s its fair share is %.0f bytes, and it moves %" PRId64,
                 SECONDS(row->start), SECONDS(row->end), sent, row->bytes);
}

void sharing_add(const struct ledger *ledger, const GArray *loads, int64_t asked, int64_t start,
                 int64_t end, int64_t bytes, struct origin origin)
{
    struct sharing *sharing = ledger->sharing;
    const struct shared_row row = { origin, find_path(ledger, loads), asked, start, end, bytes, 0 };
    const struct edge edges[] = { { start, sharing->rows->len, ROW_STARTS },
                                  { end, sharing->rows->len, ROW_ENDS } };

    if (!row.path->limited && end > start)
        ledger_fault(ledger, origin, "it takes %s s, though nothing limits its rate",
                     SECONDS(end - start));
    else if (row.path->limited && end == start && bytes > 0)
        blame(ledger, &row, 0);
    if (asked > start && asked != NEVER)
        ledger_fault(ledger, origin, "it begins at %s, before it is asked for at %s",
                     SECONDS(start), SECONDS(asked));
    if (asked < start)
        g_array_append_vals(sharing->edges, &(struct edge){ asked, sharing->rows->len, ROW_QUEUES },
                            1);
    if (row.path->limited && end > start)
        g_array_append_vals(sharing->edges, edges, G_N_ELEMENTS(edges));
    g_array_append_val(sharing->rows, row);
}

/* ---- Rates ---- */

static void catch_up(struct path *path, int64_t now)
{
    path->sent += (long double)path->rate * (long double)(now - path->since) / SECOND;
    path->since = now;
}

static void reach_pipe(struct sharing *sharing, struct pipe *pipe)
{
    if (pipe->round != sharing->round)
        g_ptr_array_add(sharing->reached_pipes, pipe);
    pipe->round = sharing->round;
}

static void open_pipe(const struct ledger *ledger, struct pipe *pipe, int64_t now)
{
    struct sharing *sharing = ledger->sharing;
    int64_t until = NEVER;

    pipe->unfixed = loads_are_limited(ledger, pipe->load) ? pipe->active : 0;
    if (pipe->unfixed > 0)
        pipe->left = (double)loads_left(ledger, pipe->load, now, &until);
    if (until != pipe->wake) {
        g_tree_remove(sharing->wakes, pipe);
        pipe->wake = until;
        g_tree_insert(sharing->wakes, pipe, NULL);
    }
    for (guint i = 0; i < pipe->paths->len; i++) {
        struct path *path = pipe->paths->pdata[i];

        if (path->round == sharing->round)
            continue;
        path->round = sharing->round;
        path->fixed = false;
        catch_up(path, now);
        for (guint j = 0; j < path->pipes->len; j++)
            reach_pipe(sharing, path->pipes->pdata[j]);
    }
}

static double level_of(const struct pipe *pipe)
{
    return fmax(pipe->left, 0) / (double)pipe->unfixed;
}

/* Gives the rows of the fullest pipe their rate. False if all have one. */
static bool fill_one(const GPtrArray *pipes)
{
    const struct pipe *fullest = NULL;

    for (guint i = 0; i < pipes->len; i++) {
        const struct pipe *pipe = pipes->pdata[i];

        if (pipe->unfixed > 0 && (!fullest || level_of(pipe) < level_of(fullest)))
            fullest = pipe;
    }

    const double level = fullest ? level_of(fullest) : 0;

    for (guint i = 0; fullest && i < fullest->paths->len; i++) {
        struct path *path = fullest->paths->pdata[i];

        if (path->fixed)
            continue;
        path->fixed = true;
        path->rate = level;
        for (guint j = 0; j < path->pipes->len; j++) {
            struct pipe *pipe = path->pipes->pdata[j];

            pipe->left -= level * (double)path->active;
            pipe->unfixed -= path->active;
        }
    }
    return fullest != NULL;
}

static void share_out(const struct ledger *ledger, int64_t now)
{
    struct sharing *sharing = ledger->sharing;

    for (guint i = 0; i < sharing->reached_pipes->len; i++)
        open_pipe(ledger, sharing->reached_pipes->pdata[i], now);
    while (fill_one(sharing->reached_pipes))
        continue;
    g_ptr_array_set_size(sharing->reached_pipes, 0);
    sharing->round++;
}

/* ---- The queue ---- */

static void queue_row(struct sharing *sharing, struct shared_row *row)
{
    if (g_queue_is_empty(&row->path->waiting))
        g_ptr_array_add(sharing->queues, row->path);
    g_queue_push_tail(&row->path->waiting, row);
}

/* The row that has waited longest on the path and waits on after now, or NULL. */
static const struct shared_row *first_waiting(const struct path *path, int64_t now)
{
    for (const GList *link = path->waiting.head; link; link = link->next)
        if (((const struct shared_row *)link->data)->start > now)
            return link->data;
    return NULL;
}

static bool has_place(const struct ledger *ledger, const struct path *path)
{
    for (guint i = 0; i < path->pipes->len; i++) {
        const struct pipe *pipe = path->pipes->pdata[i];

        if (pipe->active >= most_active(ledger, pipe->load))
            return false;
    }
    return true;
}

/* At the end of an instant. The rows of a path are blamed once, on the first of them. */
static void check_queues(const struct ledger *ledger, int64_t now)
{
    GPtrArray *queues = ledger->sharing->queues;

    for (guint i = queues->len; i-- > 0;) {
        struct path *path = queues->pdata[i];
        const struct shared_row *row;

        while ((row = g_queue_peek_head(&path->waiting)) && row->start <= now)
            g_queue_pop_head(&path->waiting);
        if (row && has_place(ledger, path)) {
            ledger_fault(ledger, row->origin,
                         "it waits until %s, though at %s every link of its route has a place",
                         SECONDS(row->start), SECONDS(now));
            g_queue_clear(&path->waiting);
        }
        if (g_queue_is_empty(&path->waiting))
            g_ptr_array_remove_index_fast(queues, i);
    }
}

/* The folder has no ranks, so the order is known only under fifo. */
static void check_turn(const struct ledger *ledger, const struct shared_row *row)
{
    const struct shared_row *first = first_waiting(row->path, row->start);

    if (first && first->asked < row->asked && row->asked != NEVER &&
        strcmp(ledger_option(ledger, "order"), "fifo") == 0)
        ledger_fault(ledger, row->origin,
                     "at %s it passes the transfer of %s:%" PRId64 ", which was asked for earlier",
                     SECONDS(row->start), first->origin.path, first->origin.line);
}

/* ---- Rows ---- */

static void start_row(const struct ledger *ledger, struct shared_row *row)
{
    const struct topology *grid = ledger->grid;
    struct path *path = row->path;

    check_turn(ledger, row);
    catch_up(path, row->start);
    if (path->active++ == 0)
        path->sent = 0;
    row->sent_before = path->sent;
    for (guint i = 0; i < path->pipes->len; i++) {
        struct pipe *pipe = path->pipes->pdata[i];

        if (path->active == 1)
            g_ptr_array_add(pipe->paths, path);
        reach_pipe(ledger->sharing, pipe);
        if (pipe->active++ == most_active(ledger, pipe->load))
            ledger_fault(ledger, row->origin,
                         "at %s this makes %" PRId64 " shared transfers on the link from %s to %s, "
                         "which lets %" PRId64 " be active",
                         SECONDS(row->start), pipe->active,
                         grid->vertices[topology_hop_start(grid, pipe->load.index)].name,
                         grid->vertices[topology_hop_end(grid, pipe->load.index)].name,
                         pipe->active - 1);
    }
}

static void end_row(const struct ledger *ledger, const struct shared_row *row)
{
    struct path *path = row->path;

    catch_up(path, row->end);

    const double sent = (double)(path->sent - row->sent_before);
    /* An end is rounded up to a microsecond, and bytes are whole. */
    const double slack = 2 + path->rate * 2 / SECOND + sent * 1e-6;

    if (fabs(sent - (double)row->bytes) > slack)
        blame(ledger, row, sent);
    path->active--;
    for (guint i = 0; i < path->pipes->len; i++) {
        struct pipe *pipe = path->pipes->pdata[i];

        if (path->active == 0)
            g_ptr_array_remove_fast(pipe->paths, path);
        reach_pipe(ledger->sharing, pipe);
        pipe->active--;
    }
}

static void pass_bookings(const struct ledger *ledger, int64_t before)
{
    struct sharing *sharing = ledger->sharing;

    for (GTreeNode *node; (node = g_tree_node_first(sharing->wakes));) {
        struct pipe *pipe = g_tree_node_key(node);

        if (pipe->wake >= before)
            return;
        reach_pipe(sharing, pipe);
        share_out(ledger, pipe->wake);
    }
}

static int compare_edges(const void *a, const void *b)
{
    const struct edge *x = a;
    const struct edge *y = b;

    return x->time != y->time ? COMPARE(x->time, y->time) : COMPARE(x->kind, y->kind);
}

void sharing_check(const struct ledger *ledger)
{
    struct sharing *sharing = ledger->sharing;

    g_array_sort(sharing->edges, compare_edges);
    for (guint i = 0; i < sharing->edges->len; i++) {
        const struct edge *edge = &g_array_index(sharing->edges, struct edge, i);
        struct shared_row *row = &g_array_index(sharing->rows, struct shared_row, edge->row);

        pass_bookings(ledger, edge->time);
        if (edge->kind == ROW_STARTS)
            start_row(ledger, row);
        else if (edge->kind == ROW_QUEUES)
            queue_row(sharing, row);
        else
            end_row(ledger, row);
        if (i + 1 == sharing->edges->len || edge[1].time > edge->time) {
            share_out(ledger, edge->time);
            check_queues(ledger, edge->time);
        }
    }
}
