/* run.c - the requests that start, signal and end jobs. */
#include "batch/lifecycle/lifecycle.h"
#include "batch/rules/departure.h"
#include "batch/rules/runs.h"
#include "lib/base/pbs_error.h"
#include "server/execute/real_runs.h"
#include "server/openpbs/accounting.h"
#include "server/openpbs/jobs.h"
#include "server/requests/exchange.h"
#include "server/state/logs.h"

#include <string.h>

typedef int member_action(struct exchange *exchange, struct live_job *job, struct error *err);

/* Acts on each member in one of those states, up to the first failure. */
static int act(struct exchange *exchange, struct targets *targets, const char *states,
               member_action *action, struct error *err)
{
    int result = targets_keep(targets, states, err);

    if (result < 0)
        return -1;
    for (guint i = 0; result == 0 && i < targets->members->len; i++)
        result = action(exchange, targets->members->pdata[i], err);
    batch_settle(exchange->system->batch);
    return result;
}

static int find_and_act(struct exchange *exchange, const char *states, member_action *action,
                        struct error *err)
{
    g_auto(targets_t) targets = { 0 };

    if (exchange_targets(&targets, exchange, exchange->request->id, err) < 0)
        return -1;
    return act(exchange, &targets, states, action, err);
}

/* ---- Deleting ---- */

static int delete_member(struct exchange *exchange, struct live_job *job, struct error *err)
{
    const char *delay = extension_value(exchange, "deldelay=");

    (void)err;
    if (delay && job->real)
        job->real->has_kill_delay =
            parse_integer(delay, 0, INT32_MAX, &job->real->kill_delay, NULL) == 0;
    if (job->state != JOB_DONE)
        run_delete(exchange->system->batch, job, exchange->caller.address);
    /* The way out when a partner has gone for good. */
    if (job->state != JOB_DONE && job->away && extension_value(exchange, "delpurge=") &&
        departure_partner(exchange->system->batch, job->family)->trouble)
        departure_give_up(exchange->system->batch, job, "purged while there was no contact");
    return 0;
}

/* Nothing follows from one job's end before the last has been deleted. */
static void delete_all(struct exchange *exchange)
{
    for (GTreeNode *node = g_tree_node_first(exchange->system->batch->jobs->families); node;
         node = g_tree_node_next(node)) {
        struct family *family = g_tree_node_value(node);

        if (caller_require_job(&exchange->caller, family, NULL) < 0)
            continue;
        for (int64_t i = 0; i < family->size; i++)
            delete_member(exchange, &family->members[i], NULL);
    }
    batch_settle(exchange->system->batch);
}

/* Those that the caller may change. */
static void forget_retired(struct exchange *exchange)
{
    const GPtrArray *queues = exchange->system->batch->config->queues;

    for (guint i = 0; i < queues->len; i++) {
        for (const GList *link = ((struct queue *)queues->pdata[i])->retired.head; link;) {
            struct family *family = link->data;

            link = link->next;
            if (caller_require_job(&exchange->caller, family, NULL) == 0)
                batch_forget(exchange->system->batch, family);
        }
    }
}

int answer_delete(struct exchange *exchange, struct error *err)
{
    const bool purge = extension_value(exchange, "delpurge=") != NULL;
    const bool sweep = extension_value(exchange, "purgecomplete=") != NULL;
    g_auto(targets_t) targets = { 0 };

    if (sweep || g_ascii_strcasecmp(exchange->request->id, "all") == 0) {
        if (!sweep)
            delete_all(exchange);
        if (sweep || purge)
            forget_retired(exchange);
        return 0;
    }
    if (exchange_targets(&targets, exchange, exchange->request->id, err) < 0)
        return -1;

    if (system_is_openpbs(exchange->system) && targets.whole && family_is_array(targets.family) &&
        targets.members->len > 0)
        openpbs_account_deletion(exchange->system, targets.family, exchange->caller.address);

    const bool nothing_to_end =
        targets.members->len == 0 && (purge || extension_value(exchange, "array_range="));
    if (!nothing_to_end &&
        act(exchange, &targets, STATES_WAITING STATES_RUNNING "ET", delete_member, err) < 0)
        return -1;
    if (purge && targets.family->retired_in)
        batch_forget(exchange->system->batch, targets.family);
    return 0;
}

