#include "server/turn/observer.h"

#include "server/execute/real_runs.h"
#include "server/openpbs/accounting.h"
#include "server/openpbs/jobs.h"
#include "server/openpbs/remarks.h"
#include "server/state/logs.h"
#include "server/store/batch_rows.h"

static void take_notice(const struct notice *notice, void *context)
{
    struct system *system = context;

    /* A number alone needs no sync: it is not yet a job's, and a loss of power also ends the client
     * that holds it. So one qsub costs one sync. */
    system->changed |= notice->kind != NOTICE_NUMBER_TAKEN;
    batch_rows_take_notice(system->store, system->batch, notice);
    if (system->setup.execute)
        real_run_take_notice(system, notice);
    if (!system->foreseen)
        log_notice(system, notice);
    if (system_is_openpbs(system))
        remarks_take_notice(system, notice);
    if (system_is_openpbs(system) && !system->foreseen)
        openpbs_account(system, notice);
}

static void log_stretch(struct system *system, const struct stretch_record *stretch)
{
    const struct batch *batch = system->batch;
    const struct live_job *job = jobs_by_id(batch->jobs, stretch->job);
    const struct job_name name = job ? batch_job_name(batch, job) : (struct job_name){ "" };

    transfer_log_add(&system->transfers, stretch, job ? name.text : NULL, system->nodes->topology);
}

static void take_record(const struct record *record, void *context)
{
    struct system *system = context;

    system->changed = true;
    feed_take(&system->feed, system->batch, record);
    if (record->kind == RECORD_STRETCH)
        log_stretch(system, record->stretch);
    else if (record->kind == RECORD_ORDER)
        real_run_take_order(system, record->order);
}

static bool react(void *system)
{
    return real_runs_confirm_copies(system);
}

struct batch_observer system_observer(struct system *system)
{
    return (struct batch_observer){ take_notice, take_record, react, system };
}
