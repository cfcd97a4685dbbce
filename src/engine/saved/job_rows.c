/* The rows of jobs and advance reservations. */
#include "engine/reasons.h"
#include "engine/saved/fields.h"
#include "grid/booking/catalogue.h"
#include "grid/policy/steward.h"

static const char *const states[] = { "held",    "staging-in",  "queued", "booked",
                                      "running", "staging-out", NULL };
static const char *const outcomes[] = { "none", "succeeded", "failed", "killed", "deleted", NULL };
static const char *const wait_lists[] = {
    [WAIT_NONE] = "none",     [WAIT_PERIOD] = "batch",
    [WAIT_RUN] = "run",       [WAIT_RESOURCE] = "resource",
    [WAIT_SPACE] = "space",   [WAIT_STRANDED] = "stranded",
    [WAIT_OFFER] = "offered", [WAIT_START] = "booked",
    [WAIT_MEMBER] = "member", NULL,
};
static const char *const node_bookings[] = { "none", "promised", "firm", NULL };
static const char *const covers[] = { "none", "cores", "all", NULL };
static const char *const arrangements[] = { "free", "nodes", "scatter", NULL };
static const char *const fetch_kinds[] = { "local", "shared", "move", NULL };

/* The kinds of a job's timer; the other events have no name. */
static const char *const job_timers[] = {
    [EVENT_RUN_END] = "run-end",   [EVENT_CHECKPOINT] = "checkpoint",
    [EVENT_OVERRUN] = "overrun",   [EVENT_START] = "start",
    [EVENT_BOOK] = "book",         [EVENT_ARRIVE] = "arrive",
    [EVENT_TOGETHER] = "together", [EVENT_GIVE_UP] = "give-up",
};

static void row_chunk(struct archive archive, struct grid *grid, struct chunk *chunk)
{
    archive_int32(archive, "count", &chunk->count, 1);
    archive_int32(archive, "cores", &chunk->cores, 1);
    INT32(chunk, gpus);
    NUMBER(chunk, memory, 0);
    NUMBER(chunk, speed, 0);
    NUMBER(chunk, scratch, 0);
    INT32(chunk, per_node);
    archive_text(archive, "host", (const char **)&chunk->host, grid->strings);
    archive_text(archive, "properties", (const char **)&chunk->properties, grid->strings);
    if (chunk->count < 1 || chunk->cores < 1)
        archive_fail(archive, "chunks");
}

static void row_need(struct archive archive, struct grid *grid, const struct need **need)
{
    struct shape loaded = { 0 };
    struct shape *shape = archive.loading ? &loaded : (struct shape *)&(*need)->shape;

    WORD(shape, arrangement, arrangements);
    FLAG(shape, exclusive);
    FLAG(shape, shared);
    archive_text(archive, "uses", (const char **)&shape->uses, grid->strings);
    ARRAY("chunks", shape->chunks, shape->chunk_count, row_chunk);
    if (shape->chunk_count == 0)
        archive_fail(archive, "chunks");
    if (archive.loading && !*archive.fault)
        *need = needs_intern(grid->needs, shape);
    g_free(loaded.chunks);
}

static void row_share(struct archive archive, struct grid *grid, struct share *share)
{
    row_refer_to_node(archive, grid, &share->node, false);
    INT32(share, cores);
    INT32(share, slots);
    INT32(share, gpus);
    NUMBER(share, memory, 0);
    NUMBER(share, scratch, 0);
    TEXT(share, consumed);
    if (archive.loading)
        share->consumed = g_intern_string(share->consumed);
}

static void row_allocation(struct archive archive, struct grid *grid, struct allocation *nodes)
{
    INDEX(nodes, site, 0, grid->topology->site_count);
    NUMBER(nodes, start, 0);
    NUMBER(nodes, end, 0);
    NUMBER(nodes, speed, FACTOR_ONE);
    NUMBER(nodes, cores, 0);
    FLAG(nodes, spans);
    WORD(nodes, cover, covers);
    LIST(nodes, shares, row_share);
}

void row_advance(struct archive archive, struct grid *grid, struct advance *advance)
{
    TEXT(advance, queue);
    TEXT(advance, user);
    TEXT(advance, group);
    FLAG(advance, begun);
    row_need(archive, grid, &advance->need);
    LIST(advance, occurrences, row_allocation);
    if (advance->occurrences.count == 0 || advance_edge(advance) < grid->now)
        archive_fail(archive, "occurrences");
}

