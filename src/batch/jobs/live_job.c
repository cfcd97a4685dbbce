/* The part of jobs.h that needs no table: one job or one family, and their attributes. */
#include "batch/jobs/jobs.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

int compare_numbers(const void *a, const void *b, void *unused)
{
    const int64_t first = *(const int64_t *)a;
    const int64_t second = *(const int64_t *)b;

    (void)unused;
    return (first > second) - (first < second);
}

void real_run_destroy(struct real_run *run)
{
    if (!run)
        return;
    g_free(run->trouble);
    g_free(run->undelivered);
    g_free(run);
}

void away_destroy(struct away *away)
{
    if (away)
        g_bytes_unref(away->shown);
    g_free(away);
}

static int compare_index(const void *index, const void *job)
{
    return compare_numbers(index, &((const struct live_job *)job)->index, NULL);
}

struct live_job *family_member(const struct family *family, int64_t index)
{
    return bsearch(&index, family->members, (size_t)family->size, sizeof *family->members,
                   compare_index);
}

struct job_span family_span(struct family *family)
{
    return (struct job_span){ family, family->members, family->size, family_is_array(family) };
}

bool family_is_array(const struct family *family)
{
    return family->members[0].index != JOB_ID_NO_INDEX;
}

bool family_is_complete(const struct family *family)
{
    return family->totals.complete == family->size;
}

int64_t live_job_id(const struct live_job *job)
{
    return job->family->first_id + (job - job->family->members);
}

struct queue *family_queue(const struct family *family)
{
    return family->members[family->size - 1].queue;
}

void live_job_set_attributes(struct live_job *job, GBytes *attributes)
{
    g_bytes_ref(attributes);
    g_bytes_unref(job->attributes);
    job->attributes = attributes;
}

char live_job_letter(const struct live_job *job)
{
    if (job->away && job->state != JOB_DONE)
        return job->away->letter;
    return job->letter;
}

bool live_job_was_in(const struct live_job *job, char letter, int64_t after)
{
    for (size_t i = 0; i < G_N_ELEMENTS(job->last_in); i++)
        if (PASSING_STATES[i] == letter)
            return job->last_in[i] > after;
    return false;
}

bool live_job_has_run(const struct live_job *job)
{
    return job->state == JOB_RUNNING || (job->state > JOB_RUNNING && job->end != NEVER);
}

int64_t live_job_used(const struct live_job *job, int64_t now)
{
    const int64_t until = job->state == JOB_RUNNING ? MIN(job->paused_since, now) : job->end;

    return MAX(until - job->start - job->paused, 0);
}

bool live_job_is_put_off(const struct live_job *job)
{
    return job->letter == 'W' && job->real && job->real->trouble;
}

bool live_job_is_stuck(const struct live_job *job)
{
    return live_job_is_put_off(job) || job->letter == 'S' ||
           (job->letter == 'H' && job->holds & HOLDS_BY_PEOPLE);
}

/* A dependant would read what an earlier run left, were a lost output no failure. */
struct milestones live_job_milestones(const struct live_job *job)
{
    const bool complete = job->state == JOB_DONE;

    return (struct milestones){ .started = job->run_count > 0 || (job->away && job->away->started),
                                .complete = complete,
                                .succeeded = complete && job->outcome == OUTCOME_SUCCEEDED &&
                                             !(job->real && job->real->lost_output) };
}

static const char *failure_of(const struct live_job *job)
{
    if (job->away)
        return job->reason;
    if (job->real && job->real->undelivered)
        return job->real->undelivered;
    if (job->real && job->real->trouble)
        return job->real->trouble;
    if (job->outcome == OUTCOME_DELETED)
        return live_job_has_run(job) && job->exit_status == 0 ? "deleted before it was complete"
                                                              : NULL;
    return job->outcome == OUTCOME_SUCCEEDED ? NULL : job->reason;
}

struct ending live_job_ending(const struct live_job *job)
{
    const struct milestones milestones = live_job_milestones(job);

    return (struct ending){ milestones.started, milestones.succeeded,
                            live_job_has_run(job) || job->away ? (int32_t)job->exit_status
                                                               : EXIT_DELETED,
                            failure_of(job) };
}

char *live_job_text(const struct live_job *job, const char *name)
{
    const char *text = packed_value(job->attributes, name, NULL);

    if (text && job->index >= 0 && strstr(text, ARRAY_INDEX_MARK)) {
        GString *filled = g_string_new(text);
        g_autofree char *index = g_strdup_printf("%" PRId64, job->index);

        g_string_replace(filled, ARRAY_INDEX_MARK, index, 0);
        return g_string_free(filled, false);
    }
    if (!text || job->index < 0 || g_str_has_suffix(text, ":/dev/null") ||
        g_str_has_prefix(name, "stage") || packed_value(job->attributes, JOB_VERBATIM, name) ||
        packed_value(job->attributes, JOB_PRO_ARRAY, NULL))
        return g_strdup(text);
    return g_strdup_printf("%s-%" PRId64, text, job->index);
}

void job_add_neednodes(struct attribute_list *attributes)
{
    const char *nodes = attributes_value(attributes, RESOURCE_LIST, "nodes");

    if (nodes && !attributes_find(attributes, RESOURCE_LIST, "neednodes"))
        list_add(attributes, RESOURCE_LIST, "neednodes", nodes);
}

int holds_parse(const char *text, int64_t *holds, struct error *err)
{
    *holds = 0;
    if (text && text[strspn(text, "soun")])
        return error_set_pbs(err, PBSE_BADATVAL, "Hold_Types");
    for (int bit = 0; text && (1 << bit & HOLDS_BY_PEOPLE); bit++)
        if (strchr(text, HOLD_LETTERS[bit]))
            *holds |= 1 << bit;
    return 0;
}

void job_name_format(int64_t number, int64_t index, const char *server, char text[JOB_ID_SIZE])
{
    struct job_id id;

    /* Not an initialiser, which would clear five kilobytes for each job listed. */
    id.number = number;
    id.index = index;
    id.suffix[0] = id.server[0] = '\0';
    job_id_format(&id, server, text);
}