/* ---- Starting ---- */

static int check_startable(const struct live_job *job, struct error *err)
{
    if (job->holds & HOLD_ROUTE)
        return error_set_pbs(err, PBSE_IVALREQ, "job not in execution queue");
    return 0;
}

static int start_member(struct exchange *exchange, struct live_job *job, struct error *err)
{
    if (job->state >= JOB_RUNNING)
        return 0;
    if (check_startable(job, err) < 0)
        return -1;
    return run_start(exchange->system->batch, job, exchange->request->destination,
                     &exchange->caller, err);
}

int answer_run(struct exchange *exchange, struct error *err)
{
    g_auto(targets_t) targets = { 0 };

    if (caller_require(&exchange->caller, RANK_OPERATOR, "", err) < 0 ||
        exchange_targets(&targets, exchange, exchange->request->id, err) < 0)
        return -1;
    if (targets.members->len > 0 && targets_keep(&targets, STATES_WAITING, NULL) < 0)
        return error_set_pbs(err, PBSE_BADSTATE, "job already running");
    return act(exchange, &targets, STATES_WAITING, start_member, err);
}

/* The engine fetches a job's inputs as soon as it has a site, asked or not. */
static int stage_member(struct exchange *exchange, struct live_job *job, struct error *err)
{
    (void)exchange;
    if (!packed_value(job->attributes, "stagein", NULL))
        return error_set_pbs(err, PBSE_IVALREQ, "the job has no files to stage in");
    return check_startable(job, err);
}

int answer_stage_in(struct exchange *exchange, struct error *err)
{
    if (caller_require(&exchange->caller, RANK_OPERATOR, "", err) < 0)
        return -1;
    return find_and_act(exchange, STATES_WAITING, stage_member, err);
}

/* ---- Running jobs ---- */

static int rerun_member(struct exchange *exchange, struct live_job *job, struct error *err)
{
    if (g_strcmp0(packed_value(job->attributes, "Rerunable", NULL), "True") != 0 &&
        !extension_value(exchange, "force"))
        return error_set_pbs(err, PBSE_NORERUN, "%s", "");
    return run_requeue(exchange->system->batch, job, &exchange->caller, err);
}

int answer_rerun(struct exchange *exchange, struct error *err)
{
    if (caller_require(&exchange->caller, RANK_OPERATOR,
                       "additional permissions required (ATR_DFLAG_MGWR | ATR_DFLAG_OPWR)",
                       err) < 0)
        return -1;
    return find_and_act(exchange, STATES_RUNNING, rerun_member, err);
}

static int signal_member(struct exchange *exchange, struct live_job *job, struct error *err)
{
    return run_signal(exchange->system->batch, job, exchange->request->text, &exchange->caller,
                      err);
}

int answer_signal(struct exchange *exchange, struct error *err)
{
    return find_and_act(exchange, STATES_RUNNING, signal_member, err);
}

/* A simulated job has no files, so the log keeps the text. */
static int message_member(struct exchange *exchange, struct live_job *job, struct error *err)
{
    static const char *const names[] = { "error file", "output file", "error file", "files" };
    const struct batch_request *request = exchange->request;

    (void)err;
    if (job->real)
        real_run_note(exchange->system, job, request->number, request->text);
    log_job(exchange->system, LOG_JOB, job, "Message request to job status 0, for its %s: %.1000s",
            names[request->number % G_N_ELEMENTS(names)], request->text);
    return 0;
}

int answer_message(struct exchange *exchange, struct error *err)
{
    return find_and_act(exchange, STATES_RUNNING, message_member, err);
}

static int checkpoint_member(struct exchange *exchange, struct live_job *job, struct error *err)
{
    (void)exchange;
    (void)job;
    return error_set_pbs(err, PBSE_NOSUP, "no checkpoint can be made");
}

int answer_checkpoint(struct exchange *exchange, struct error *err)
{
    return find_and_act(exchange, STATES_RUNNING, checkpoint_member, err);
}
