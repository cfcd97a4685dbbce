#include "server/openpbs/accounting.h"

#include "batch/jobs/chunks.h"
#include "lib/script/job_values.h"
#include "lib/wire/reservation_request.h"
#include "server/openpbs/jobs.h"
#include "server/openpbs/node_use.h"
#include "server/state/logs.h"

#include <inttypes.h>
#include <string.h>

/* Readers split at these, and some take a quote to open a value with spaces. */
#define SEPARATORS " ;\"'"

struct entry {
    struct system *system;
    const struct family *family;
    const struct live_job *job; /* NULL for an array as a whole */
    GString *log;
};

static struct entry begin(struct system *system, char type, const struct family *family,
                          const struct live_job *job)
{
    const int64_t now = batch_now(system->batch);
    GString *log = journal_lines(system->journal, LOG_ACCOUNTING, now);

    g_string_append_printf(
        log, "%s;%c;%s;", log_date(now).text, type,
        batch_name_of(system->batch, family->number, job ? job->index : JOB_ID_WHOLE_ARRAY).text);
    return (struct entry){ system, family, job, log };
}

/* The records that end with a list of resources keep the space after it. */
static void end(const struct entry *entry, bool with_space)
{
    if (!with_space && entry->log->str[entry->log->len - 1] == ' ')
        g_string_truncate(entry->log, entry->log->len - 1);
    g_string_append_c(entry->log, '\n');
}

static void put(const struct entry *entry, const char *name, const char *resource,
                const char *value)
{
    log_append_escaped(entry->log, name, SEPARATORS "=");
    if (resource)
        log_append_escaped(g_string_append_c(entry->log, '.'), resource, SEPARATORS "=");
    log_append_escaped(g_string_append_c(entry->log, '='), value, SEPARATORS);
    g_string_append_c(entry->log, ' ');
}

static void put_number(const struct entry *entry, const char *name, int64_t number)
{
    g_string_append_printf(entry->log, "%s=%" PRId64 " ", name, number);
}

static void put_time(const struct entry *entry, const char *name, int64_t time)
{
    put_number(entry, name, time == NEVER ? 0 : time / SECOND);
}

static void put_list(const struct entry *entry, const struct attribute_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        put(entry, list->items[i].name, list->items[i].resource, list->items[i].value);
}

static GBytes *attributes_of(const struct entry *entry)
{
    return entry->job ? entry->job->attributes : entry->family->attributes;
}

static void put_identity(const struct entry *entry, const struct queue *queue, int64_t eligible)
{
    GBytes *attributes = attributes_of(entry);
    const char *account = packed_value(attributes, "Account_Name", NULL);
    const char *project = packed_value(attributes, "project", NULL);

    put(entry, "user", NULL, packed_value(attributes, "euser", NULL));
    put(entry, "group", NULL, packed_value(attributes, "egroup", NULL));
    if (account) {
        log_append_escaped(g_string_append(entry->log, "account=\""), account, SEPARATORS);
        g_string_append(entry->log, "\" ");
    }
    put(entry, "project", NULL, project ? project : OPENPBS_DEFAULT_PROJECT);
    put(entry, "jobname", NULL, packed_value(attributes, "Job_Name", NULL));
    put(entry, "queue", NULL, queue->name);
    if (queue->reservation.count > 0) {
        put(entry, "resvname", NULL, attributes_value(&queue->reservation, RESV_NAME, NULL));
        put(entry, "resvID", NULL, attributes_value(&queue->reservation, RESV_ID, NULL));
    }
    put_time(entry, "ctime", entry->family->submit);
    put_time(entry, "qtime", (entry->job ? entry->job : entry->family->members)->queued);
    put_time(entry, "etime", eligible);
}

static void put_indexes(const struct entry *entry)
{
    g_autofree char *indexes = entry->job ? NULL : openpbs_indexes_submitted(entry->family);

    if (indexes)
        put(entry, "array_indices", NULL, indexes);
}

static void put_resources(const struct entry *entry)
{
    g_auto(attribute_list_t) resources = { 0 };

    openpbs_list_resources(entry->system->batch, attributes_of(entry), &resources);
    put_list(entry, &resources);
}

static void put_usage(const struct entry *entry)
{
    g_auto(attribute_list_t) usage = { 0 };

    openpbs_list_usage(entry->system, entry->job, &usage);
    put_list(entry, &usage);
}

static bool must_wait(const struct batch *batch, const struct live_job *job)
{
    const char *start = packed_value(job->attributes, "Execution_Time", NULL);

    return job->holds & ~HOLD_SLOT_LIMIT ||
           (start && g_ascii_strtoll(start, NULL, 10) > batch_now(batch) / SECOND);
}

/* An array has one such record. */
static void account_queued(struct system *system, const struct live_job *job,
                           const struct queue *queue)
{
    if (job != job->family->members)
        return;

    const struct entry entry = begin(system, 'Q', job->family, job->index < 0 ? job : NULL);
    g_autofree char *depend = openpbs_depend(system->batch, job->family, entry.job);

    put_identity(&entry, queue, must_wait(system->batch, job) ? NEVER : batch_now(system->batch));
    if (*depend)
        put(&entry, "depend", NULL, depend);
    put_indexes(&entry);
    put_resources(&entry);
    end(&entry, true);
}

static struct entry begin_run(struct system *system, char type, const struct live_job *job)
{
    const struct entry entry = begin(system, type, job->family, job);
    g_autoptr(GString) chunks = g_string_new(NULL);

