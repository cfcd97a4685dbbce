#include "grid/wiring.h"

#include "grid/booking/books.h"
#include "grid/booking/catalogue.h"
#include "grid/booking/timeline.h"
#include "grid/data/checkpoint.h"
#include "grid/data/input_bookings.h"
#include "grid/data/input_plan.h"
#include "grid/data/replication.h"
#include "grid/data/transfers.h"
#include "grid/estimate/information.h"
#include "grid/estimate/offers.h"
#include "grid/estimate/placement_view.h"
#include "grid/faults.h"
#include "grid/policy/steward.h"
#include "grid/run/invoker.h"
#include "grid/run/stage_out.h"
#include "grid/schedule/reception.h"
#include "grid/schedule/stage_in.h"
#include "grid/state/conditions.h"
#include "grid/state/discipline.h"
#include "grid/state/policy_state.h"
#include "grid/state/queue_lines.h"
#include "grid/state/sites.h"
#include "grid/state/wait_lists.h"

static arrival_handler *const arrival_handlers[TRANSFER_ROLES] = {
    [ROLE_INPUT] = stage_in_arrived,
    [ROLE_OUTPUT] = stage_out_stored,
    [ROLE_IMAGE] = checkpoint_stored,
};

static void create_state(struct grid *grid)
{
    const struct topology *topology = grid->topology;

    job_table_init(&grid->jobs);
    grid->strings = g_string_chunk_new(4096);
    books_open(grid);
    grid->fair_share = fair_share_create(grid->firm);
    grid->needs = needs_create(topology);
    grid->fitter = fitter_create(topology);
    grid->network = network_create(topology, routing_idle_metric(grid), NULL);
    grid->conditions = conditions_create(topology);
    grid->queues = run_queues_create(topology);
    grid->agents = site_agents_create(grid);
    grid->catalogue = catalogue_create(topology);
    grid->data_policies = g_new(struct policy_state, 1);
    policy_state_init(grid->data_policies, grid, "data");
    grid->wait_lists = wait_lists_create(grid);
    grid->steward = steward_create(grid);
}

static void create_services(struct grid *grid)
{
    grid->transfers = transfers_create(arrival_handlers);
    transfers_set_method(grid, CLASS_DEADLINE, &transfers_booked);
    transfers_set_method(grid, CLASS_BEST_EFFORT, &transfers_shared);
    grid->replication = replication_create();
    grid->input_planner = input_planner_create();
    grid->input_bookings = input_bookings_create();
    grid->information = information_create(grid);
    grid->offers = offers_create(grid);
    grid->placement_view = placement_view_create(grid);
    grid->invoker = invoker_create();
    grid->reception = reception_create();
    if (grid->options.discipline->create)
        grid->discipline = grid->options.discipline->create(grid);
}

struct grid *grid_create(const struct topology *topology, const struct grid_options *options,
                         int64_t now, struct grid_listener listener)
{
    struct grid *grid = g_new(struct grid, 1);

    *grid = (struct grid){ .topology = topology,
                           .options = *options,
                           .listener = listener,
                           .now = now,
                           .began = now,
                           .turn = 1 };
    create_state(grid);
    create_services(grid);
    return grid;
}

void grid_begin_timeline(struct grid *grid, int64_t done)
{
    if (grid->steward && grid->steward->reservations && grid->options.timeline_from_start)
        reservations_set_origin(grid->steward->reservations, grid->began);
    timeline_begin(grid, done);
    faults_follow_timeline(grid);
}

static void destroy_services(struct grid *grid)
{
    if (grid->options.discipline->destroy)
        grid->options.discipline->destroy(grid->discipline);
    reception_destroy(grid->reception);
    invoker_destroy(grid->invoker);
    placement_view_destroy(grid->placement_view);
    offers_destroy(grid->offers);
    information_destroy(grid->information);
    input_bookings_destroy(grid->input_bookings);
    input_planner_destroy(grid->input_planner);
    replication_destroy(grid->replication);
    transfers_destroy(grid->transfers);
    timeline_destroy(grid->timeline);
}

static void destroy_state(struct grid *grid)
{
    g_clear_pointer(&grid->advances, g_ptr_array_unref);
    steward_destroy(grid);
    wait_lists_destroy(grid->wait_lists);
    policy_state_clear(grid->data_policies);
    g_free(grid->data_policies);
    catalogue_destroy(grid->catalogue);
    g_free(grid->agents);
    for (int32_t i = 0; i < grid->topology->site_count; i++)
        queue_lines_drop(&grid->queues[i]);
    run_queues_destroy(grid->queues, grid->topology);
    conditions_destroy(grid->conditions);
    network_destroy(grid->network);
    fitter_destroy(grid->fitter);
    needs_destroy(grid->needs);
    fair_share_destroy(grid->fair_share);
    books_close(grid);
    booking_plan_free(grid->spare_plan);
    g_free(grid->waiting_words);
    g_string_chunk_free(grid->strings);
    grid_free_jobs(grid);
    for (int32_t i = 0; i < ROW_KINDS; i++)
        g_clear_pointer(&grid->changed[i], g_hash_table_destroy);
    agenda_clear(&grid->events);
    agenda_clear(&grid->housekeeping);
}

void grid_destroy(struct grid *grid)
{
    grid_tidy(grid);
    destroy_services(grid);
    destroy_state(grid);
    g_free(grid);
}
