/* modify.c - the requests that hold, alter, move and order jobs. */
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "server/admit.h"
#include "server/logs.h"
#include "server/prerequisites.h"
#include "server/requests/requests.h"
#include "server/routing.h"
#include "server/store/job_rows.h"

#include <string.h>

#define WAITING "QHW"
#define UNTIL_END "QHWRS"

/* ---- Holds ---- */

/* Lifting s also frees a job from its dependencies, as in Torque. */
static int64_t without(int64_t holds, int64_t lifted)
{
    return holds & ~(lifted | (lifted & HOLD_SYSTEM ? HOLD_DEPEND : 0));
}

static int change_holds(struct exchange *exchange, bool set, struct error *err)
{
    const char *given = attributes_value(&exchange->request->attributes, "Hold_Types", NULL);
    const char *letters = given && *given ? given : "u";
    g_auto(targets_t) targets = { 0 };
    int64_t holds;

    if (targets_find(&targets, exchange, exchange->request->id, err) < 0 ||
        holds_parse(letters, &holds, err) < 0 ||
        caller_require_holds(&exchange->caller, holds, err) < 0 ||
        targets_keep(&targets, UNTIL_END, err) < 0)
        return -1;
    for (guint i = 0; i < targets.members->len; i++) {
        struct live_job *job = targets.members->pdata[i];

        log_job(exchange->system, LOG_JOB, job, "Holds %.8s %s at request of %s", letters,
                set ? "set" : "released", exchange->caller.address);
        system_set_holds(exchange->system, job,
                         set ? job->holds | holds : without(job->holds, holds));
    }
    system_settle(exchange->system);
    return 0;
}

int answer_hold(struct exchange *exchange, struct error *err)
{
    return change_holds(exchange, true, err);
}

int answer_release(struct exchange *exchange, struct error *err)
{
    return change_holds(exchange, false, err);
}

/* ---- Giving members new plans ---- */

/* Members that share their attributes share one of these, so an array is planned once. */
struct revision {
    GBytes *before, *after;
    plan_t *plan;
};

typedef struct revisions {
    struct exchange *exchange;
    const struct targets *targets;
    struct queue *destination; /* of a move */
    GString *notes;            /* what an alteration ignores of depend */
    GHashTable *all;           /* a member's attributes -> struct revision */
} revisions_t;

typedef plan_t *planner(const struct revisions *revisions, const struct live_job *job,
                        struct attribute_list *attributes, struct error *err);

static void destroy_revision(void *data)
{
    struct revision *revision = data;

    g_bytes_unref(revision->before);
    g_bytes_unref(revision->after);
    plan_destroy(revision->plan);
    g_free(revision);
}

static void revisions_clear(struct revisions *revisions)
{
    g_clear_pointer(&revisions->all, g_hash_table_destroy);
    if (revisions->notes)
        g_string_free(revisions->notes, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(revisions_t, revisions_clear)

/* Plans for every member, and changes none. */
static int prepare(struct revisions *revisions, planner *make_plan, struct error *err)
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

        plan_t *plan = make_plan(revisions, job, &attributes, err);
        if (!plan)
            return -1;

        struct revision *revision = g_new(struct revision, 1);
        *revision = (struct revision){ g_bytes_ref(job->attributes),
                                       packed_from_list(&plan->attributes), plan };
        g_hash_table_insert(revisions->all, job->attributes, revision);
    }
    return 0;
}

/* The members that do not follow, being complete, keep the old attributes as their own. */
static void revise_family(struct system *system, struct family *family, GBytes *attributes)
{
    for (int64_t i = 0; i < family->size; i++) {
        if (family->members[i].attributes == family->attributes) {
            family->members[i].attributes_unsaved = true;
            jobs_changed(system->jobs, &family->members[i]);
        }
    }
    g_bytes_unref(family->attributes);
    family->attributes = g_bytes_ref(attributes);
    job_rows_save_family(system->store, family);
}

