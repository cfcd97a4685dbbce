#include "server/openpbs/remarks.h"

#include "batch/jobs/chunks.h"
#include "batch/jobs/notes.h"
#include "server/openpbs/comments.h"
#include "server/state/logs.h"

#include <string.h>
#include <time.h>

/* Takes the value, which may be NULL. */
static void set_remark(struct system *system, struct live_job *job, char **remark, char *value)
{
    g_free(*remark);
    *remark = value;
    jobs_changed(system->batch->jobs, job);
}

/* The HOST/NUMBER of each chunk of the other jobs on its hosts. */
static GHashTable *places_taken(const struct jobs *jobs, const struct live_job *job)
{
    GHashTable *places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (int32_t i = 0; i < job->slot_count; i++) {
        for (const GList *link = jobs_on_host(jobs, job->slots[i].host); link; link = link->next) {
            const struct live_job *other = link->data;

            if (other == job || !g_hash_table_add(seen, link->data))
                continue;
            for (const char *at = other->remarks.exec_host; at && *at;) {
                g_hash_table_add(places, g_strndup(at, strcspn(at, "*+")));
                at = strchrnul(at, '+');
                at += *at == '+';
            }
        }
    }
    return places;
}

/* As in n1/0*2+n2/1. Each chunk has the lowest number that no other on its host has. */
static char *number_chunks(const struct jobs *jobs, const struct live_job *job)
{
    g_autoptr(GHashTable) places = places_taken(jobs, job);
    g_auto(chunk_layout_t) layout = { 0 };
    GString *text = g_string_new(NULL);

    chunk_layout_of(job, &layout);
    for (int32_t i = 0; i < layout.placed.count; i++) {
        const struct placed_chunks *placed = &layout.placed.items[i];

        for (int32_t number = 0, left = placed->count; left > 0; number++) {
            g_autofree char *place = g_strdup_printf("%s/%d", placed->host, number);

            if (!g_hash_table_add(places, g_strdup(place)))
                continue;
            g_string_append_printf(text, "%s%s", text->len ? "+" : "", place);
            if (placed->chunk->cores > 1)
                g_string_append_printf(text, "*%d", placed->chunk->cores);
            left--;
        }
    }
    return g_string_free(text, false);
}

static void note_deletion(struct system *system, struct live_job *job, const char *by)
{
    g_auto(survey_t) survey = { 0 };

    set_remark(system, job, &job->remarks.deleted_by, g_strdup(by));
    if (job->letter == 'Q' && job->index < 0)
        set_remark(system, job, &job->remarks.comment, openpbs_comment(system, &survey, job));
}

/* OpenPBS's comment has no room for what was ignored, so the log gets that. */
static void log_notes(struct system *system, const struct live_job *job)
{
    g_autoptr(GPtrArray) notes = notes_of(job->attributes);

    for (guint i = 0; job == job->family->members && i < notes->len; i++)
        log_job(system, LOG_JOB, job, "%s", (const char *)notes->pdata[i]);
}

void remarks_take_notice(struct system *system, const struct notice *notice)
{
    struct live_job *job = notice->job;

    if (notice->kind == NOTICE_STARTED) {
        g_clear_pointer(&job->remarks.comment, g_free);
        set_remark(system, job, &job->remarks.exec_host, number_chunks(system->batch->jobs, job));
    } else if (notice->kind == NOTICE_DELETED) {
        note_deletion(system, job, notice->by);
    } else if (notice->kind == NOTICE_SUBMITTED) {
        log_notes(system, job);
    }
}

void remarks_note_hold(struct system *system, struct live_job *job, const char *user)
{
    struct tm local = { 0 };
    char date[64];

    localtime_r(&(time_t){ batch_now(system->batch) / SECOND }, &local);
    strftime(date, sizeof date, "%a %b %e %H:%M:%S %Y", &local);
    set_remark(system, job, &job->remarks.comment,
               user ? g_strdup_printf("Job held by %s on %s", user, date) : NULL);
}
