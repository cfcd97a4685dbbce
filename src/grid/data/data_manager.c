#include "grid/data/data_manager.h"

#include "grid/data/input_bookings.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"

bool data_manager_request_inputs(struct grid *grid, struct job *job, struct party client)
{
    if (job->input_count == 0)
        return true;
    trace_message(grid, job->id, client, CENTRAL(GRID_DATA_MANAGER), "DATA_REQUEST");
    trace_message(grid, job->id, CENTRAL(GRID_DATA_MANAGER), CENTRAL(GRID_DATA_SCHEDULER),
                  "SCHEDULE_DATA");
    trace_locate_inputs(grid, job, CENTRAL(GRID_DATA_SCHEDULER));
    if (grid->options.model->dissemination->replication == SERVICE_GRID_REPLICATION)
        trace_message(grid, job->id, CENTRAL(GRID_DATA_SCHEDULER), CENTRAL(GRID_REPLICATION),
                      "KEEP_QUERY");
    trace_message(grid, job->id, CENTRAL(GRID_DATA_SCHEDULER), CENTRAL(GRID_RESERVATION),
                  "RESERVE");

    const bool ok =
        trace_answer(grid, job->id, CENTRAL(GRID_RESERVATION), CENTRAL(GRID_DATA_SCHEDULER),
                     inputs_book_transfers(grid, job, job->plan));

    if (ok) {
        trace_message(grid, job->id, CENTRAL(GRID_DATA_SCHEDULER), CENTRAL(FILE_TRANSFER),
                      "TRANSFER");
        inputs_start_transfers(grid, job, job->plan);
    }
    return trace_answer(grid, job->id, CENTRAL(GRID_DATA_MANAGER), client, ok);
}

struct party data_manager_request_output(const struct grid *grid, const struct job *job)
{
    trace_message(grid, job->id, AT(JOB_INVOKER, job->site), CENTRAL(GRID_DATA_MANAGER),
                  "STAGE_OUT");
    trace_message(grid, job->id, CENTRAL(GRID_DATA_MANAGER), CENTRAL(GRID_DATA_SCHEDULER),
                  "SCHEDULE_DATA");
    return CENTRAL(GRID_DATA_SCHEDULER);
}