static void row_fetch(struct archive archive, struct grid *grid, struct fetch *fetch)
{
    WORD(fetch, kind, fetch_kinds);
    NUMBER(fetch, id, NONE);
    archive_number(archive, "due", &fetch->arrival, 0);
    INDEX(fetch, read_from, NONE, grid->topology->storage_count);
    NUMBER(fetch, read_rate, 0);
    if (fetch->kind == FETCH_MOVE)
        row_movement(archive, grid, &fetch->movement);
}

static void row_plan(struct archive archive, struct grid *grid, struct booking_plan *plan)
{
    NUMBER(plan, from, 0);
    row_allocation(archive, grid, &plan->nodes);
    ARRAY("fetches", plan->fetches, plan->fetch_count, row_fetch);
    plan->capacity = MAX(plan->capacity, plan->fetch_count);
}

static void row_input(struct archive archive, const struct grid *grid, struct job_input *input)
{
    row_refer_to_file(archive, grid, &input->file);
    row_refer_to_replica(archive, input->file, &input->replica);
    row_refer_to_transfer(archive, grid, &input->transfer);
    INDEX(input, read_from, NONE, grid->topology->storage_count);
    NUMBER(input, read_rate, 0);
}

static void row_output(struct archive archive, const struct grid *grid, struct job_output *output)
{
    row_refer_to_file(archive, grid, &output->file);
    row_refer_to_transfer(archive, grid, &output->transfer);
    NUMBER(output, size, 0);
    INDEX(output, site, NONE, grid->topology->site_count);
    FLAG(output, settled);
}

static void row_slots(struct archive archive, struct grid *grid, struct slot_range *range)
{
    row_refer_to_node(archive, grid, &range->node, false);
    INT32(range, first);
    INT32(range, count);
}

static void row_visited(struct archive archive, const struct grid *grid, struct index_list *visited)
{
    const int32_t count = archive_list(archive, "visited", visited->count);

    for (int32_t i = 0; i < count; i++) {
        int32_t site = archive.loading ? 0 : visited->items[i];

        archive_index(archive_item(archive, "visited", i), "site", &site, 0,
                      grid->topology->site_count);
        if (archive.loading)
            index_list_add(visited, site);
    }
}

static void row_checkpoints(struct archive archive, const struct grid *grid,
                            struct checkpoints *checkpoints)
{
    NUMBER(checkpoints, interval, 0);
    NUMBER(checkpoints, sending, 0);
    NUMBER(checkpoints, saved, 0);
    NUMBER(checkpoints, resumed, 0);
    row_output(archive, grid, &checkpoints->image);
}

static void row_submission(struct archive archive, struct grid *grid, struct job *job)
{
    int32_t checkpointed = job->checkpoints != NULL;

    NUMBER(job, serial, 0);
    TEXT(job, user);
    TEXT(job, group);
    TEXT(job, queue);
    TEXT(job, account);
    TEXT(job, qos);
    NUMBER(job, submit, 0);
    NUMBER(job, not_before, 0);
    NUMBER(job, deadline, NEVER);
    NUMBER(job, walltime, 0);
    NUMBER(job, runtime, job->walltime);
    INT32(job, exit_status);
    INT32(job, priority);
    INDEX(job, origin, NONE, grid->topology->site_count);
    FLAG(job, held);
    FLAG(job, executed);
    FLAG(job, rerunnable);
    FLAG(job, unyielding);
    FLAG(job, exempt);
    NUMBER(job, segment, 0);
    NUMBER(job, after_segment, 0);
    ARRAY("checkpoints", job->checkpoints, checkpointed, row_checkpoints);
    row_need(archive, grid, &job->need);
    ARRAY("inputs", job->inputs, job->input_count, row_input);
    ARRAY("outputs", job->outputs, job->output_count, row_output);
}

struct reason_fields {
    const char *name, *code, *scope, *place, *number;
};

static const struct reason_fields reason_fields = { "reason", "reason_code", "reason_scope",
                                                    "reason_place", "reason_number" };
static const struct reason_fields abort_fields = { "doom", "doom_code", "doom_scope", "doom_place",
                                                   "doom_number" };

