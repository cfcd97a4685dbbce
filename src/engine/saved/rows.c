#include "engine/saved/rows.h"

#include "engine/reasons.h"
#include "grid/booking/catalogue.h"
#include "grid/data/replication.h"
#include "grid/estimate/placement_view.h"
#include "grid/faults.h"
#include "grid/policy/steward.h"
#include "grid/schedule/reception.h"
#include "grid/state/conditions.h"
#include "grid/state/discipline.h"
#include "grid/state/policy_state.h"
#include "grid/state/sites.h"
#include "grid/state/wait_lists.h"

#include <string.h>

/* Most fields are saved under their own names. */
#define NUMBER(owner, field, usual) archive_number(archive, #field, &(owner)->field, usual)
#define INT32(owner, field) archive_int32(archive, #field, &(owner)->field, 0)
#define FLAG(owner, field) archive_flag(archive, #field, &(owner)->field)
#define TEXT(owner, field) archive_text(archive, #field, &(owner)->field, grid->strings)
#define INDEX(owner, field, first, limit) \
    archive_index(archive, #field, &(owner)->field, first, limit)
#define WORD(owner, field, names) \
    (owner)->field = \
        (__typeof__((owner)->field))archive_word(archive, #field, (int32_t)(owner)->field, names)

/* Loading makes an array of that many zeroed items. Then row is called for each. */
#define ARRAY(name, items, count, row) \
    do { \
        const int32_t listed_ = archive_list(archive, name, count); \
        if (archive.loading) { \
            (count) = listed_; \
            (items) = g_malloc0_n((gsize)(count), sizeof *(items)); \
        } \
        for (int32_t i_ = 0; i_ < (count); i_++) \
            row(archive_item(archive, name, i_), grid, &(items)[i_]); \
    } while (0)

#define LIST(owner, field, row) \
    do { \
        ARRAY(#field, (owner)->field.items, (owner)->field.count, row); \
        if (archive.loading) \
            (owner)->field.capacity = (owner)->field.count; \
    } while (0)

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
static const char *const scopes[] = { "all", "user", "group", "account", "qos", NULL };
static const char *const elements[] = { "site", "node", "storage", "link", NULL };
static const char *const conditions[] = { "up", "offline", "down", NULL };
static const char *const node_bookings[] = { "none", "promised", "firm", NULL };
static const char *const covers[] = { "none", "cores", "all", NULL };
static const char *const arrangements[] = { "free", "nodes", "scatter", NULL };
static const char *const transfer_kinds[] = { "stage-in", "stage-out", "replica", NULL };
static const char *const fetch_kinds[] = { "local", "shared", "move", NULL };

/* The kinds of a job's timer; the other events have no name. */
static const char *const job_timers[] = {
    [EVENT_RUN_END] = "run-end",   [EVENT_CHECKPOINT] = "checkpoint",
    [EVENT_OVERRUN] = "overrun",   [EVENT_START] = "start",
    [EVENT_BOOK] = "book",         [EVENT_ARRIVE] = "arrive",
    [EVENT_TOGETHER] = "together", [EVENT_GIVE_UP] = "give-up",
};

static void row_policy(struct archive archive, struct grid *grid, struct policy_state *state)
{
    int64_t stream = (int64_t)state->rng.state;
    const int32_t count = archive_list(archive, "counters", g_tree_nnodes(state->counters));
    GTreeNode *node = archive.loading ? NULL : g_tree_node_first(state->counters);

    archive_number(archive, "stream", &stream, 0);
    state->rng.state = (uint64_t)stream;
    for (int32_t i = 0; i < count; i++) {
        const struct archive item = archive_item(archive, "counters", i);
        const char *name = node ? g_tree_node_key(node) : NULL;
        int64_t value = node ? *(const int64_t *)g_tree_node_value(node) : 0;

        archive_text(item, "name", &name, grid->strings);
        archive_number(item, "value", &value, 0);
        if (node)
            node = g_tree_node_next(node);
        else if (name)
            policy_set_counter(state, name, value);
    }
}

/* A structure that may be absent is a list of at most one. */
static struct archive only_item(struct archive archive, const char *name)
{
    archive_list(archive, name, 1);
    return archive_item(archive, name, 0);
}

/* It is never below 0, and too wide for one number. */
static void row_fine(struct archive archive, fine_t *amount)
{
    const fine_t unit = (fine_t)1 << 62;
    int64_t high = (int64_t)(*amount / unit);
    int64_t low = (int64_t)(*amount % unit);

    archive_number(archive, "high", &high, 0);
    archive_number(archive, "low", &low, 0);
    *amount = high * unit + low;
}

/* Progress is saved once for a lane, so that a transfer's row stays the same while it is sent. */
static void row_lanes(struct archive archive, struct fair_share *share)
{
    const int32_t count = archive_list(archive, "lanes", fair_share_lane_count(share));

    for (int32_t i = 0; i < count; i++) {
        const struct archive item = archive_item(archive, "lanes", i);
        struct lane_clock clock =
            archive.loading ? (struct lane_clock){ 0 } : fair_share_clock(share, i);

        archive_number(item, "flow", &clock.key, NONE);
        row_fine(item, &clock.served);
        if (archive.loading)
            fair_share_restore_clock(share, clock);
    }
}

void row_header(struct archive archive, struct grid *grid)
{
    int64_t batch_timer = reception_timer(grid);
    int64_t push_timer = replication_timer(grid);

    NUMBER(grid, now, 0);
    NUMBER(grid, began, 0);
    NUMBER(grid, next_serial, 0);
    archive_number(archive, "next_transfer", transfers_next_id(grid), 0);
    NUMBER(grid->catalogue, next_replica, 0);
    archive_number(archive, "batch_timer", &batch_timer, NEVER);
    archive_number(archive, "push_timer", &push_timer, NEVER);
    if (archive.loading) {
        reception_set_timer(grid, batch_timer);
        replication_set_timer(grid, push_timer);
    }
    row_policy(only_item(archive, "placement"), grid, placement_state(grid->placement_view));
    row_policy(only_item(archive, "order"), grid, wait_lists_order_state(grid));
    row_lanes(archive, grid->fair_share);
}

static void row_limit(struct archive archive, struct grid *grid, struct run_limit *limit)
{
    TEXT(limit, queue);
    WORD(limit, scope, scopes);
    TEXT(limit, name);
    NUMBER(limit, jobs, UNLIMITED);
    NUMBER(limit, cores, UNLIMITED);
    TEXT(limit, resource);
    NUMBER(limit, amount, 0);
}

void row_rules(struct archive archive, struct engine *engine)
{
    struct grid *grid = engine->grid;
    struct run_rules rules = *limits_rules(engine->limits);
    struct run_limit *limits = (struct run_limit *)rules.limits;

    NUMBER(&rules, scripts, 0);
    TEXT(&rules, joined_nodes);
    FLAG(&rules, replace_queues);
    NUMBER(&rules, cycle, 0);
    FLAG(&rules, one_user_per_node);
    FLAG(&rules, pack_nodes);
    FLAG(&rules, spread_nodes);
    archive_flag(archive, "patient", &rules.waits_for_nodes);
    ARRAY("limits", limits, rules.limit_count, row_limit);
    if (!archive.loading)
        return;
    rules.limits = limits;
    engine_install_rules(engine, &rules);
    g_free(limits);
}

/* By name, so that a row stays good when other nodes come and go. */
static void refer_to_node(struct archive archive, struct grid *grid, int32_t *node, bool optional)
{
    const char *name = archive.loading || *node == NONE ? NULL : grid->topology->nodes[*node].name;

    archive_text(archive, "node", &name, grid->strings);
    if (archive.loading)
        *node = name ? topology_find_node(grid->topology, name) : NONE;
    if (*node == NONE && (name || !optional))
        archive_fail(archive, "node");
}

static void row_condition(struct archive archive, struct grid *grid,
                          struct condition_change *change)
{
    WORD(change, element, elements);
    WORD(change, condition, conditions);
    if (change->element == ELEMENT_NODE)
        refer_to_node(archive, grid, &change->index, false);
    else
        INDEX(change, index, 0, topology_element_count(grid->topology, change->element));
    if (archive.loading && !*archive.fault)
        condition_restore(grid, change->element, change->index, change->condition);
}

void row_conditions(struct archive archive, struct grid *grid)
{
    LIST_OF(struct condition_change) impaired = { 0 };

    for (enum element kind = 0; kind < ELEMENT_KINDS && !conditions_all_up(grid); kind++)
        for (int32_t i = 0; i < topology_element_count(grid->topology, kind); i++)
            if (grid->conditions->own[kind][i] != CONDITION_UP)
                LIST_APPEND(impaired, ((struct condition_change){
                                          .element = kind,
                                          .index = i,
                                          .condition = grid->conditions->own[kind][i] }));
    ARRAY("impaired", impaired.items, impaired.count, row_condition);
    LIST_FREE(impaired);
    if (archive.loading && !conditions_all_up(grid))
        faults_apply_conditions(grid);
}

void row_site(struct archive archive, struct grid *grid, int32_t site)
{
    const struct discipline *discipline = grid->options.discipline;
    struct site_agent *agent = &grid->agents[site];
    struct run_queue *queue = &grid->queues[site];

    NUMBER(queue, timer, NEVER);
    FLAG(queue, vetoed);
    NUMBER(agent, used, 0);
    NUMBER(agent, used_since, 0);
    NUMBER(agent, given_back_until, 0);
    if (grid->steward)
        steward_archive_ledger(only_item(archive, "policy"), grid, site);
    /* Under its name, so that another discipline starts afresh. */
    if (discipline->archive)
        discipline->archive(only_item(archive, discipline->choice.name), queue, grid->discipline);
}

static void row_replica(struct archive archive, const struct grid *grid, struct replica *replica)
{
    NUMBER(replica, id, 0);
    INDEX(replica, storage, 0, grid->topology->storage_count);
    NUMBER(replica, size, 0);
    FLAG(replica, master);
    FLAG(replica, stale);
    NUMBER(&replica->use, last_use, 0);
    NUMBER(&replica->use, uses, 0);
    NUMBER(&replica->use, slack, NEVER);
}

static void row_demand(struct archive archive, const struct grid *grid, struct demand *demand)
{
    INDEX(demand, reader, 0, grid->topology->site_count);
    INDEX(demand, source, 0, grid->topology->site_count);
    NUMBER(demand, reads, 0);
}

struct file *row_file(struct archive archive, struct grid *grid, struct file *file)
{
    const char *name = file ? file->name : NULL;

    archive_text(archive, "name", &name, grid->strings);
    if (!file && (!name || catalogue_find(grid->catalogue, name))) {
        archive_fail(archive, "name");
        return NULL;
    }
    if (!file)
        file = catalogue_name(grid, name);
    NUMBER(file, size, SIZE_UNKNOWN);
    archive_flag(archive, "forsaken", &file->never_written);
    LIST(file, demand, row_demand);

    const int32_t count = archive_list(archive, "replicas", file->replicas.count);

    for (int32_t i = 0; i < count; i++) {
        struct replica loaded = { .file = file };

        row_replica(archive_item(archive, "replicas", i), grid,
                    archive.loading ? &loaded : file->replicas.items[i]);
        if (archive.loading && !*archive.fault)
            replica_enter(grid, g_memdup2(&loaded, sizeof loaded));
    }
    return file;
}

static void refer_to_file(struct archive archive, const struct grid *grid, struct file **file)
{
    int32_t id = *file ? (int32_t)(*file)->id : 0;

    archive_index(archive, "file", &id, 0, grid->catalogue->files.count);
    *file = *archive.fault ? NULL : grid->catalogue->files.items[id];
}

static void refer_to_replica(struct archive archive, const struct file *file,
                             struct replica **replica)
{
    int64_t id = *replica ? (*replica)->id : NONE;

    archive_number(archive, "replica", &id, NONE);
    *replica = file && id != NONE ? file_replica(file, id) : NULL;
    if (id != NONE && !*replica)
        archive_fail(archive, "replica");
}

static void refer_to_transfer(struct archive archive, const struct grid *grid,
                              struct transfer **transfer)
{
    int64_t id = *transfer ? (*transfer)->id : NONE;

    archive_number(archive, "transfer", &id, NONE);
    *transfer = id == NONE ? NULL : transfer_find(grid, id);
    if (id != NONE && !*transfer)
        archive_fail(archive, "transfer");
}

static void row_hop(struct archive archive, const struct grid *grid, int32_t *hop)
{
    archive_index(archive, "hop", hop, 0, 2 * grid->topology->link_count);
}

static void row_stretch(struct archive archive, const struct grid *grid, struct stretch *stretch)
{
    (void)grid;
    NUMBER(stretch, start, 0);
    NUMBER(stretch, end, 0);
    NUMBER(stretch, rate, 0);
    NUMBER(stretch, bytes, 0);
}

static void row_flow(struct archive archive, const struct grid *grid, struct flow *flow)
{
    NUMBER(flow, replica, NONE);
    INDEX(flow, source, NONE, grid->topology->storage_count);
    INDEX(flow, from_site, 0, grid->topology->site_count);
    NUMBER(flow, bytes, 0);
    NUMBER(flow, latency, 0);
    LIST(flow, hops, row_hop);
    LIST(flow, stretches, row_stretch);
}

static void row_movement(struct archive archive, struct grid *grid, struct movement *movement)
{
    const int32_t count = archive_list(archive, "flows", movement->flow_count);

    INDEX(movement, to_site, 0, grid->topology->site_count);
    INDEX(movement, target, NONE, grid->topology->storage_count);
    refer_to_node(archive, grid, &movement->node, true);
    NUMBER(movement, size, 0);
    NUMBER(movement, arrival, 0);
    if (count > MAX_FLOWS)
        archive_fail(archive, "flows");
    movement->flow_count = MIN(count, MAX_FLOWS);
    for (int32_t i = 0; i < movement->flow_count; i++)
        row_flow(archive_item(archive, "flows", i), grid, &movement->flows[i]);
}

void row_transfer(struct archive archive, struct grid *grid, struct transfer *transfer)
{
    WORD(transfer, kind, transfer_kinds);
    refer_to_file(archive, grid, &transfer->file);
    refer_to_replica(archive, transfer->file, &transfer->replica);
    NUMBER(transfer, job, NONE);
    NUMBER(transfer, asked, 0);
    FLAG(transfer, shareable);
    FLAG(transfer, unconfirmed);
    row_movement(archive, grid, &transfer->movement);

    /* One that has none has booked its bandwidth, whatever it is for. */
    const int32_t count =
        archive_list(archive, "portions",
                     transfer->traffic == CLASS_DEADLINE ? 0 : transfer->movement.flow_count);

    transfer->traffic = count > 0 ? CLASS_BEST_EFFORT : CLASS_DEADLINE;
    for (int32_t i = 0; i < MIN(count, MAX_FLOWS); i++) {
        const struct archive item = archive_item(archive, "portions", i);

        archive_number(item, "rank", &transfer->portions[i].rank, 0);
        row_fine(item, &transfer->portions[i].mark);
    }
}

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
    refer_to_node(archive, grid, &share->node, false);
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
    refer_to_file(archive, grid, &input->file);
    refer_to_replica(archive, input->file, &input->replica);
    refer_to_transfer(archive, grid, &input->transfer);
    INDEX(input, read_from, NONE, grid->topology->storage_count);
    NUMBER(input, read_rate, 0);
}

static void row_output(struct archive archive, const struct grid *grid, struct job_output *output)
{
    refer_to_file(archive, grid, &output->file);
    refer_to_transfer(archive, grid, &output->transfer);
    NUMBER(output, size, 0);
    INDEX(output, site, NONE, grid->topology->site_count);
    FLAG(output, settled);
}

static void row_slots(struct archive archive, struct grid *grid, struct slot_range *range)
{
    refer_to_node(archive, grid, &range->node, false);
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
        (enum limit_scope)archive_word(archive, fields->scope, (int32_t)reason->scope, scopes);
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
        row_need(only_item(archive, "own_need"), grid, &job->own_need);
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
        steward_archive_job(only_item(archive, "standing"), grid, job);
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
        row_allocation(only_item(archive, "nodes"), grid, &job->nodes);
    LIST(job, slots, row_slots);
    if (job->timer != NEVER && job->timer_kind == EVENT_BOOK) {
        if (archive.loading)
            job->plan = g_new0(struct booking_plan, 1);
        row_plan(only_item(archive, "plan"), grid, job->plan);
        if (job->plan->fetch_count != job->input_count || job->plan->nodes.shares.count == 0)
            archive_fail(archive, "plan");
    }
}
