#include "batch/rules/departure.h"

#include "batch/rules/prerequisites.h"
#include "batch/rules/status.h"
#include "lib/script/job_values.h"

#include <inttypes.h>
#include <string.h>

static const struct live_job *end_of(const struct family *family)
{
    return family->members + family->size;
}

/* ---- The offer ---- */

struct live_job *departure_leader(const struct family *family)
{
    struct live_job *job = family->members;

    while (job->state == JOB_DONE)
        job++;
    return job;
}

static const char *members_obstacle(const struct family *family)
{
    const struct live_job *leader = departure_leader(family);

    for (struct live_job *job = family->members; job < end_of(family); job++) {
        if (job->state == JOB_DONE)
            continue;
        if (job->state >= JOB_RUNNING || job->away)
            return "it does not wait here";
        if (job->holds & HOLD_DEPEND)
            return "it waits for the jobs that it depends on";
        if (job->holds & (HOLD_SYSTEM | HOLD_OTHER))
            return "it has a hold that its owner cannot lift";
        if (job->queue != leader->queue || (job->holds ^ leader->holds) & HOLD_USER ||
            job->attributes != family->attributes)
            return "an array leaves as a whole, and its members' queues, holds or attributes "
                   "differ";
    }
    return NULL;
}

const char *departure_obstacle(struct family *family)
{
    if (family_is_complete(family))
        return "it is complete";
    if (packed_value(family->attributes, "interactive", NULL))
        return "it is interactive";
    for (guint i = 0; family->prerequisites && i < family->prerequisites->len; i++) {
        const struct prerequisite *item = family->prerequisites->pdata[i];

        if (item->dependency.until && item->dependency.verdict == VERDICT_OPEN)
            return "it must start before other jobs of this server";
    }
    /* Routing asks for each member. */
    if (family->obstacle_revision != family->revision)
        family->obstacle = members_obstacle(family);
    family->obstacle_revision = family->revision;
    return family->obstacle;
}

/* What its owner could have given to qsub there. Its dependencies are met. */
static bool travels(const struct packed_entry *entry, bool assumed_walltime)
{
    const struct attribute_def *def = attribute_find(job_attributes, entry->name);

    if (strcmp(entry->name, RESOURCE_LIST) == 0)
        return g_strcmp0(entry->resource, "neednodes") != 0 &&
               (!assumed_walltime || g_strcmp0(entry->resource, "walltime") != 0);
    return *entry->name != '(' && (!def || def->setter == RANK_USER) &&
           !word_listed("depend Hold_Types job_array_request " JOB_DESTINATION, entry->name);
}

static void describe_range(const struct family *family, struct attribute_list *list)
{
    const char *asked = packed_value(family->attributes, "job_array_request", NULL);
    const bool whole = asked && family->totals.complete == 0;
    g_autoptr(GString) range = g_string_new(NULL);

    if (whole)
        g_string_append_len(range, asked, (gssize)strcspn(asked, "%"));
    for (struct live_job *job = family->members; job < end_of(family); job++)
        if (!whole && job->state != JOB_DONE)
            g_string_append_printf(range, "%s%" PRId64, range->len ? "," : "", job->index);
    if (family->slot_limit > 0)
        g_string_append_printf(range, "%%%" PRId64, family->slot_limit);
    list_add(list, "job_array_request", NULL, range->str);
}

GBytes *departure_attributes(const struct family *family)
{
    const bool assumed = packed_value(family->attributes, JOB_ASSUMED_WALLTIME, NULL) != NULL;
    g_auto(attribute_list_t) list = { 0 };

    for (struct packed_entry entry = { 0 }; packed_next(family->attributes, &entry);)
        if (travels(&entry, assumed))
            list_add(&list, entry.name, entry.resource, entry.value);
    if (departure_leader(family)->holds & HOLD_USER)
        list_add(&list, "Hold_Types", NULL, "u");
    if (family_is_array(family))
        describe_range(family, &list);
    return packed_from_list(&list);
}

