/* Hierarchical dissemination. The site books the reading of the files that it has or will keep, and
 * asks the grid's data manager for the others. Both must succeed. */
#include "grid/data/data_manager.h"
#include "grid/data/input_bookings.h"
#include "grid/state/dissemination.h"

static bool is_local(const struct fetch *fetch)
{
    return fetch->kind != FETCH_SHARED && fetch->id != NONE;
}

static bool has_remote_files(const struct booking_plan *plan)
{
    for (int32_t i = 0; i < plan->fetch_count; i++)
        if (!is_local(&plan->fetches[i]))
            return true;
    return false;
}

static bool has_reads(const struct booking_plan *plan)
{
    for (int32_t i = 0; i < plan->fetch_count; i++)
        if (is_local(&plan->fetches[i]) || plan->fetches[i].read_from != NONE)
            return true;
    return false;
}

static bool request_inputs(struct grid *grid, struct job *job, struct party client)
{
    const struct party scheduler = AT(SITE_DATA_SCHEDULER, job->site);
    const bool remote = has_remote_files(job->plan);
    bool ok = true;

    if (job->input_count == 0)
        return true;
    trace_message(grid, job->id, client, AT(SITE_DATA_MANAGER, job->site), "DATA_REQUEST");
    trace_message(grid, job->id, AT(SITE_DATA_MANAGER, job->site), scheduler, "SCHEDULE_DATA");
    trace_message(grid, job->id, scheduler, AT(SITE_LOCATOR, job->site), "LOCATE");
    trace_message(grid, job->id, AT(SITE_LOCATOR, job->site), AT(SITE_CATALOGUE, job->site),
                  "LOOKUP");
    if (remote)
        trace_message(grid, job->id, scheduler, AT(SITE_REPLICATION, job->site), "KEEP_QUERY");
    if (has_reads(job->plan)) {
        trace_message(grid, job->id, scheduler, AT(SITE_RESERVATION, job->site), "RESERVE");
        ok = trace_answer(grid, job->id, AT(SITE_RESERVATION, job->site), scheduler,
                          inputs_book_reads(grid, job, job->plan) &&
                              (remote || inputs_book_transfers(grid, job, job->plan)));
    }
    /* The grid goes last, for its success evicts replicas and starts transfers. */
    if (ok && remote)
        ok = data_manager_request_inputs(grid, job, scheduler);
    else if (ok)
        inputs_start_transfers(grid, job, job->plan);
    return trace_answer(grid, job->id, AT(SITE_DATA_MANAGER, job->site), client, ok);
}

const struct dissemination dissemination_hierarchical = {
    .destination = INPUTS_TO_SITE,
    .replication = SERVICE_SITE_REPLICATION,
    .request_inputs = request_inputs,
    .request_output = data_manager_request_output,
};
