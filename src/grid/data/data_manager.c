#include "grid/data/data_manager.h"

#include "grid/booking/nodes.h"
#include "grid/schedule/run_queue.h"
#include "grid/state/model.h"

static bool has_remote_files(const struct plan *plan)
{
    for (int32_t i = 0; i < plan->fetch_count; i++)
        if (plan->fetches[i].kind != FETCH_LOCAL)
            return true;
    return false;
}

static bool has_reads(const struct plan *plan)
{
    for (int32_t i = 0; i < plan->fetch_count; i++)
        if (plan->fetches[i].kind == FETCH_LOCAL || plan->fetches[i].read_from != NONE)
            return true;
    return false;
}

bool dm_request(struct grid *grid, struct job *job, struct party client)
{
    if (job->input_count == 0)
        return true;
    tell(grid, job->id, client, CENTRAL(DM), "DATA_REQUEST");
    tell(grid, job->id, CENTRAL(DM), CENTRAL(DMS), "SCHEDULE_DATA");
    tell(grid, job->id, CENTRAL(DMS), CENTRAL(RLS), "LOCATE");
    if (grid->options.model->central)
        tell(grid, job->id, CENTRAL(DMS), CENTRAL(DRS), "KEEP_QUERY");
    tell(grid, job->id, CENTRAL(DMS), CENTRAL(RS), "RESERVE");

    const bool ok =
        answer(grid, job->id, CENTRAL(RS), CENTRAL(DMS), rs_book_transfers(grid, job, job->plan));

    if (ok) {
        tell(grid, job->id, CENTRAL(DMS), CENTRAL(FTS), "TRANSFER");
        rs_start_transfers(grid, job, job->plan);
    }
    return answer(grid, job->id, CENTRAL(DM), client, ok);
}

bool ldm_request(struct grid *grid, struct job *job, struct party client)
{
    const struct party ldms = AT(LDMS, job->site);
    const bool remote = has_remote_files(job->plan);
    bool ok = true;

    if (job->input_count == 0)
        return true;
    tell(grid, job->id, client, AT(LDM, job->site), "DATA_REQUEST");
    tell(grid, job->id, AT(LDM, job->site), ldms, "SCHEDULE_DATA");
    tell(grid, job->id, ldms, AT(LRLS, job->site), "LOCATE");
    if (remote)
        tell(grid, job->id, ldms, AT(LDRS, job->site), "KEEP_QUERY");
    if (has_reads(job->plan)) {
        tell(grid, job->id, ldms, AT(LRS, job->site), "RESERVE");
        ok = answer(grid, job->id, AT(LRS, job->site), ldms, lrs_book_reads(grid, job, job->plan));
    }
    /* DM goes last, for its success evicts replicas and starts transfers. */
    if (ok && remote)
        ok = dm_request(grid, job, ldms);
    else if (ok)
        rs_start_transfers(grid, job, job->plan);
    return answer(grid, job->id, AT(LDM, job->site), client, ok);
}

void stage_in(struct grid *grid, struct job *job, struct party client,
              bool (*book)(struct grid *, struct job *, struct party))
{
    if (job->input_count > 0) {
        dms_plan(grid, grid->firm, job, plan_begin(&job->plan, job, job->site, grid->now));
        if (!book(grid, job, client)) {
            job_reject(grid, job, "its inputs would never arrive");
            return;
        }
        g_clear_pointer(&job->plan, plan_free);
    }
    run_queue_count(grid, job);
    if (job->awaited > 0)
        job_enter(grid, job, JOB_STAGING_IN, "its inputs are on their way");
    else
        run_queue_join(grid, job);
}
