#include "batch/rules/revise.h"

#include "batch/jobs/notes.h"
#include "batch/rules/arrays.h"
#include "batch/rules/intake.h"
#include "batch/rules/prerequisites.h"
#include "batch/rules/routing.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <string.h>

#define UNTIL_END STATES_WAITING STATES_RUNNING

/* ---- Holds ---- */

/* Lifting s also frees a job from its dependencies, as in Torque. */
static int64_t without(int64_t holds, int64_t lifted)
{
    return holds & ~(lifted | (lifted & HOLD_SYSTEM ? HOLD_DEPEND : 0));
}

int revise_holds(struct batch *batch, const struct caller *caller, struct targets *targets,
                 const char *letters, bool set, struct error *err)
{
    int64_t holds;

    if (holds_parse(letters, &holds, err) < 0 || caller_require_holds(caller, holds, err) < 0 ||
        targets_keep(targets, UNTIL_END, err) < 0)
        return -1;
    for (guint i = 0; i < targets->members->len; i++) {
        struct live_job *job = targets->members->pdata[i];

        batch_set_holds(batch, job, set ? job->holds | holds : without(job->holds, holds));
    }
    return 0;
}

/* ---- Giving members new admissions ---- */

/* Members that share their attributes share one of these, so an array is admitted once. */
struct revision {
    GBytes *before, *after;
    admission_t *admission;
};

typedef struct revisions {
    struct batch *batch;
    const struct caller *caller;
    const struct targets *targets;
    struct queue *destination;            /* of a move */
    const struct attribute_list *changes; /* of an alteration */
    struct attribute_list notes;          /* what that ignores of depend */
    GHashTable *all;                      /* a member's attributes -> struct revision */
} revisions_t;

typedef admission_t *reviser(const struct revisions *revisions, const struct live_job *job,
                             struct attribute_list *attributes, struct error *err);

static void destroy_revision(void *data)
{
    struct revision *revision = data;

    g_bytes_unref(revision->before);
    g_bytes_unref(revision->after);
    admission_destroy(revision->admission);
    g_free(revision);
}

