#include "batch/rules/admission.h"

#include "batch/attributes/select_text.h"
#include "batch/jobs/notes.h"
#include "batch/request/implied_select.h"
#include "batch/rules/account.h"
#include "batch/rules/caller.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <string.h>
#include <sys/stat.h>

/* A job's own priority is from -1024 to 1023, so its queue's comes first. */
#define PRIORITY_STEP 2048

struct applicant applicant_of(const struct live_job *job, const struct attribute_list *attributes,
                              int64_t count)
{
    return (struct applicant){ attributes, job->family->uid, job->family->submit, count };
}

admission_t *admission_attributes_only(const struct attribute_list *attributes, struct queue *queue)
{
    admission_t *admission = g_new0(admission_t, 1);

    admission->queue = queue;
    admission->attributes.pooled = true;
    list_copy(&admission->attributes, attributes, NULL, NULL);
    return admission;
}

void admission_destroy(admission_t *admission)
{
    if (!admission)
        return;
    submission_clear(&admission->submission);
    attributes_clear(&admission->attributes);
    g_free(admission);
}

int64_t real_file_size(const char *path, void *unused)
{
    struct stat status;

    (void)unused;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : SIZE_UNKNOWN;
}

/* For a job that root runs as the user whose attributes these are. */
static int64_t size_for_owner(const char *path, void *attributes)
{
    g_auto(account_t) account = { 0 };

    if (account_find(&account, attributes_value(attributes, "euser", NULL), NULL, NULL) < 0)
        return SIZE_UNKNOWN;

    const int64_t size = account_file_size(&account, path);
    return size < 0 ? SIZE_UNKNOWN : size;
}

/* Leaves out what the server has added. The entries are borrowed: free only items. */
static struct attribute_list requested(const struct attribute_list *all)
{
    struct attribute_list asked = *all;

    asked.items = g_new(struct attribute, all->count);
    asked.count = 0;
    for (size_t i = 0; i < all->count; i++) {
        const struct attribute_def *def = attribute_find(job_attributes, all->items[i].name);

        if (def ? def->setter != RANK_SERVER : *all->items[i].name != '(')
            asked.items[asked.count++] = all->items[i];
    }
    return asked;
}

static void spell_resources(struct attribute_list *list)
{
    const struct attribute_def *def = attribute_find(job_attributes, RESOURCE_LIST);

    for (size_t i = 0; i < list->count; i++) {
        const struct attribute *item = &list->items[i];
        g_autofree char *value = strcmp(item->name, RESOURCE_LIST) == 0
                                     ? attribute_normalise(def, item->resource, item->value, NULL)
                                     : NULL;

        if (value)
            list_set(list, RESOURCE_LIST, item->resource, value);
    }
}

static void record_findings(admission_t *admission)
{
    const struct submission *submission = &admission->submission;
    struct attribute_list *list = &admission->attributes;
    int64_t pieces = 0;

    notes_remove(list, JOB_FINDINGS);
    for (int32_t i = 0; i < submission->notes.count; i++)
        notes_add(list, JOB_FINDINGS, "%s", submission->notes.items[i].text);
    attributes_remove(list, "gpu_flags", NULL);
    attributes_remove(list, JOB_FULL_SELECT, NULL);
    if (submission->select &&
        g_strcmp0(submission->select, attributes_value(list, RESOURCE_LIST, "select")) != 0)
        list_add(list, JOB_FULL_SELECT, NULL, submission->select);
    for (int32_t i = 0; i < submission->shape.chunk_count; i++) {
        const struct chunk *chunk = &submission->shape.chunks[i];

        if (chunk->gpus && !attributes_find(list, "gpu_flags", NULL))
            list_add_number(list, "gpu_flags", NULL, submission->gpu_flags);
        /* Beside nodes, the cores of procs count for none. */
        if (chunk->per_node || !submission->shape.chunks[0].per_node)
            pieces += chunk->count;
    }
    if (!attributes_find(list, RESOURCE_LIST, "nodes") &&
        !attributes_find(list, RESOURCE_LIST, "select"))
        return;

    g_autofree char *count = g_strdup_printf("%" G_GINT64_FORMAT, pieces);
    list_set(list, RESOURCE_LIST, "nodect", count);
}

static int64_t expected_nodes(const struct attribute_list *list)
{
    const char *text = attributes_value(list, "resources_available", "nodect");
    int64_t count;

    return text && resource_amount("nodect", text, &count) ? count : 0;
}

