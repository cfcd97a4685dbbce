/* Changes to the grid itself: its rules and its conditions. */
#include "engine/engine.h"

#include "engine/internal.h"
#include "grid/booking/ruled_bookings.h"
#include "grid/faults.h"
#include "grid/policy/steward.h"
#include "grid/run/invoker.h"
#include "grid/schedule/stranded.h"
#include "grid/state/conditions.h"
#include "grid/state/wait_lists.h"
#include "resource/node_choice.h"
#include "resource/reservations.h"

void engine_install_rules(struct engine *engine, const struct run_rules *rules)
{
    struct grid *grid = engine->grid;
    const char *choice = rules->pack_nodes ? "best-fit" : rules->spread_nodes ? "worst-fit" : NULL;
    const bool had_tenants = grid->hook.one_user_per_node;
    struct limits *limits = limits_create(rules, grid);

    limits_destroy(engine->limits);
    engine->limits = limits;
    grid->hook = limits_hook(limits);
    fitter_set_choice(grid->fitter, choice ? node_choice_find(choice, NULL) : NULL);
    for (struct job *job = NULL; (job = job_table_next(&grid->jobs, job));) {
        job->hook_data = NULL;
        if (job->booking == NODES_FIRM && job_is_booked_ahead(job))
            limits_expect_bookings(limits);
        if (job->booking == NODES_FIRM && job->state != JOB_RUNNING &&
            had_tenants != grid->hook.one_user_per_node)
            ruled_count_tenant(grid, job, had_tenants ? -1 : 1);
        if (job->state == JOB_RUNNING && !job_has_yielded(job) && grid->hook.count)
            grid->hook.count(job, 1, limits);
    }
}

void engine_set_rules(struct engine *engine, const struct run_rules *rules)
{
    struct grid *grid = engine->grid;

    engine_install_rules(engine, rules);
    grid_touch(grid, ROW_RULES, 0);
    stranded_review(grid);
    invoker_retry_starts(grid);
    wait_lists_wake_members(grid);
    run_queues_break_promises(grid);
    grid_tidy(grid);
}

const struct run_rules *engine_rules(const struct engine *engine)
{
    return limits_rules(engine->limits);
}

const struct topology *engine_topology(const struct engine *engine)
{
    return engine->grid->topology;
}

void engine_set_condition(struct engine *engine, enum element element, int32_t index,
                          enum condition condition)
{
    struct grid *grid = engine->grid;

    if (grid->conditions->own[element][index] == condition)
        return;
    condition_set(grid, element, index, condition);
    faults_apply_conditions(grid);
    faults_review(grid);
    grid_tidy(grid);
}

void engine_set_node(struct engine *engine, int32_t node, enum condition condition)
{
    engine_set_condition(engine, ELEMENT_NODE, node, condition);
}

enum condition engine_node_condition(const struct engine *engine, int32_t node)
{
    return condition_of(engine->grid, ELEMENT_NODE, node);
}

enum condition engine_condition(const struct engine *engine, enum element element, int32_t index)
{
    return condition_of(engine->grid, element, index);
}

bool engine_reservation_at(const struct engine *engine, int32_t index,
                           struct reservation_outlook *outlook)
{
    const struct steward *steward = engine->grid->steward;

    if (!steward || index >= steward->policy->reservations.count)
        return false;

    const struct time_span span =
        reservation_span(steward->reservations, index, KNOWN_ALL, engine->grid->now);

    *outlook = (struct reservation_outlook){ &steward->policy->reservations.items[index],
                                             span.start, span.end };
    return true;
}
