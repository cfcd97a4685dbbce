#include "grid/state/queue_lines.h"

#include "grid/state/discipline.h"
#include "policy/policies.h"

/* A shorter queue is walked as fast without lines. So is one whose walks pass over few jobs, unless
 * it would have to be sorted for each. */
#define LEAST_JOBS 64
#define LEAST_PASSED_OVER 16

struct line_key {
    const char *user, *group, *queue, *account,
        *qos;                /* the grid's own texts; NULL where no rule reads them */
    const struct need *need; /* NULL for every fluid one without uses */
    int32_t site;
    bool exempt, forced;
};

struct queue_line {
    struct line_key key;
    struct job_queue jobs;

    /* Of the walk at hand. */
    int64_t rank; /* of all its jobs, if ranks go by user */
    struct queue_filter filter;
    struct queue_cursor given, found; /* after the last job that the walk gave, and after next */
    struct job *next;                 /* NULL if it is yet to be sought */
};

struct queue_lines {
    bool by_credentials, ranks_by_user;
    job_ranker *rank_of;
    GHashTable *by_key; /* owns the lines */
    LIST_OF(struct queue_line *) all;
    struct agenda heap; /* for each line, a rank and serial that its next job is not before */
    struct event last;  /* those of the job that the walk gave last */
};

static guint hash_key(gconstpointer pointer)
{
    const struct line_key *key = pointer;

    return (g_direct_hash(key->user) * 31 + g_direct_hash(key->queue)) * 31 +
           g_direct_hash(key->group) + g_direct_hash(key->account) * 3 +
           g_direct_hash(key->qos) * 5 + g_direct_hash(key->need) * 7 + (guint)key->site;
}

static gboolean same_key(gconstpointer left, gconstpointer right)
{
    const struct line_key *a = left;
    const struct line_key *b = right;

    return a->user == b->user && a->group == b->group && a->queue == b->queue &&
           a->account == b->account && a->qos == b->qos && a->need == b->need &&
           a->site == b->site && a->exempt == b->exempt && a->forced == b->forced;
}

static void free_line(gpointer line)
{
    job_queue_clear(&((struct queue_line *)line)->jobs);
    g_free(line);
}

static void put_in_line(struct job *job, void *context)
{
    struct queue_lines *lines = context;
    const struct line_key key = { .user = lines->by_credentials ? job->user : NULL,
                                  .group = lines->by_credentials ? job->group : NULL,
                                  .queue = lines->by_credentials ? job->queue : NULL,
                                  .account = lines->by_credentials ? job->account : NULL,
                                  .qos = lines->by_credentials ? job->qos : NULL,
                                  .need =
                                      job->need->fluid && !job->need->shape.uses ? NULL : job->need,
                                  .site = job->site,
                                  .exempt = job->exempt,
                                  .forced = job->forced };

    job->line = g_hash_table_lookup(lines->by_key, &key);
    if (!job->line) {
        job->line = g_new0(struct queue_line, 1);
        job->line->key = key;
        g_hash_table_insert(lines->by_key, &job->line->key, job->line);
        LIST_APPEND(lines->all, job->line);
    }
    if (lines->ranks_by_user)
        job->rank = 0;
    job_queue_insert(&job->line->jobs, job);
}

void queue_lines_add(struct run_queue *queue, struct job *job)
{
    if (queue->lines)
        put_in_line(job, queue->lines);
}

void queue_lines_remove(struct job *job)
{
    if (job->line)
        job_queue_remove(&job->line->jobs, job);
    job->line = NULL;
}

void queue_lines_drop(struct run_queue *queue)
{
    if (!queue->lines)
        return;
    g_hash_table_destroy(queue->lines->by_key);
    LIST_FREE(queue->lines->all);
    agenda_clear(&queue->lines->heap);
    g_clear_pointer(&queue->lines, g_free);
}

static bool would_gain(const struct grid *grid, const struct run_queue *queue)
{
    const struct order_policy *order = grid->options.order;

    return queue->jobs.count >= LEAST_JOBS && grid->options.discipline->walks &&
           (order == &order_fairshare ||
            (!order->ages && !order->charge && queue->passed_over >= LEAST_PASSED_OVER));
}