static bool is_openpbs(const struct batch *batch)
{
    return batch->terms.dialect == DIALECT_OPENPBS;
}

/* Takes one of the steps of implied_select.h, in the dialect that has them. */
static int respell(const struct batch *batch, __typeof__(implied_select_make) *step,
                   admission_t *admission, struct error *err)
{
    const struct submission_context context = { .topology = batch_topology(batch),
                                                .server = &batch->config->server,
                                                .lenient = batch->terms.lenient };

    return is_openpbs(batch) ? step(&admission->attributes, &context, err) : 0;
}

/* NULL if the resources are refused as they were asked for. */
static admission_t *start(const struct batch *batch, const struct attribute_list *attributes,
                          struct queue *queue, struct error *err)
{
    g_autoptr(admission_t) admission = admission_attributes_only(attributes, queue);

    return respell(batch, implied_select_undo, admission, err) < 0 ? NULL
                                                                   : g_steal_pointer(&admission);
}

/* NULL-terminated. The names are borrowed. */
static const char **closed_to(const struct batch *batch, const char *user)
{
    GPtrArray *closed = g_ptr_array_new();

    for (GTreeNode *node = g_tree_node_first(batch->node_accounts); node;
         node = g_tree_node_next(node))
        if (g_strcmp0(g_tree_node_value(node), user) != 0 &&
            topology_find_node(batch_topology(batch), g_tree_node_key(node)) != NONE)
            g_ptr_array_add(closed, g_tree_node_key(node));
    g_ptr_array_add(closed, NULL);
    return (const char **)g_ptr_array_free(closed, false);
}

static int build(struct batch *batch, const struct applicant *applicant, admission_t *admission,
                 struct error *err)
{
    const struct topology *topology = batch_topology(batch);
    /* It may be meant for another server's nodes. */
    const bool may_leave =
        batch->config->partners->len > 0 && queue_routes(&admission->queue->attributes);
    const bool is_guest = attributes_find(&admission->attributes, JOB_ROUTE, NULL) != NULL;
    g_autofree const char **closed =
        closed_to(batch, attributes_value(&admission->attributes, "euser", NULL));
    const struct submission_context context = {
        .topology = topology,
        .grid = engine_grid(batch->engine),
        .now = applicant->submit,
        .lenient = batch->terms.lenient,
        .executed = batch->terms.execute,
        /* A new Torque server takes jobs before it has nodes, unless they ask for some. OpenPBS
         * takes any. */
        .skip_fit_check = is_openpbs(batch) || may_leave ||
                          (topology->node_count == 0 &&
                           !attributes_find(&admission->attributes, RESOURCE_LIST, "nodes")),
        .openpbs = is_openpbs(batch),
        .any_name = is_openpbs(batch) && !batch->terms.lenient,
        .server = &batch->config->server,
        .queue = &admission->queue->attributes,
        .queue_name = queue_routes(&admission->queue->attributes) ? NULL : admission->queue->name,
        .expected_nodes = MAX(expected_nodes(&batch->config->server),
                              expected_nodes(&admission->queue->attributes)),
        .queue_property = queue_property(admission->queue),
        .closed_nodes = closed,
        /* Other users must not learn of the owner's files, nor another server of root's. */
        .file_size = uid_owns_system(applicant->uid) && (applicant->uid != 0 || !is_guest)
                         ? real_file_size
                     : batch->terms.execute && applicant->uid != 0 ? size_for_owner
                                                                   : NULL,
        .data = &admission->attributes,
    };
    struct attribute_list asked = requested(&admission->attributes);
    const int result = submission_build(&admission->submission, &asked, &context, err);
    struct job_spec *spec = &admission->submission.spec;

    g_free(asked.items);
    if (result < 0)
        return -1;
    if (admission->queue->reservation.count > 0 && spec->deadline != NEVER)
        return error_set_pbs(err, PBSE_BADATVAL, "a job in a reservation has no deadline");
    spell_resources(&admission->attributes);
    record_findings(admission);

    const int64_t standing = list_number(&admission->queue->attributes, "Priority", 0);
    const int64_t most = INT32_MAX / PRIORITY_STEP - 1;
    spec->priority += (int32_t)(CLAMP(standing, -most, most) * PRIORITY_STEP);
    spec->user = attributes_value(&admission->attributes, "euser", NULL);
    spec->group = attributes_value(&admission->attributes, "egroup", NULL);
    spec->queue = admission->queue->name;
    spec->account = attributes_value(&admission->attributes, "Account_Name", NULL);
    spec->qos = attributes_value(&admission->attributes, RESOURCE_LIST, "qos");
    spec->executed = batch->terms.execute;
    admission->scheduled = true;
    return 0;
}