static void apply(const struct revisions *revisions, const char *verb)
{
    const struct targets *targets = revisions->targets;
    struct system *system = revisions->exchange->system;
    const struct revision *common =
        g_hash_table_lookup(revisions->all, targets->family->attributes);

    if (targets->whole && common)
        revise_family(system, targets->family, common->after);
    for (guint i = 0; i < targets->members->len; i++) {
        struct live_job *job = targets->members->pdata[i];
        const struct revision *revision = g_hash_table_lookup(revisions->all, job->attributes);

        log_job(system, LOG_JOB, job, "Job %s at request of %s", verb,
                revisions->exchange->caller.address);
        job->hops = 0;
        plan_apply(system, revision->plan, revision->after, job);
    }
}

/* ---- qalter ---- */

static bool concerns_scheduler(const struct attribute *change)
{
    const char *name = attribute_find(job_attributes, change->name)->name;

    if (strcmp(name, RESOURCE_LIST) == 0)
        return g_strcmp0(change->resource, "neednodes") != 0;
    return word_listed("Execution_Time Priority Rerunable group_list node_exclusive stagein "
                       "stageout x",
                       name);
}

static plan_t *plan_alteration(const struct revisions *revisions, const struct live_job *job,
                               struct attribute_list *attributes, struct error *err)
{
    struct exchange *exchange = revisions->exchange;
    const struct attribute_list *changes = &exchange->request->attributes;
    const bool one_member = !revisions->targets->whole && revisions->targets->members->len == 1;
    g_autoptr(GString) notes = g_string_new(attributes_value(attributes, JOB_NOTES, NULL));
    const struct admission admission = { exchange->system, &exchange->caller, job->family->number,
                                         attributes, notes };
    bool scheduled = false;
    bool limited = false;

    if (admit_changes(&admission, changes, job->letter, err) < 0)
        return NULL;
    list_set(attributes, JOB_NOTES, NULL, g_string_append(notes, revisions->notes->str)->str);
    for (size_t i = 0; i < changes->count; i++) {
        const struct attribute *change = &changes->items[i];

        scheduled |= concerns_scheduler(change);
        limited |= concerns_scheduler(change) && change->resource && *change->resource;
        attributes_remove(attributes, JOB_VERBATIM, change->name);
        if (one_member && word_listed("Job_Name Output_Path Error_Path", change->name))
            list_add(attributes, JOB_VERBATIM, change->name, "");
    }
    if (!scheduled)
        return plan_attributes_only(attributes, job->queue);

    const struct applicant applicant = applicant_of(job, attributes, 1);
    return plan_in_place(exchange->system, &applicant, job->queue, limited, err);
}

static int check_new_holds(const struct exchange *exchange, const struct targets *targets,
                           int64_t holds, struct error *err)
{
    for (guint i = 0; i < targets->members->len; i++) {
        const struct live_job *job = targets->members->pdata[i];

        if (caller_require_holds(&exchange->caller, (job->holds ^ holds) & HOLDS_BY_PEOPLE, err) <
            0)
            return -1;
    }
    return 0;
}

/* Gives the members that wait the slots that those which run leave free, in order of index. */
static void set_slot_limit(struct system *system, struct family *family, int64_t limit)
{
    int64_t free = limit ? limit - family->running : family->size;

    family->slot_limit = limit;
    family->next_limited = 0;
    job_rows_save_family(system->store, family);
    for (int64_t i = 0; i < family->size; i++) {
        struct live_job *job = &family->members[i];

        if (job->state < JOB_RUNNING)
            system_set_holds(system, job,
                             free-- > 0 ? job->holds & ~HOLD_SLOT_LIMIT
                                        : job->holds | HOLD_SLOT_LIMIT);
    }
}

/* Replaces the holds in mask. */
static void replace_holds(struct system *system, const struct targets *targets, int64_t mask,
                          int64_t holds)
{
    for (guint i = 0; i < targets->members->len; i++) {
        struct live_job *job = targets->members->pdata[i];

        system_set_holds(system, job, (job->holds & ~mask) | holds);
    }
}

