#include "server/state/logs.h"

#include "batch/attributes/select_text.h"
#include "batch/rules/prerequisites.h"
#include "lib/script/job_values.h"

#include <inttypes.h>

/* The last so many. By hand, for a submission logs three lines. */
static void append_digits(GString *log, uint32_t value, uint32_t base, int32_t count)
{
    if (count > 1)
        append_digits(log, value / base, base, count - 1);
    g_string_append_c(log, "0123456789abcdef"[value % base]);
}

G_GNUC_PRINTF(5, 0)
static void write_event(struct system *system, enum log_event event, const char *kind,
                        const char *object, const char *format, va_list args)
{
    const int64_t now = engine_now(system->batch->engine);

    if (!(list_number(&system->batch->config->server, "log_events", event) & event))
        return;

    g_autofree char *message = g_strdup_vprintf(format, args);
    GString *log = journal_lines(system->journal, LOG_SERVER, now);

    g_string_append(log, journal_date(system->journal, now));
    append_digits(g_string_append_c(log, '.'), (uint32_t)(now % SECOND / 1000), 10, 3);
    append_digits(g_string_append_c(log, ';'), event, 16, 4);
    g_string_append_c(g_string_append(g_string_append(log, ";PBS_Server;"), kind), ';');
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
    write_event(system, event, "Job", batch_job_name(system->batch, job).text, format, args);
    va_end(args);
}

static void account(struct system *system, const struct live_job *job, char type, const char *key,
                    const char *value)
{
    const int64_t now = engine_now(system->batch->engine);

    if (system->setup.dialect != DIALECT_TORQUE)
        return;
    accounting_write_event(journal_lines(system->journal, LOG_ACCOUNTING, now),
                           journal_date(system->journal, now), type,
                           batch_job_name(system->batch, job).text, key, value);
}

static void log_enqueued(struct system *system, const struct live_job *job,
                         const struct queue *queue)
{
    account(system, job, 'Q', "queue", queue->name);
    log_job(system, LOG_DEBUG2, job, "enqueuing into %s, state %c hop 1", queue->name,
            system->setup.dialect == DIALECT_TORQUE ? '1' : 'Q');
}

static void log_deleted(struct system *system, const struct live_job *job, const char *requestor)
{
    account(system, job, 'D', "requestor", requestor);
    log_job(system, LOG_JOB, job, "Job deleted at request of %s", requestor);
    if (job->state == JOB_RUNNING)
        log_job(system, LOG_JOB, job, "Job sent signal SIGTERM on delete");
}

static void log_requeued(struct system *system, const struct live_job *job, const char *by)
{
    account(system, job, 'R', NULL, NULL);
    if (by)
        log_job(system, LOG_JOB, job, "Job Rerun at request of %s", by);
    else
        log_job(system, LOG_JOB, job, "Job Rerun: %s",
                job->real && job->real->trouble ? job->real->trouble : "its node was lost");
}

/* Accounts for the start of a run, or its end. */
static void account_run(struct system *system, const struct live_job *job, bool ended)
{
    if (system->setup.dialect != DIALECT_TORQUE)
        return;

    const int64_t now = engine_now(system->batch->engine);
    const struct job_name id = batch_job_name(system->batch, job);
    g_autofree char *name = live_job_text(job, "Job_Name");
    g_auto(attribute_list_t) attributes = { .pooled = true };

    packed_to_list(job->attributes, &attributes);
    job_add_neednodes(&attributes);
    select_add_totals(&attributes, &system->batch->config->server);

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
        .in_ranges = system_shows_ranges(system),
        .gpus = job->gpus,
        .gpu_range_count = job->gpu_range_count,
        .attributes = &attributes,
    };
    (ended ? accounting_write_end
           : accounting_write_start)(journal_lines(system->journal, LOG_ACCOUNTING, now),
                                     journal_date(system->journal, now), &run);
    if (!ended)
        return;

    g_autoptr(GString) usage = g_string_new(NULL);
    accounting_write_usage(usage, &run);
    log_job(system, LOG_JOB_USAGE, job, "%s", usage->str);
}

static void log_started(struct system *system, const struct live_job *job, const char *by)
{
    account_run(system, job, false);
    if (by)
        log_job(system, LOG_JOB, job, "Job Run at request of %s", by);
    else
        log_job(system, LOG_JOB, job, "Job Run at request of Scheduler@%s", system->setup.name);
}

/* E for a job that ran, A for one that the server gave up, and nothing for one deleted. */
static void log_finished(struct system *system, const struct live_job *job)
{
    if (live_job_has_run(job)) {
        account_run(system, job, true);
    } else if (job->outcome != OUTCOME_DELETED) {
        account(system, job, 'A', NULL, NULL);
        log_job(system, LOG_JOB, job, "%s%s", job->dependency_broken ? "" : "Job deleted: ",
                job->reason ? job->reason : "it cannot run");
    }
}

static void log_submitted(struct system *system, const struct live_job *job, const char *by)
{
    g_autofree char *name = live_job_text(job, "Job_Name");

    log_job(system, LOG_JOB, job,
            "Job Queued at request of %s, owner = %s, job name = %s, queue = %s", by,
            packed_value(job->attributes, "Job_Owner", NULL), name, job->queue->name);
}

static void log_reservation(struct system *system, const struct reservation_record *record)
{
    const int64_t now = engine_now(system->batch->engine);

    accounting_write_fields(journal_lines(system->journal, LOG_ACCOUNTING, now),
                            journal_date(system->journal, now), record->type, record->id,
                            record->fields);
}

void log_notice(struct system *system, const struct notice *notice)
{
    const struct live_job *job = notice->job;
    const struct prerequisite *item = notice->prerequisite;

    switch (notice->kind) {
    case NOTICE_ENQUEUED:
        log_enqueued(system, job, notice->queue);
        break;
    case NOTICE_SUBMITTED:
        log_submitted(system, job, notice->by);
        break;
    case NOTICE_MODIFIED:
        log_job(system, LOG_JOB, job, "Job Modified at request of %s", notice->by);
        break;
    case NOTICE_MOVED:
        log_job(system, LOG_JOB, job, "Job moved to %s at request of %s", notice->queue->name,
                notice->by);
        break;
    case NOTICE_PREREQUISITE_MET:
        log_job(system, LOG_JOB, job, "Dependency on job %s released.",
                batch_name_of(system->batch, item->parent, item->index).text);
        break;
    case NOTICE_DELETED:
        log_deleted(system, job, notice->by);
        break;
    case NOTICE_STARTED:
        log_started(system, job, notice->by);
        break;
    case NOTICE_SIGNALLED:
        log_job(system, LOG_JOB, job, "Job signaled with %s by %s", notice->signal_name,
                notice->by);
        break;
    case NOTICE_REQUEUED:
        log_requeued(system, job, notice->by);
        break;
    case NOTICE_FINISHED:
        log_finished(system, job);
        break;
    case NOTICE_RESERVATION:
        log_reservation(system, &notice->reservation);
        break;
    default:
        break;
    }
}
