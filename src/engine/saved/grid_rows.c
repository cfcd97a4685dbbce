/* The rows of the grid as a whole: its clock, rules, conditions and sites. */
#include "engine/saved/fields.h"
#include "grid/booking/catalogue.h"
#include "grid/data/replication.h"
#include "grid/faults.h"
#include "grid/policy/steward.h"
#include "grid/schedule/reception.h"
#include "grid/state/conditions.h"
#include "grid/state/discipline.h"
#include "grid/state/policy_state.h"
#include "grid/state/sites.h"
#include "grid/state/wait_lists.h"

static const char *const elements[] = { "site", "node", "storage", "link", NULL };
static const char *const conditions[] = { "up", "offline", "down", NULL };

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
    row_policy(row_only_item(archive, "placement"), grid, placement_state(grid->placement_view));
    row_policy(row_only_item(archive, "order"), grid, wait_lists_order_state(grid));
    row_lanes(archive, grid->fair_share);
}

static void row_limit(struct archive archive, struct grid *grid, struct run_limit *limit)
{
    TEXT(limit, queue);
    WORD(limit, scope, row_scopes);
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

static void row_condition(struct archive archive, struct grid *grid,
                          struct condition_change *change)
{
    WORD(change, element, elements);
    WORD(change, condition, conditions);
    if (change->element == ELEMENT_NODE)
        row_refer_to_node(archive, grid, &change->index, false);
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
        steward_archive_ledger(row_only_item(archive, "policy"), grid, site);
    /* Under its name, so that another discipline starts afresh. */
    if (discipline->archive)
        discipline->archive(row_only_item(archive, discipline->choice.name), queue,
                            grid->discipline);
}