    exec_vnode_write(chunks, job, &system->batch->config->server);
    put_identity(&entry, job->queue, MIN(job->eligible, job->start));
    put_time(&entry, "start", job->start);
    put(&entry, "exec_host", NULL, job->remarks.exec_host ? job->remarks.exec_host : "");
    put(&entry, "exec_vnode", NULL, chunks->str);
    put_resources(&entry);
    return entry;
}

static void account_array(struct system *system, char type, const struct family *family)
{
    const struct array_summary array = array_summarise(family);
    const struct entry entry = begin(system, type, family, NULL);

    put_identity(&entry, family_queue(family), MIN(family->members->eligible, array.start));
    put_time(&entry, "start", array.start);
    if (type == 'S')
        put_indexes(&entry);
    put_resources(&entry);
    if (type == 'E')
        g_string_append_printf(entry.log, "session=0 end=%" PRId64 " Exit_status=%d run_count=0",
                               array.last->done / SECOND, array.failed);
    end(&entry, type == 'S');
}

static void account_started(struct system *system, const struct live_job *job)
{
    g_auto(attribute_list_t) assigned = { 0 };

    if (job->index >= 0 && job->run_count == 1 && job->family->totals.started == 1)
        account_array(system, 'S', job->family);

    const struct entry entry = begin_run(system, 'S', job);

    list_add_chunks(&assigned, "resource_assigned", system, job);
    openpbs_sort_resources(&assigned);
    put_list(&entry, &assigned);
    end(&entry, true);
}

static void account_requeued(struct system *system, const struct live_job *job)
{
    const struct entry entry = begin_run(system, 'R', job);

    put_time(&entry, "end", batch_now(system->batch));
    put_number(&entry, "run_count", job->run_count);
    end(&entry, false);
}

/* The server's log repeats how it went. */
static void log_end(struct system *system, const struct live_job *job)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const struct entry entry = { system, job->family, job, text };

    put_number(&entry, "Exit_status", openpbs_exit_status(job));
    put_usage(&entry);
    log_job(system, LOG_JOB_USAGE, job, "%s", g_strchomp(text->str));
}

/* E for a job that ran, A for one that the server gave up, and nothing for one deleted. */
static void account_finished(struct system *system, const struct live_job *job)
{
    const struct family *family = job->family;
    const bool last = family_is_complete(family);

    if (live_job_has_run(job)) {
        const struct entry entry = begin_run(system, 'E', job);

        put_number(&entry, "session", job->real ? job->real->use.session : 0);
        put_time(&entry, "end", job->end);
        put_number(&entry, "Exit_status", openpbs_exit_status(job));
        put_usage(&entry);
        put_number(&entry, "run_count", job->run_count);
        end(&entry, false);
        log_end(system, job);
    } else if (job->outcome != OUTCOME_DELETED && last) {
        const struct entry entry = begin(system, 'A', family, job->index < 0 ? job : NULL);

        log_append_escaped(entry.log, job->reason ? job->reason : "", ";");
        end(&entry, false);
    }
    if (job->index >= 0 && last && family->totals.started > 0)
        account_array(system, 'E', family);
}

static void account_deleted(struct system *system, const struct family *family,
                            const struct live_job *job, const char *by)
{
    const struct entry entry = begin(system, 'D', family, job);

    put(&entry, "requestor", NULL, by);
    end(&entry, false);
}

static void account_suspension(struct system *system, const struct live_job *job, bool suspends)
{
    const struct entry entry = begin(system, suspends ? 'z' : 'r', job->family, job);

    if (suspends)
        put_usage(&entry);
    end(&entry, false);
}

void openpbs_account(struct system *system, const struct notice *notice)
{
    const struct live_job *job = notice->job;

    if (notice->kind == NOTICE_ENQUEUED)
        account_queued(system, job, notice->queue);
    else if (notice->kind == NOTICE_STARTED)
        account_started(system, job);
    else if (notice->kind == NOTICE_REQUEUED)
        account_requeued(system, job);
    else if (notice->kind == NOTICE_FINISHED)
        account_finished(system, job);
    else if (notice->kind == NOTICE_DELETED && (job->index < 0 || job->state >= JOB_RUNNING))
        account_deleted(system, job->family, job, notice->by);
    else if (notice->kind == NOTICE_SIGNALLED && word_listed("suspend resume", notice->signal_name))
        account_suspension(system, job, *notice->signal_name == 's');
}

void openpbs_account_deletion(struct system *system, const struct family *array, const char *by)
{
    account_deleted(system, array, NULL, by);
}

/* In the order and the spelling of a status reply. An environment may hold secrets. */
void openpbs_account_changes(struct system *system, const struct family *family,
                             const struct live_job *job, const struct attribute_list *changes)
{
    const struct entry entry = begin(system, 'a', family, job);

    for (const struct attribute_def *def = job_attributes; def->name; def++) {
        for (size_t i = 0; i < changes->count && strcmp(def->name, "Variable_List") != 0; i++) {
            const struct attribute *item = &changes->items[i];
            const char *resource = item->resource && *item->resource ? item->resource : NULL;
            g_autofree char *value = g_ascii_strcasecmp(item->name, def->name) == 0
                                         ? attribute_normalise(def, resource, item->value, NULL)
                                         : NULL;

            if (value)
                put(&entry, def->name, resource, value);
        }
    }
    end(&entry, false);
}
