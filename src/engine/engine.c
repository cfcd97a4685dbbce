#include "engine/engine.h"

#include "engine/internal.h"
#include "engine/reasons.h"
#include "grid/booking/catalogue.h"
#include "grid/data/transfers.h"
#include "grid/estimate/offers.h"
#include "grid/estimate/placement_view.h"
#include "grid/run/invoker.h"
#include "grid/schedule/why_queued.h"
#include "grid/state/policy_state.h"
#include "grid/state/sites.h"
#include "grid/state/wait_lists.h"
#include "grid/wiring.h"

#include <inttypes.h>

static void pass_on(const struct record *record, void *context)
{
    const struct engine *engine = context;

    if (engine->sink.emit)
        engine->sink.emit(record, engine->sink.context);
}

static void report_job(enum record_kind kind, const struct job *job, struct job_status *status,
                       void *context)
{
    struct engine *engine = context;

    if (job->state == JOB_DONE)
        segments_leave(engine->segments, engine->grid, job);
    status->reason = reason_words(engine->grid, &job->reason);
    pass_on(&(struct record){ .kind = kind, .time = engine->grid->now, .job = status }, engine);
}

struct engine *engine_new(const struct topology *topology, const struct grid_options *options,
                          int64_t now, struct record_sink sink, struct error *err)
{
    if (engine_options_check(options, err) < 0)
        return NULL;

    struct engine *engine = g_new0(struct engine, 1);

    engine->sink = sink;
    engine->grid =
        grid_create(topology, options, now, (struct grid_listener){ pass_on, report_job, engine });
    engine->segments = segments_create();
    engine->limits = limits_create(&(struct run_rules){ 0 }, engine->grid);
    engine->grid->hook = limits_hook(engine->limits);
    return engine;
}

struct engine *engine_create(const struct topology *topology, const struct grid_options *options,
                             int64_t now, struct record_sink sink, struct error *err)
{
    struct engine *engine = engine_new(topology, options, now, sink, err);

    if (!engine)
        return NULL;
    catalogue_fill(engine->grid);
    grid_begin_timeline(engine->grid, -1);
    return engine;
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    grid_destroy(engine->grid);
    limits_destroy(engine->limits);
    segments_destroy(engine->segments);
    g_free(engine->saved_header);
    g_free(engine);
}

void engine_set_reaction(struct engine *engine, struct reaction reaction)
{
    engine->reaction = reaction;
}

struct job *engine_find(const struct engine *engine, int64_t id, struct error *err)
{
    struct job *job = job_find(engine->grid, id);

    if (!job)
        error_set(err, ERR_STATE, "job %" PRId64 " is unknown, or done", id);
    return job;
}

bool engine_job_status(struct engine *engine, int64_t id, struct job_status *status)
{
    struct job *job = job_find(engine->grid, id);

    if (!job)
        return false;

    const struct reason reason = job_present_reason(engine->grid, job);

    job_describe(job, status);
    status->reason_code = reason.code;
    status->reason = reason_words(engine->grid, &reason);
    return true;
}

static struct job *find_run(const struct engine *engine, int64_t id, int32_t run_count)
{
    struct job *job = job_find(engine->grid, id);

    return job && job->executed && job->state == JOB_RUNNING && job->run_count == run_count ? job
                                                                                            : NULL;
}

void engine_confirm_start(struct engine *engine, int64_t id, int32_t run_count)
{
    struct job *job = find_run(engine, id, run_count);

    if (!job || !job->start_unconfirmed)
        return;
    job->start_unconfirmed = false;
    job->start = engine->grid->now;
    job_enter(engine->grid, job, JOB_RUNNING, &job->reason);
}

void engine_confirm_end(struct engine *engine, int64_t id, int32_t run_count, int32_t exit_status)
{
    struct job *job = find_run(engine, id, run_count);

    if (job)
        invoker_end(engine->grid, job, exit_status);
    grid_tidy(engine->grid);
}

void engine_confirm_arrival(struct engine *engine, int64_t id)
{
    struct transfer *transfer = transfer_find(engine->grid, id);

    if (!transfer || !transfer->unconfirmed)
        return;
    transfer->unconfirmed = false;
    grid_touch(engine->grid, ROW_TRANSFER, id);
    transfer_end_if_due(engine->grid, transfer);
    grid_tidy(engine->grid);
}

struct grid *engine_grid(const struct engine *engine)
{
    return engine->grid;
}

int32_t engine_busy_cores(const struct engine *engine, int32_t site)
{
    return engine->grid->agents[site].busy_cores;
}

bool engine_assess(struct engine *engine, int64_t id, struct site_verdict *verdicts)
{
    const struct job *job = job_find(engine->grid, id);

    if (job)
        offers_assess(engine->grid, job, verdicts);
    for (int32_t site = 0; job && site < engine->grid->topology->site_count; site++)
        if (!verdicts[site].able)
            g_strlcpy(verdicts[site].why_not, reason_words(engine->grid, &verdicts[site].cause),
                      sizeof verdicts[site].why_not);
    grid_tidy(engine->grid);
    return job != NULL;
}

char *engine_unread_parameters(struct engine *engine)
{
    struct grid *grid = engine->grid;
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(grid->data_policies->parameters),
                                         (GCompareFunc)g_strcmp0);
    GString *unread = g_string_new(NULL);

    for (const GList *name = names; name; name = name->next)
        if (!g_hash_table_contains(grid->data_policies->read, name->data) &&
            !g_hash_table_contains(placement_state(grid->placement_view)->read, name->data) &&
            !g_hash_table_contains(wait_lists_order_state(grid)->read, name->data))
            g_string_append_printf(unread, "%s%s", unread->len ? ", " : "",
                                   (const char *)name->data);
    return g_string_free(unread, unread->len == 0);
}

int engine_take_policy_fault(struct engine *engine, struct error *err)
{
    if (placement_take_fault(engine->grid, err) < 0 ||
        policy_state_take_fault(engine->grid->data_policies, err) < 0)
        return -1;
    return policy_state_take_fault(wait_lists_order_state(engine->grid), err);
}