static void revisions_clear(struct revisions *revisions)
{
    g_clear_pointer(&revisions->all, g_hash_table_destroy);
    attributes_clear(&revisions->notes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(revisions_t, revisions_clear)

/* Admits every member, and changes none. */
static int prepare(struct revisions *revisions, reviser *revise, struct error *err)
{
    const GPtrArray *members = revisions->targets->members;

    revisions->all = g_hash_table_new_full(NULL, NULL, NULL, destroy_revision);
    for (guint i = 0; i < members->len; i++) {
        const struct live_job *job = members->pdata[i];
        g_auto(attribute_list_t) attributes = { 0 };

        /* What may be changed of a job that runs is a part of what may be of one that waits. */
        if (g_hash_table_contains(revisions->all, job->attributes) && job->state < JOB_RUNNING)
            continue;
        packed_to_list(job->attributes, &attributes);

        admission_t *admission = revise(revisions, job, &attributes, err);
        if (!admission)
            return -1;

        struct revision *revision = g_new(struct revision, 1);
        *revision = (struct revision){ g_bytes_ref(job->attributes),
                                       packed_from_list(&admission->attributes), admission };
        g_hash_table_insert(revisions->all, job->attributes, revision);
    }
    return 0;
}

/* The members that do not follow, being complete, keep the old attributes as their own. */
static void revise_family(struct batch *batch, struct family *family, GBytes *attributes)
{
    for (int64_t i = 0; i < family->size; i++) {
        if (family->members[i].attributes == family->attributes) {
            family->members[i].attributes_unsaved = true;
            jobs_changed(batch->jobs, &family->members[i]);
        }
    }
    g_bytes_unref(family->attributes);
    family->attributes = g_bytes_ref(attributes);
    batch_notify(batch, (struct notice){ NOTICE_FAMILY_CHANGED, .family = family });
}

static void apply(const struct revisions *revisions, enum notice_kind kind)
{
    const struct targets *targets = revisions->targets;
    struct batch *batch = revisions->batch;
    const struct revision *common =
        g_hash_table_lookup(revisions->all, targets->family->attributes);

    if (targets->whole && common)
        revise_family(batch, targets->family, common->after);
    for (guint i = 0; i < targets->members->len; i++) {
        struct live_job *job = targets->members->pdata[i];
        const struct revision *revision = g_hash_table_lookup(revisions->all, job->attributes);

        batch_notify(batch, (struct notice){ kind, job, .queue = revisions->destination,
                                             .by = revisions->caller->address });
        job->hops = 0;
        admission_apply(batch, revision->admission, revision->after, job);
    }
}

/* ---- qalter ---- */

static bool concerns_scheduler(const struct attribute *change)
{
    const char *name = attribute_find(job_attributes, change->name)->name;

    if (strcmp(name, RESOURCE_LIST) == 0)
        return g_strcmp0(change->resource, "neednodes") != 0;
    return word_listed("Execution_Time Priority Rerunable group_list node_exclusive stagein "
                       "stageout file_sizes sandbox x Checkpoint "
                       "checkpoint_interval checkpoint_size Account_Name",
                       name);
}

static admission_t *admit_alteration(const struct revisions *revisions, const struct live_job *job,
                                     struct attribute_list *attributes, struct error *err)
{
    const struct attribute_list *changes = revisions->changes;
    const bool one_member = !revisions->targets->whole && revisions->targets->members->len == 1;
    const struct intake intake = { revisions->batch, revisions->caller,
                                   batch_id_number(revisions->batch, job->family->number),
                                   attributes };
    bool scheduled = false;
    bool limited = false;

    if (intake_changes(&intake, changes, job->letter, err) < 0)
        return NULL;
    notes_copy(attributes, &revisions->notes);
    for (size_t i = 0; i < changes->count; i++) {
        const struct attribute *change = &changes->items[i];

        scheduled |= concerns_scheduler(change);
        limited |= concerns_scheduler(change) && change->resource && *change->resource;
        attributes_remove(attributes, JOB_VERBATIM, change->name);
        if (one_member && word_listed("Job_Name Output_Path Error_Path", change->name))
            list_add(attributes, JOB_VERBATIM, change->name, "");
    }
    if (!scheduled)
        return admission_attributes_only(attributes, job->queue);

    const struct applicant applicant = applicant_of(job, attributes, 1);
    return admission_in_place(revisions->batch, &applicant, job->queue, limited, err);
}

static int check_new_holds(const struct caller *caller, const struct targets *targets,
                           int64_t holds, struct error *err)
{
    for (guint i = 0; i < targets->members->len; i++) {
        const struct live_job *job = targets->members->pdata[i];

        if (caller_require_holds(caller, (job->holds ^ holds) & HOLDS_BY_PEOPLE, err) < 0)
            return -1;
    }
    return 0;
}

/* Replaces the holds in mask. */
static void replace_holds(struct batch *batch, const struct targets *targets, int64_t mask,
                          int64_t holds)
{
    for (guint i = 0; i < targets->members->len; i++) {
        struct live_job *job = targets->members->pdata[i];

        batch_set_holds(batch, job, (job->holds & ~mask) | holds);
    }
}

int revise_attributes(struct batch *batch, const struct caller *caller, struct targets *targets,
                      const struct attribute_list *changes, struct error *err)
{
    const char *letters = attributes_value(changes, "Hold_Types", NULL);
    const char *depend = attributes_value(changes, "depend", NULL);
    g_auto(revisions_t) revisions = { batch, caller, targets, .changes = changes };
    g_autoptr(resolved_depend_t) resolved = NULL;
    int64_t holds;

    if (targets_keep(targets, UNTIL_END, err) < 0 || holds_parse(letters, &holds, err) < 0 ||
        (letters && check_new_holds(caller, targets, holds, err) < 0))
        return -1;
    if (depend && !targets->whole)
        return error_set_pbs(err, PBSE_BADDEPEND, "an array's members share their dependencies");
    if (depend)
        resolved = depend_resolve(batch, depend, targets->family, caller, &revisions.notes, err);

    const int64_t limit = slot_limit_allowed(batch, MAX(targets->slot_limit, 0), err);
    if ((depend && !resolved) || limit < 0 || prepare(&revisions, admit_alteration, err) < 0)
        return -1;
    if (resolved) {
        replace_holds(batch, targets, HOLD_DEPEND,
                      prerequisites_set(batch, targets->family, resolved) ? HOLD_DEPEND : 0);
        batch_notify(batch, (struct notice){ NOTICE_FAMILY_CHANGED, .family = targets->family });
    }
    if (letters)
        replace_holds(batch, targets, HOLDS_BY_PEOPLE, holds);
    apply(&revisions, NOTICE_MODIFIED);
    if (targets->slot_limit != NONE)
        array_set_slot_limit(batch, targets->family, limit);
    return 0;
}

/* ---- qmove and qorder ---- */

static admission_t *admit_move(const struct revisions *revisions, const struct live_job *job,
                               struct attribute_list *attributes, struct error *err)
{
    struct batch *batch = revisions->batch;
    const struct applicant applicant =
        applicant_of(job, attributes, revisions->targets->members->len);

    attributes_remove(attributes, JOB_DESTINATION, NULL);
    return routing_follow(batch, &applicant,
                          admission_enter(batch, &applicant, revisions->destination, false, err),
                          err);
}

static void drop_arrived(GPtrArray *members, const struct queue *queue)
{
    guint kept = 0;

    for (guint i = 0; i < members->len; i++)
        if (((const struct live_job *)members->pdata[i])->queue != queue)
            members->pdata[kept++] = members->pdata[i];
    g_ptr_array_set_size(members, (gint)kept);
}

int revise_queue_of(struct batch *batch, const struct caller *caller, struct targets *targets,
                    const char *destination, struct error *err)
{
    const char *usual = attributes_value(&batch->config->server, "default_queue", NULL);
    g_autofree char *name =
        g_strconcat(usual && strcspn(destination, "@") == 0 ? usual : "", destination, NULL);
    g_auto(revisions_t)
        revisions = { batch, caller, targets, .destination = routing_find(batch, name) };

    if (targets_keep(targets, STATES_WAITING, err) < 0)
        return -1;
    if (!revisions.destination)
        return error_set_pbs(err, PBSE_UNKQUE, "%s", "");
    drop_arrived(targets->members, revisions.destination);
    if (prepare(&revisions, admit_move, err) < 0)
        return -1;
    apply(&revisions, NOTICE_MOVED);
    return 0;
}

int revise_order(struct batch *batch, struct live_job *first, struct live_job *second,
                 struct error *err)
{
    const int64_t rank = first->rank;

    if (engine_swap(batch->engine, live_job_id(first), live_job_id(second), err) < 0)
        return -1;
    first->rank = second->rank;
    second->rank = rank;
    jobs_changed(batch->jobs, first);
    jobs_changed(batch->jobs, second);
    return 0;
}