int answer_modify(struct exchange *exchange, struct error *err)
{
    struct system *system = exchange->system;
    const struct attribute_list *changes = &exchange->request->attributes;
    const char *letters = attributes_value(changes, "Hold_Types", NULL);
    const char *depend = attributes_value(changes, "depend", NULL);
    g_auto(targets_t) targets = { 0 };
    g_auto(revisions_t) revisions = { exchange, &targets, .notes = g_string_new(NULL) };
    g_autoptr(ties_t) ties = NULL;
    int64_t holds;

    if (targets_find(&targets, exchange, exchange->request->id, err) < 0 ||
        targets_keep(&targets, UNTIL_END, err) < 0 || holds_parse(letters, &holds, err) < 0 ||
        (letters && check_new_holds(exchange, &targets, holds, err) < 0))
        return -1;
    if (depend && !targets.whole)
        return error_set_pbs(err, PBSE_BADDEPEND, "an array's members share their dependencies");
    if (depend)
        ties =
            ties_resolve(system, depend, targets.family, &exchange->caller, revisions.notes, err);

    const int64_t limit = slot_limit_allowed(system, MAX(targets.slot_limit, 0), err);
    if ((depend && !ties) || limit < 0 || prepare(&revisions, plan_alteration, err) < 0)
        return -1;
    if (ties) {
        replace_holds(system, &targets, HOLD_DEPEND,
                      prerequisites_set(system, targets.family, ties) ? HOLD_DEPEND : 0);
        job_rows_save_family(system->store, targets.family);
    }
    if (letters)
        replace_holds(system, &targets, HOLDS_BY_PEOPLE, holds);
    apply(&revisions, "Modified");
    if (targets.slot_limit != NONE)
        set_slot_limit(system, targets.family, limit);
    system_settle(system);
    return 0;
}

/* ---- qmove and qorder ---- */

static plan_t *plan_move(const struct revisions *revisions, const struct live_job *job,
                         struct attribute_list *attributes, struct error *err)
{
    struct system *system = revisions->exchange->system;
    const struct applicant applicant =
        applicant_of(job, attributes, revisions->targets->members->len);

    attributes_remove(attributes, JOB_DESTINATION, NULL);
    return routing_follow(system, &applicant,
                          plan_entry(system, &applicant, revisions->destination, false, err), err);
}

static void drop_arrived(GPtrArray *members, const struct queue *queue)
{
    guint kept = 0;

    for (guint i = 0; i < members->len; i++)
        if (((const struct live_job *)members->pdata[i])->queue != queue)
            members->pdata[kept++] = members->pdata[i];
    g_ptr_array_set_size(members, (gint)kept);
}

int answer_move(struct exchange *exchange, struct error *err)
{
    struct system *system = exchange->system;
    const char *destination = exchange->request->destination;
    const char *usual = attributes_value(&system->config->server, "default_queue", NULL);
    g_autofree char *name =
        g_strconcat(usual && strcspn(destination, "@") == 0 ? usual : "", destination, NULL);
    g_auto(targets_t) targets = { 0 };
    g_auto(revisions_t)
        revisions = { exchange, &targets, .destination = routing_find(system, name) };

    if (targets_find(&targets, exchange, exchange->request->id, err) < 0 ||
        targets_keep(&targets, WAITING, err) < 0)
        return -1;
    if (!revisions.destination)
        return error_set_pbs(err, PBSE_UNKQUE, "%s", "");
    drop_arrived(targets.members, revisions.destination);
    if (prepare(&revisions, plan_move, err) < 0)
        return -1;

    g_autofree char *verb = g_strconcat("moved to ", revisions.destination->name, NULL);
    apply(&revisions, verb);
    system_settle(system);
    return 0;
}

static struct live_job *find_waiting(const struct exchange *exchange, const char *id,
                                     struct error *err)
{
    g_auto(targets_t) targets = { 0 };

    if (targets_find(&targets, exchange, id, err) < 0 || targets_keep(&targets, WAITING, err) < 0)
        return NULL;
    if (targets.members->len == 1)
        return targets.members->pdata[0];
    error_set_pbs(err, PBSE_IVALREQ, "name one member of the array %s", id);
    return NULL;
}

int answer_order(struct exchange *exchange, struct error *err)
{
    struct system *system = exchange->system;
    struct live_job *first = find_waiting(exchange, exchange->request->id, err);
    struct live_job *second = first ? find_waiting(exchange, exchange->request->text, err) : NULL;

    if (!second || engine_swap(system->engine, live_job_id(first), live_job_id(second), err) < 0)
        return -1;

    const int64_t rank = first->rank;
    first->rank = second->rank;
    second->rank = rank;
    jobs_changed(system->jobs, first);
    jobs_changed(system->jobs, second);
    system_settle(system);
    return 0;
}
