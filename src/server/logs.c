#include "server/logs.h"

#include "lib/script/job_values.h"

#include <inttypes.h>

G_GNUC_PRINTF(5, 0)
static void write_event(struct system *system, enum log_event event, const char *kind,
                        const char *object, const char *format, va_list args)
{
    const int64_t now = engine_now(system->engine);

    if (!(list_number(&system->config->server, "log_events", event) & event))
        return;

    g_autofree char *message = g_strdup_vprintf(format, args);
    GString *log = journal_lines(system->journal, LOG_SERVER, now);

    g_string_append_printf(log, "%s.%03" PRId64 ";%04x;PBS_Server;%s;", log_date(now).text,
                           now % SECOND / 1000, event, kind);
    log_append_escaped(log, object, ";");
    g_string_append_c(log, ';');
    log_append_escaped(log, message, ";");
    g_string_append_c(log, '\n');
}

void log_event(struct system *system, enum log_event event, const char *kind, const char *object,
               const char *format, ...)
{
    va_list args;

    va_start(args, format);
    write_event(system, event, kind, object, format, args);
    va_end(args);
}

void log_job(struct system *system, enum log_event event, const struct live_job *job,
             const char *format, ...)
{
    va_list args;

    va_start(args, format);
    write_event(system, event, "Job", system_job_name(system, job).text, format, args);
    va_end(args);
}

static void account(struct system *system, const struct live_job *job, char type, const char *key,
                    const char *value)
{
    const int64_t now = engine_now(system->engine);

    accounting_write_event(journal_lines(system->journal, LOG_ACCOUNTING, now), now, type,
                           system_job_name(system, job).text, key, value);
}

void log_enqueued(struct system *system, const struct live_job *job, const struct queue *queue)
{
    account(system, job, 'Q', "queue", queue->name);
    log_job(system, LOG_DEBUG2, job, "enqueuing into %s, state 1 hop 1", queue->name);
}

void log_deleted(struct system *system, const struct live_job *job, const char *requestor)
{
    account(system, job, 'D', "requestor", requestor);
    log_job(system, LOG_JOB, job, "Job deleted at request of %s", requestor);
}

void log_requeued(struct system *system, const struct live_job *job)
{
    account(system, job, 'R', NULL, NULL);
    if (system->requested.job == job)
        log_job(system, LOG_JOB, job, "Job Rerun at request of %s", system->requested.by);
    else
        log_job(system, LOG_JOB, job, "Job Rerun: %s",
                job->real && job->real->trouble ? job->real->trouble : "its node was lost");
}

/* Accounts for the start of a run, or its end. */
static void account_run(struct system *system, const struct live_job *job, bool ended)
{
    const int64_t now = engine_now(system->engine);
    const struct job_name id = system_job_name(system, job);
    g_autofree char *name = live_job_text(job, "Job_Name");
    g_auto(attribute_list_t) attributes = { 0 };

    packed_to_list(job->attributes, &attributes);
    job_add_neednodes(&attributes);

    const struct accounted_run run = {
        .id = id.text,
        .user = attributes_value(&attributes, "euser", NULL),
        .group = attributes_value(&attributes, "egroup", NULL),
        .account = attributes_value(&attributes, "Account_Name", NULL),
        .name = name,
        .queue = job->queue->name,
        .owner = attributes_value(&attributes, "Job_Owner", NULL),
        .created = job->family->submit,
        .queued = job->queued,
        .eligible = MIN(job->eligible, job->start),
        .start = job->start,
        .end = job->end,
        .used = live_job_used(job, now),
        .measured = job->real ? &job->real->use : NULL,
        .run_count = (int32_t)job->run_count,
        .exit_status = (int32_t)job->exit_status,
        .slots = job->slots,
        .slot_count = job->slot_count,
        .attributes = &attributes,
    };
    (ended ? accounting_write_end : accounting_write_start)(
        journal_lines(system->journal, LOG_ACCOUNTING, now), now, &run);
    if (!ended)
        return;

    g_autoptr(GString) usage = g_string_new(NULL);
    accounting_write_usage(usage, &run);
    log_job(system, LOG_JOB_USAGE, job, "%s", usage->str);
}

void log_started(struct system *system, const struct live_job *job)
{
    account_run(system, job, false);
    if (system->requested.job == job)
        log_job(system, LOG_JOB, job, "Job Run at request of %s", system->requested.by);
    else
        log_job(system, LOG_JOB, job, "Job Run at request of Scheduler@%s", system->setup.name);
}

void log_finished(struct system *system, const struct live_job *job)
{
    if (live_job_has_run(job)) {
        account_run(system, job, true);
    } else if (job->outcome != OUTCOME_DELETED) {
        account(system, job, 'A', NULL, NULL);
        log_job(system, LOG_JOB, job, "%s%s",
                job->reason && g_str_has_prefix(job->reason, "Job deleted") ? "" : "Job deleted: ",
                job->reason ? job->reason : "it cannot run");
    }
}