static int check_limits(const struct queue_view *view, const admission_t *admission,
                        struct error *err)
{
    const struct attribute_list *job = &admission->attributes;
    g_auto(attribute_list_t) totalled = { 0 };

    if (attributes_find(job, RESOURCE_LIST, "select")) {
        list_copy(&totalled, job, NULL, NULL);
        select_add_totals(&totalled, view->server);
        job = &totalled;
    }
    return queue_check_resources(view, job, &admission->submission.shape, err);
}

static admission_t *finish(struct batch *batch, const struct applicant *applicant,
                           admission_t *admission, bool limited, struct error *err)
{
    const struct queue_view view = config_view(batch->config, admission->queue, applicant->uid);

    if (respell(batch, implied_select_make, admission, err) == 0 &&
        build(batch, applicant, admission, err) == 0 &&
        (!limited || check_limits(&view, admission, err) == 0))
        return admission;
    admission_destroy(admission);
    return NULL;
}

admission_t *admission_in_place(struct batch *batch, const struct applicant *applicant,
                                struct queue *queue, bool limited, struct error *err)
{
    admission_t *admission = start(batch, applicant->attributes, queue, err);

    return admission ? finish(batch, applicant, admission, limited, err) : NULL;
}

admission_t *admission_enter(struct batch *batch, const struct applicant *applicant,
                             struct queue *queue, bool routed, struct error *err)
{
    const struct attribute_list *attributes = applicant->attributes;
    const struct queue_view view = config_view(batch->config, queue, applicant->uid);
    const struct local_hosts hosts = local_hosts(batch);
    const struct entrant entrant = { .person = { attributes_value(attributes, "euser", NULL),
                                                 attributes_value(attributes, "egroup", NULL),
                                                 hosts.names, user_belongs },
                                     .owner = attributes_value(attributes, "Job_Owner", NULL),
                                     .attributes = attributes,
                                     .count = applicant->count,
                                     .routed = routed };

    if (queue_admit(&view, &entrant, err) < 0)
        return NULL;

    admission_t *admission = start(batch, attributes, queue, err);
    if (!admission)
        return NULL;
    admission->entered[admission->entered_count++] = queue;
    /* Torque lists nodect after what the job gave, and before the defaults. */
    if (attributes_find(attributes, RESOURCE_LIST, "nodes"))
        list_set(&admission->attributes, RESOURCE_LIST, "nodect", "1");
    queue_add_defaults(&view, &admission->attributes);
    if (batch->terms.execute && queue->assumes_walltime &&
        !attributes_find(attributes, RESOURCE_LIST, "walltime"))
        list_set(&admission->attributes, JOB_ASSUMED_WALLTIME, NULL, "");
    return finish(batch, applicant, admission, true, err);
}

void admission_apply(struct batch *batch, const admission_t *admission, GBytes *packed,
                     struct live_job *job)
{
    const int64_t now = batch_now(batch);
    const int64_t route = queue_routes(&admission->queue->attributes) ? HOLD_ROUTE : 0;
    const int64_t holds = (job->holds & ~HOLD_ROUTE) | route;
    struct job_spec spec = admission->submission.spec;

    live_job_set_attributes(job, packed);
    job->attributes_unsaved = true;
    job->refused_routes = 0;
    job->queue = admission->queue;
    job->modified = now;
    for (int32_t i = 0; i < admission->entered_count; i++)
        batch_notify(batch,
                     (struct notice){ NOTICE_ENQUEUED, job, .queue = admission->entered[i] });
    if (admission->entered_count > 0)
        job->queued = now;
    if (admission->scheduled && job->state < JOB_RUNNING) {
        if (admission->entered_count > 0 || spec.not_before > now)
            job->eligible = NEVER;
        job->not_before = spec.not_before;
    }
    jobs_changed(batch->jobs, job);
    if (!admission->scheduled)
        return;
    spec.id = live_job_id(job);
    spec.held = job->holds != 0;
    engine_alter(batch->engine, &spec, NULL);
    if (holds != job->holds)
        batch_set_holds(batch, job, holds);
}