char *departure_route(const struct batch *batch, const struct family *family)
{
    const char *before = packed_value(family->attributes, JOB_ROUTE, NULL);

    return before ? g_strconcat(before, ",", batch->terms.name, NULL) : g_strdup(batch->terms.name);
}

struct job_name departure_name(const struct batch *batch, const struct family *family,
                               int64_t index)
{
    const char *suffix = batch_suffix_of(batch, family);
    struct job_name name;

    job_name_format(batch_id_number(batch, family->number), index,
                    *suffix ? suffix : batch->terms.name, name.text);
    return name;
}

/* ---- The hand-over ---- */

struct partner *departure_partner(const struct batch *batch, const struct family *family)
{
    return family->partner && !family_is_complete(family)
               ? partners_find(batch->config->partners, family->partner)
               : NULL;
}

static void note_change(const struct batch *batch, const struct family *family)
{
    batch_notify(batch, (struct notice){ NOTICE_FAMILY_CHANGED, .family = family });
}

bool departure_restore(struct batch *batch, struct family *family)
{
    struct partner *partner = departure_partner(batch, family);

    if (!partner || !family->token)
        return !family->partner || family_is_complete(family);
    g_hash_table_insert(partner->away, family->token, family);
    if (!family->taken)
        partner->undecided = family;
    return true;
}

void departure_begin(struct batch *batch, struct family *family, struct partner *partner,
                     const char *token)
{
    family->partner = g_strdup(partner->name);
    family->token = g_strdup(token);
    for (struct live_job *job = family->members; job < end_of(family); job++) {
        if (job->state == JOB_DONE)
            continue;
        batch_set_holds(batch, job, job->holds | HOLD_AWAY);
        job->state = JOB_HELD;
        job->away = g_new(struct away, 1);
        *job->away = (struct away){ .letter = 'T' };
        jobs_changed(batch->jobs, job);
    }
    departure_restore(batch, family);
    note_change(batch, family);
}

static void come_back(struct batch *batch, struct live_job *job)
{
    const bool deleted = job->away->deleted || job->queue->closed;
    struct job_status status;

    g_clear_pointer(&job->away, away_destroy);
    if (!engine_job_status(batch->engine, live_job_id(job), &status))
        status_reject(batch, job, "it could no longer run when its hand-over failed");
    else if (deleted)
        engine_delete(batch->engine, live_job_id(job), NULL);
    else
        batch_set_holds(batch, job, job->holds & ~HOLD_AWAY);
}

static void list_deletions(struct partner *partner, const struct family *family)
{
    for (struct live_job *job = family->members; job < end_of(family); job++)
        if (job->state != JOB_DONE && job->away && job->away->deleted)
            g_queue_push_tail(&partner->deletions, GINT_TO_POINTER(live_job_id(job)));
}

void departure_decide(struct batch *batch, struct partner *partner, bool taken)
{
    struct family *family = g_steal_pointer(&partner->undecided);

    family->taken = taken;
    batch->jobs->room_made = true;
    if (taken) {
        list_deletions(partner, family);
    } else {
        g_hash_table_remove(partner->away, family->token);
        g_clear_pointer(&family->partner, g_free);
        g_clear_pointer(&family->token, g_free);
        for (struct live_job *job = family->members; job < end_of(family); job++)
            if (job->state != JOB_DONE && job->away)
                come_back(batch, job);
    }
    note_change(batch, family);
}

/* ---- Following ---- */

void departure_delete(struct batch *batch, struct live_job *job)
{
    if (job->family->taken && !job->away->deleted)
        g_queue_push_tail(&departure_partner(batch, job->family)->deletions,
                          GINT_TO_POINTER(live_job_id(job)));
    job->away->deleted = true;
    jobs_changed(batch->jobs, job);
}

static void list_if_taken(G_GNUC_UNUSED void *token, void *family, void *partner)
{
    if (((const struct family *)family)->taken)
        list_deletions(partner, family);
}

void departure_repeat_deletions(struct partner *partner)
{
    g_queue_clear(&partner->deletions);
    g_hash_table_foreach(partner->away, list_if_taken, partner);
}

