#include "grid/schedule/advance_members.h"

#include "grid/booking/nodes.h"
#include "grid/run/invoker.h"
#include "grid/run/lifecycle.h"
#include "grid/state/sites.h"
#include "grid/state/wait_lists.h"

/* What is free of one reservation in the pass at hand. */
struct leeway {
    struct tables *tables; /* only its own nodes' profiles mean anything */
    bool *among;           /* by node */
    int64_t cores;
    enum cover cover;
};

void advance_member_join(struct grid *grid, struct job *job)
{
    site_uncount_queued(grid, job);
    wait_list_join(grid, job, WAIT_MEMBER, 0, wait_list_rank(grid, job));
    wait_lists_wake_members(grid);
    job_enter(grid, job, JOB_QUEUED, BECAUSE(REASON_RESERVATION_AHEAD));
}

struct reason advance_member_reason(struct grid *grid, struct job *job)
{
    const struct advance *advance = advance_of(grid, job);
    const struct reason *veto = job_veto(grid, job, false);

    if (!advance || !advance->begun)
        return *BECAUSE(REASON_RESERVATION_AHEAD);
    return veto ? *veto : *BECAUSE(REASON_RESERVATION_FULL);
}

static void take(struct leeway *leeway, const struct share *share)
{
    struct profile *profiles =
        &leeway->tables->profiles[tables_node(leeway->tables, share->node, NODE_CORES)];
    const int64_t now = *leeway->tables->now;

    profile_add(&profiles[NODE_CORES], now, NEVER, -share->cores);
    profile_add(&profiles[NODE_GPUS], now, NEVER, -share->gpus);
    profile_add(&profiles[NODE_MEMORY], now, NEVER, -share->memory);
    leeway->cores -= share->cores;
}

/* What the firm tables have free now, which is below 0 where a run has outlived its booking. */
static int64_t spare(const struct grid *grid, int32_t node, enum node_part part)
{
    return profile_min(&grid->firm->profiles[tables_node(grid->firm, node, part)], grid->now,
                       grid->now);
}

static void grant(struct leeway *leeway, const struct grid *grid, const struct share *share)
{
    const int64_t held[] = { share->cores, share->memory, share->gpus };

    leeway->among[share->node] = true;
    leeway->cores += share->cores;
    for (enum node_part part = NODE_CORES; part <= NODE_GPUS; part++) {
        struct profile *profile =
            &leeway->tables->profiles[tables_node(leeway->tables, share->node, part)];

        if (part != NODE_MEMORY || leeway->cover == COVER_ALL)
            profile_add(profile, grid->now, NEVER,
                        held[part] + MIN(spare(grid, share->node, part), 0) - profile->capacity);
    }
}

static struct leeway measure(struct grid *grid, struct advance *advance)
{
    const struct allocation *occurrence = &advance->occurrences.items[0];
    struct leeway leeway = { .tables = tables_create(grid->topology, &grid->now),
                             .among = g_new0(bool, (gsize)grid->topology->node_count),
                             .cover = COVER_CORES };
    int32_t running = 0;

    for (int32_t i = 0; i < occurrence->shares.count; i++)
        if (occurrence->shares.items[i].memory > 0)
            leeway.cover = COVER_ALL;
    for (int32_t i = 0; i < occurrence->shares.count; i++)
        grant(&leeway, grid, &occurrence->shares.items[i]);
    for (int32_t i = 0; i < advance->runs.count; i++) {
        const struct job *job = advance_run(grid, advance, i);

        if (!job)
            continue;
        advance->runs.items[running++] = job->id;
        for (int32_t j = 0; j < job->nodes.shares.count; j++)
            take(&leeway, &job->nodes.shares.items[j]);
    }
    advance->runs.count = running;
    return leeway;
}

/* A reservation that names no memory leaves its members what other jobs do. */
static void lend_memory(struct leeway *leeway, const struct grid *grid,
                        const struct allocation *occurrence, int64_t until)
{
    for (int32_t i = 0; i < occurrence->shares.count; i++) {
        const int32_t memory =
            tables_node(grid->firm, occurrence->shares.items[i].node, NODE_MEMORY);
        struct profile *profile = &leeway->tables->profiles[memory];

        profile_add(profile, grid->now, NEVER,
                    profile_min(&grid->firm->profiles[memory], grid->now, until) -
                        profile_min(profile, grid->now, grid->now));
    }
}

static void try_member(struct grid *grid, struct advance *advance, struct leeway *leeway,
                       struct job *job)
{
    const struct allocation *occurrence = &advance->occurrences.items[0];
    struct allocation *found = &grid->agents[occurrence->site].queue->found;
    const struct fit_query query = { .tables = leeway->tables,
                                     .need = job->need,
                                     .site = occurrence->site,
                                     .walltime = job->walltime,
                                     .from = grid->now,
                                     .until = grid->now,
                                     .deadline = NEVER,
                                     .terms = &(struct fit_terms){ .among = leeway->among } };

    if (leeway->cover != COVER_ALL)
        lend_memory(leeway, grid, occurrence, later_by(grid->now, job->walltime));
    if (!fitter_find(grid->fitter, &query, found))
        return;
    found->cover = leeway->cover;

    const bool booked = nodes_book(grid, job, found);

    found->cover = COVER_NONE;
    if (!booked)
        return;
    for (int32_t i = 0; i < job->nodes.shares.count; i++)
        take(leeway, &job->nodes.shares.items[i]);
    LIST_APPEND(advance->runs, job->id);
    invoker_start(grid, job);
}

static void fill(struct grid *grid, struct advance *advance)
{
    const struct job_queue *waiting = wait_list_jobs(grid, WAIT_MEMBER, 0);
    struct leeway leeway = measure(grid, advance);
    struct queue_cursor cursor = { 0 };

    for (struct job *job;
         leeway.cores > 0 &&
         (job = job_queue_seek(waiting, &cursor,
                               &(struct queue_filter){ leeway.cores, NEVER, UNLIMITED, NEVER }));)
        if (job->queue == advance->queue && !job_veto(grid, job, false))
            try_member(grid, advance, &leeway, job);
    tables_destroy(leeway.tables);
    g_free(leeway.among);
}

/* To measure a reservation is dear, and a log may have hundreds under way. */
void advance_members_pass(struct grid *grid)
{
    const struct job_queue *waiting = wait_list_jobs(grid, WAIT_MEMBER, 0);
    g_autoptr(GHashTable) queues = g_hash_table_new(NULL, NULL);
    struct queue_cursor cursor = { 0 };

    wait_list_rearm(grid, WAIT_MEMBER, 0);
    for (const struct job *job; (job = job_queue_seek(waiting, &cursor, &QUEUE_ANY));)
        g_hash_table_add(queues, (char *)job->queue);
    for (guint i = 0; grid->advances && i < grid->advances->len; i++) {
        struct advance *advance = grid->advances->pdata[i];

        if (advance->begun && g_hash_table_contains(queues, advance->queue))
            fill(grid, advance);
    }
}
