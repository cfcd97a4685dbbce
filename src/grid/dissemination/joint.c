/* Dissemination inside the scheduler. Files move as under central dissemination, but the grid
 * scheduler chooses sources and routes itself, and the data manager serves replication only. */
#include "grid/data/input_bookings.h"
#include "grid/state/dissemination.h"
#include "grid/state/job.h"

/* For a job without a deadline, whose nodes the discipline finds later. The model itself books the
 * inputs of any other, in one request with its nodes. */
static bool request_inputs(struct grid *grid, struct job *job, struct party scheduler)
{
    trace_message(grid, job->id, scheduler, CENTRAL(GRID_RESERVATION), "RESERVE");
    if (!trace_answer(grid, job->id, CENTRAL(GRID_RESERVATION), scheduler,
                      inputs_book_transfers(grid, job, job->plan)))
        return false;
    trace_message(grid, job->id, scheduler, CENTRAL(FILE_TRANSFER), "TRANSFER");
    inputs_start_transfers(grid, job, job->plan);
    return true;
}

static struct party request_output(const struct grid *grid, const struct job *job)
{
    trace_message(grid, job->id, AT(JOB_INVOKER, job->site), CENTRAL(GRID_SCHEDULER), "STAGE_OUT");
    return CENTRAL(GRID_SCHEDULER);
}

const struct dissemination dissemination_joint = {
    .destination = INPUTS_TO_NODE,
    .replication = SERVICE_GRID_REPLICATION,
    .request_inputs = request_inputs,
    .request_output = request_output,
};