void departure_follow_paths(struct batch *batch, struct live_job *job,
                            const struct attribute_list *changes, bool one_member)
{
    g_auto(attribute_list_t) list = { 0 };

    for (size_t i = 0; i < changes->count; i++) {
        const struct attribute_def *def = attribute_find(job_attributes, changes->items[i].name);

        if (!def || !word_listed("Job_Name Output_Path Error_Path", def->name))
            continue;
        if (list.count == 0)
            packed_to_list(job->attributes, &list);
        list_set(&list, def->name, NULL, changes->items[i].value);
        attributes_remove(&list, JOB_VERBATIM, def->name);
        if (one_member)
            list_add(&list, JOB_VERBATIM, def->name, "");
    }
    if (list.count == 0)
        return;

    g_autoptr(GBytes) packed = packed_from_list(&list);
    live_job_set_attributes(job, packed);
    job->attributes_unsaved = true;
    jobs_changed(batch->jobs, job);
    note_change(batch, job->family);
}

/* No notice tells of it, for the server that ran the job has accounted for it and sent its mail. */
static void finish(struct batch *batch, struct live_job *job, const struct report *report)
{
    struct family *family = job->family;
    struct partner *partner = departure_partner(batch, family);

    job->state = JOB_DONE;
    job->outcome = report->succeeded ? OUTCOME_SUCCEEDED : OUTCOME_FAILED;
    job->exit_status = report->exit_status;
    job->reason = *report->failure ? g_strdup(report->failure) : NULL;
    job->done = job->modified = batch_now(batch);
    job->really_done = batch->real;
    job->holds &= ~(HOLD_SLOT_LIMIT | HOLD_ROUTE);
    jobs_changed(batch->jobs, job);
    prerequisites_learn(batch, job);
    engine_delete(batch->engine, live_job_id(job), NULL);
    if (!family_is_complete(family))
        return;
    g_hash_table_remove(partner->away, family->token);
    if (partner->undecided == family)
        partner->undecided = NULL;
}

void departure_give_up(struct batch *batch, struct live_job *job, const char *reason)
{
    finish(batch, job, &(struct report){ .exit_status = EXIT_DELETED, .failure = reason });
}

static bool take_member_report(struct batch *batch, struct live_job *job,
                               const struct report *report)
{
    struct away *away = job->away;
    const bool starts = report->started && !away->started;
    const bool changes = starts || report->letter != away->letter;

    if (report->shown) {
        g_bytes_unref(away->shown);
        away->shown = g_bytes_ref(report->shown);
        job->revision = job->family->revision = ++batch->jobs->revision;
    }
    away->started |= report->started;
    if (report->letter == 'C') {
        /* Otherwise what is shown is from before its end. */
        if (report->shown)
            away->letter = 'C';
        finish(batch, job, report);
        return true;
    }
    away->letter = report->letter;
    if (changes)
        jobs_changed(batch->jobs, job);
    if (starts)
        prerequisites_learn(batch, job);
    return changes;
}

static bool is_followed(const struct live_job *job)
{
    return job && job->away && job->state != JOB_DONE;
}

struct live_job *departure_reported(const struct partner *partner, const struct report *report)
{
    const struct family *family = g_hash_table_lookup(partner->away, report->token);
    struct live_job *job = family && family->taken ? family_member(family, report->index) : NULL;

    return is_followed(job) ? job : NULL;
}

bool departure_take_report(struct batch *batch, struct partner *partner,
                           const struct report *report)
{
    const struct family *family = g_hash_table_lookup(partner->away, report->token);

    if (!family || !family->taken)
        return false;
    if (report->letter != REPORT_UNKNOWN) {
        struct live_job *job = departure_reported(partner, report);

        return job && take_member_report(batch, job, report);
    }

    g_autofree char *reason = g_strdup_printf("server %s no longer knows of it", partner->name);
    for (struct live_job *job = family->members; job < end_of(family); job++)
        if (is_followed(job))
            departure_give_up(batch, job, reason);
    return true;
}