/* A name without a code is a reason in words. Only a job that is done has an earlier code. */
static void row_reason(struct archive archive, struct grid *grid,
                       const struct reason_fields *fields, struct reason *reason)
{
    const char *key = reason->code > REASON_STATED ? reason_key(reason->code) : NULL;

    archive_text(archive, fields->name, &reason->name, grid->strings);
    archive_text(archive, fields->code, &key, grid->strings);
    if (!key) {
        reason->code = reason->name ? REASON_STATED : REASON_NONE;
        return;
    }
    reason->scope =
        (enum limit_scope)archive_word(archive, fields->scope, (int32_t)reason->scope, row_scopes);
    archive_text(archive, fields->place, &reason->place, grid->strings);
    archive_number(archive, fields->number, &reason->number, 0);
    if (archive.loading)
        reason->code = reason_of_key(key);
    if (reason->code == REASON_CODES ||
        (reason->code == REASON_RESOURCE &&
         (reason->number < 0 || reason->number >= grid->firm->count)))
        archive_fail(archive, fields->code);
}

static void row_timer_kind(struct archive archive, enum event_kind *kind)
{
    const char *names[G_N_ELEMENTS(job_timers) + 1] = { NULL };

    for (size_t i = 0; i < G_N_ELEMENTS(job_timers); i++)
        names[i] = job_timers[i] ? job_timers[i] : "";
    *kind = (enum event_kind)archive_word(archive, "timer_kind", (int32_t)*kind, names);
    if (!job_timers[*kind])
        archive_fail(archive, "timer_kind");
}

static void row_progress(struct archive archive, struct grid *grid, struct job *job)
{
    WORD(job, state, states);
    WORD(job, outcome, outcomes);
    WORD(job, ending, outcomes);
    row_reason(archive, grid, &reason_fields, &job->reason);
    row_reason(archive, grid, &abort_fields, &job->abort_reason);
    INDEX(job, site, NONE, grid->topology->site_count);
    INT32(job, run_count);
    NUMBER(job, released, NEVER);
    NUMBER(job, stage_in_start, NEVER);
    NUMBER(job, stage_in_end, NEVER);
    INT32(job, hits);
    NUMBER(job, start, NEVER);
    NUMBER(job, limit, NEVER);
    NUMBER(job, end, NEVER);
    FLAG(job, announced);
    FLAG(job, start_unconfirmed);
    FLAG(job, displaced);
    FLAG(job, interrupted);
    FLAG(job, in_pieces);
    FLAG(job, awaits_room);
    FLAG(job, forced);
    if (archive.loading ? archive_list(archive, "own_need", 0) > 0 : job->own_need != NULL)
        row_need(row_only_item(archive, "own_need"), grid, &job->own_need);
    INDEX(job, asked_by, NONE, grid->topology->site_count);
    NUMBER(job, suspended_at, NEVER);
    NUMBER(job, paused, 0);
    NUMBER(job, reads_end, 0);
    INDEX(job, existing_inputs, 0, job->input_count + 1);
    NUMBER(job, timer, NEVER);
    row_timer_kind(archive, &job->timer_kind);
    row_visited(archive, grid, &job->visited);
}

void row_job(struct archive archive, struct grid *grid, struct job *job)
{
    row_submission(archive, grid, job);
    row_progress(archive, grid, job);
    if (grid->steward)
        steward_archive_job(row_only_item(archive, "standing"), grid, job);
    job->waits_in =
        (enum wait_list)archive_word(archive, "line", (int32_t)job->waits_in, wait_lists);
    archive_index(archive, "line_index", &job->wait_index, 0,
                  job->waits_in == WAIT_RESOURCE
                      ? grid->firm->count
                      : MAX(grid->topology->site_count + (job->waits_in == WAIT_START), 1));
    /* A run queue is ranked again whenever ranks change, so its ranks are derived. */
    if (job->waits_in != WAIT_RUN)
        NUMBER(job, rank, 0);
    job->booking =
        (enum node_booking)archive_word(archive, "hold", (int32_t)job->booking, node_bookings);
    if (job->booking != NODES_NONE || !job_is_waiting(job))
        row_allocation(row_only_item(archive, "nodes"), grid, &job->nodes);
    LIST(job, slots, row_slots);
    if (job->timer != NEVER && job->timer_kind == EVENT_BOOK) {
        if (archive.loading)
            job->plan = g_new0(struct booking_plan, 1);
        row_plan(row_only_item(archive, "plan"), grid, job->plan);
        if (job->plan->fetch_count != job->input_count || job->plan->nodes.shares.count == 0)
            archive_fail(archive, "plan");
    }
}
