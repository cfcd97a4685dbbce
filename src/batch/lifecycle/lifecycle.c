#include "batch/lifecycle/lifecycle.h"

#include "batch/queues/openpbs_config.h"
#include "batch/rules/administer.h"
#include "batch/rules/arrays.h"
#include "batch/rules/cancellation.h"
#include "batch/rules/prerequisites.h"
#include "batch/rules/reservations.h"
#include "batch/rules/routing.h"
#include "batch/rules/status.h"

#include <string.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

struct batch *batch_create(struct batch_terms terms, struct config *config,
                           struct batch_observer observer)
{
    struct batch *batch = g_new(struct batch, 1);

    *batch = (struct batch){
        .terms = terms, .observer = observer, .config = config, .jobs = jobs_create(terms.name)
    };
    batch->history = history_create(batch->jobs->guests);
    batch->node_accounts = g_tree_new(compare_names);
    return batch;
}

void batch_destroy(struct batch *batch)
{
    if (!batch)
        return;
    engine_destroy(batch->engine);
    jobs_destroy(batch->jobs);
    history_destroy(batch->history);
    config_destroy(batch->config);
    g_tree_destroy(batch->node_accounts);
    g_free(batch);
}

static void take_record(const struct record *record, void *context)
{
    struct batch *batch = context;

    if (record->kind == RECORD_JOB)
        status_take(batch, record->job);
    if (batch->observer.record)
        batch->observer.record(record, batch->observer.context);
}

struct record_sink batch_sink(struct batch *batch)
{
    return (struct record_sink){ take_record, batch };
}

/* What follows from the jobs that have started and ended. */
static void react(void *context)
{
    struct batch *batch = context;

    for (bool more = true; more;) {
        more = reservations_follow(batch);
        more |= prerequisites_enforce(batch);
        arrays_fill_slots(batch);
        more |= batch->observer.react && batch->observer.react(batch->observer.context);
        more |= routing_retry(batch);
    }
}

void batch_attach(struct batch *batch, struct engine *engine)
{
    batch->engine = engine;
    engine_set_reaction(engine, (struct reaction){ react, batch, cancellation_ring });
    cancellation_arm_all(batch);
    for (guint i = 0; i < batch->config->queues->len; i++)
        ((struct queue *)batch->config->queues->pdata[i])->next_expiry =
            0; /* to set its alarm anew */
    if (!engine_rules(engine)->replace_queues)
        administer_adopt_grid(batch);
}

void batch_drain_for(struct batch *batch, const struct live_job *job)
{
    for (int64_t next;
         job->state != JOB_DONE && (next = engine_next_progress(batch->engine)) != NEVER;)
        engine_run_until(batch->engine, next);
}

void batch_forget(struct batch *batch, struct family *family)
{
    history_add(batch->history, family);
    prerequisites_forget(batch, family);
    batch_notify(batch, (struct notice){ NOTICE_FAMILY_FORGOTTEN, .family = family });
    jobs_remove(batch->jobs, family);
}

/* The time must have passed on both clocks, lest a jump hide a job before anyone has seen it. */
static void forget_completed_in(struct batch *batch, struct queue *queue)
{
    for (struct family *oldest; (oldest = g_queue_peek_head(&queue->retired));) {
        const int64_t keep = batch->terms.dialect == DIALECT_OPENPBS
                                 ? openpbs_config_history(batch->config)
                                 : config_keep_completed(batch->config, queue);

        if (oldest->modified + keep > batch_now(batch) || oldest->really_done + keep > batch->real)
            return;
        batch_forget(batch, oldest);
    }
}

void batch_forget_completed(struct batch *batch)
{
    for (guint i = 0; i < batch->config->queues->len; i++)
        forget_completed_in(batch, batch->config->queues->pdata[i]);
    for (guint i = batch->config->queues->len; i-- > 0;) {
        struct queue *queue = batch->config->queues->pdata[i];

        if (queue->closed && queue->census.total == 0) {
            batch_notify(batch, (struct notice){ NOTICE_QUEUE_REMOVED, .queue = queue });
            config_remove_queue(batch->config, queue);
        }
    }
}