void queue_lines_review(struct grid *grid, struct run_queue *queue, job_ranker *rank_of)
{
    const bool ranks_by_user = grid->options.order == &order_fairshare;
    const bool by_credentials = ranks_by_user || grid->hook.veto || grid->hook.one_user_per_node;

    if (queue->lines ? queue->lines->by_credentials == by_credentials && queue->jobs.count > 0
                     : !would_gain(grid, queue))
        return;
    queue_lines_drop(queue);
    if (queue->jobs.count == 0)
        return;
    queue->lines = g_new(struct queue_lines, 1);
    *queue->lines = (struct queue_lines){
        .by_credentials = by_credentials,
        .ranks_by_user = ranks_by_user,
        .rank_of = rank_of,
        .by_key = g_hash_table_new_full(hash_key, same_key, NULL, free_line),
    };
    job_queue_sort(&queue->jobs, put_in_line, queue->lines);
}

static struct event place_of(const struct queue_lines *lines, int32_t index, const struct job *job)
{
    return (struct event){ .time = lines->ranks_by_user ? lines->all.items[index]->rank : job->rank,
                           .turn = job->serial,
                           .id = index };
}

static void begin_walk(const struct grid *grid, struct queue_lines *lines)
{
    agenda_empty(&lines->heap);
    lines->last = (struct event){ .time = INT64_MIN, .turn = INT64_MIN };
    for (int32_t i = 0; i < lines->all.count;) {
        struct queue_line *line = lines->all.items[i];
        const struct job *first = job_queue_first(&line->jobs);

        if (!first) {
            lines->all.items[i] = lines->all.items[--lines->all.count];
            g_hash_table_remove(lines->by_key, &line->key);
            continue;
        }
        line->rank = lines->ranks_by_user ? lines->rank_of(grid, first) : 0;
        line->filter = QUEUE_ANY;
        line->given = line->found = (struct queue_cursor){ 0 };
        line->next = NULL;
        agenda_push(&lines->heap, place_of(lines, i++, first));
    }
}

static struct job *next_in_lines(struct queue_lines *lines, const struct queue_filter *filter)
{
    while (agenda_first(&lines->heap)) {
        const int32_t index = (int32_t)agenda_pop(&lines->heap).id;
        struct queue_line *line = lines->all.items[index];
        const struct queue_filter both = {
            .cores = MIN(filter->cores, line->filter.cores),
            .walltime = MIN(filter->walltime, line->filter.walltime),
            .narrow_cores = MIN(filter->narrow_cores, line->filter.narrow_cores),
            .short_walltime = filter->short_walltime,
        };

        if (!line->next || !queue_filter_passes(&both, line->next))
            line->next = both.cores > 0 ? job_queue_seek(&line->jobs, &line->found, &both) : NULL;
        if (!line->next)
            continue;

        const struct event place = place_of(lines, index, line->next);
        const struct event *rival = agenda_first(&lines->heap);
        const bool is_first = !rival || events_precede(&place, rival);

        agenda_push(&lines->heap, place);
        if (!is_first)
            continue;

        struct job *job = g_steal_pointer(&line->next);

        line->given = line->found;
        if (events_precede(&lines->last, &place)) {
            lines->last = place;
            return job;
        }
    }
    return NULL;
}

struct job *queue_walk(const struct grid *grid, struct run_queue *queue,
                       struct queue_cursor *cursor, const struct queue_filter *filter)
{
    if (!queue->lines) {
        /* The queue is as it was, so the last job that the walk gave did not start. */
        queue->passed_over = cursor->changes == 0
                                 ? 0
                                 : queue->passed_over + (cursor->changes == queue->jobs.changes);
        return job_queue_seek(&queue->jobs, cursor, filter);
    }
    if (cursor->changes == 0)
        begin_walk(grid, queue->lines);
    cursor->changes = queue->jobs.changes;
    return next_in_lines(queue->lines, filter);
}

void queue_walk_skip_wide(const struct job *job, int64_t cores)
{
    if (job->line)
        job->line->filter.cores = MIN(job->line->filter.cores, cores - 1);
}

void queue_walk_skip_long(const struct job *job)
{
    if (job->line && job->line->key.need)
        job->line->filter.walltime = MIN(job->line->filter.walltime, job->walltime - 1);
}

void queue_walk_doubt_narrow(const struct job *job)
{
    if (job->line)
        job->line->filter.narrow_cores = MIN(job->line->filter.narrow_cores, job->need->cores - 1);
}

void queue_walk_reconsider(struct run_queue *queue)
{
    struct queue_lines *lines = queue->lines;

    if (!lines)
        return;
    agenda_empty(&lines->heap);
    for (int32_t i = 0; i < lines->all.count; i++) {
        struct queue_line *line = lines->all.items[i];

        line->filter.narrow_cores = UNLIMITED;
        line->found = line->given;
        line->next = NULL;
        agenda_push(&lines->heap, (struct event){ .time = INT64_MIN, .turn = INT64_MIN, .id = i });
    }
}
