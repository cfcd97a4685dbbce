#include "server/plan.h"

#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "server/caller.h"
#include "server/logs.h"

#include <string.h>
#include <sys/stat.h>

/* A job's own priority is from -1024 to 1023, so its queue's comes first. */
#define PRIORITY_STEP 2048

struct applicant applicant_of(const struct live_job *job, const struct attribute_list *attributes,
                              int64_t count)
{
    return (struct applicant){ attributes, job->family->uid, job->family->submit, count };
}

plan_t *plan_attributes_only(const struct attribute_list *attributes, struct queue *queue)
{
    plan_t *plan = g_new0(plan_t, 1);

    plan->queue = queue;
    list_copy(&plan->attributes, attributes, NULL, NULL);
    return plan;
}

void plan_destroy(plan_t *plan)
{
    if (!plan)
        return;
    submission_clear(&plan->submission);
    attributes_clear(&plan->attributes);
    g_free(plan);
}

static int64_t real_file_size(const char *path, void *unused)
{
    struct stat status;

    (void)unused;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : SIZE_UNKNOWN;
}

/* Leaves out what the server has added. The entries are borrowed: free only items. */
static struct attribute_list requested(const struct attribute_list *all)
{
    struct attribute_list asked = { .items = g_new(struct attribute, all->count) };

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

static void record_findings(plan_t *plan)
{
    const struct submission *submission = &plan->submission;
    struct attribute_list *list = &plan->attributes;
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t pieces = 0;

    for (int32_t i = 0; i < submission->notes.count; i++)
        g_string_append_printf(text, "; %s", submission->notes.items[i].text);
    list_set(list, JOB_FINDINGS, NULL, text->str);
    if (!attributes_find(list, RESOURCE_LIST, "nodes") &&
        !attributes_find(list, RESOURCE_LIST, "select"))
        return;
    for (int32_t i = 0; i < submission->shape.chunk_count; i++)
        pieces += submission->shape.chunks[i].count;
    g_string_printf(text, "%" G_GINT64_FORMAT, pieces);
    list_set(list, RESOURCE_LIST, "nodect", text->str);
}

static int build(struct system *system, const struct applicant *applicant, plan_t *plan,
                 struct error *err)
{
    const struct topology *topology = system->nodes->topology;
    const struct submission_context context = {
        .topology = topology,
        .grid = engine_grid(system->engine),
        .now = applicant->submit,
        .lenient = system->setup.lenient,
        .executed = system->setup.execute,
        /* A new Torque server takes jobs before it has nodes, unless they ask for some. */
        .patient = topology->node_count == 0 &&
                   !attributes_find(&plan->attributes, RESOURCE_LIST, "nodes"),
        .server = &system->config->server,
        /* Other users must not learn of the owner's files. */
        .file_size = uid_owns_system(applicant->uid) ? real_file_size : NULL,
    };
    struct attribute_list asked = requested(&plan->attributes);
    const int result = submission_build(&plan->submission, &asked, &context, err);
    struct job_spec *spec = &plan->submission.spec;

    g_free(asked.items);
    if (result < 0)
        return -1;
    spell_resources(&plan->attributes);
    record_findings(plan);

    const int64_t standing = list_number(&plan->queue->attributes, "Priority", 0);
    const int64_t most = INT32_MAX / PRIORITY_STEP - 1;
    spec->priority += (int32_t)(CLAMP(standing, -most, most) * PRIORITY_STEP);
    spec->user = attributes_value(&plan->attributes, "euser", NULL);
    spec->group = attributes_value(&plan->attributes, "egroup", NULL);
    spec->queue = plan->queue->name;
    spec->executed = system->setup.execute;
    plan->scheduled = true;
    return 0;
}

static plan_t *finish(struct system *system, const struct applicant *applicant, plan_t *plan,
                      bool limited, struct error *err)
{
    const struct queue_view view = config_view(system->config, plan->queue, applicant->uid);

    if (build(system, applicant, plan, err) == 0 &&
        (!limited ||
         queue_check_resources(&view, &plan->attributes, &plan->submission.shape, err) == 0))
        return plan;
    plan_destroy(plan);
    return NULL;
}

plan_t *plan_in_place(struct system *system, const struct applicant *applicant, struct queue *queue,
                      bool limited, struct error *err)
{
    return finish(system, applicant, plan_attributes_only(applicant->attributes, queue), limited,
                  err);
}

plan_t *plan_entry(struct system *system, const struct applicant *applicant, struct queue *queue,
                   bool routed, struct error *err)
{
    const struct attribute_list *attributes = applicant->attributes;
    const struct queue_view view = config_view(system->config, queue, applicant->uid);
    const struct local_hosts hosts = local_hosts(system);
    const struct entrant entrant = { .person = { attributes_value(attributes, "euser", NULL),
                                                 attributes_value(attributes, "egroup", NULL),
                                                 hosts.names, user_belongs },
                                     .owner = attributes_value(attributes, "Job_Owner", NULL),
                                     .attributes = attributes,
                                     .count = applicant->count,
                                     .routed = routed };

    if (queue_admit(&view, &entrant, err) < 0)
        return NULL;

    plan_t *plan = plan_attributes_only(attributes, queue);
    plan->entered[plan->entered_count++] = queue;
    /* Torque lists nodect after what the job gave, and before the defaults. */
    if (attributes_find(attributes, RESOURCE_LIST, "nodes"))
        list_set(&plan->attributes, RESOURCE_LIST, "nodect", "1");
    queue_add_defaults(&view, &plan->attributes);

    const char *walltime = attributes_value(&plan->attributes, RESOURCE_LIST, "walltime");
    if (system->setup.execute && !attributes_find(attributes, RESOURCE_LIST, "walltime") &&
        g_strcmp0(walltime, format_clock(DEFAULT_WALLTIME).text) == 0)
        list_set(&plan->attributes, JOB_ASSUMED_WALLTIME, NULL, "");
    return finish(system, applicant, plan, true, err);
}

void plan_apply(struct system *system, const plan_t *plan, GBytes *packed, struct live_job *job)
{
    const int64_t now = engine_now(system->engine);
    const int64_t route = queue_routes(&plan->queue->attributes) ? HOLD_ROUTE : 0;
    const int64_t holds = (job->holds & ~HOLD_ROUTE) | route;
    struct job_spec spec = plan->submission.spec;

    live_job_set_attributes(job, packed);
    job->attributes_unsaved = true;
    job->refused_routes = 0;
    job->queue = plan->queue;
    job->modified = now;
    for (int32_t i = 0; i < plan->entered_count; i++)
        log_enqueued(system, job, plan->entered[i]);
    if (plan->entered_count > 0)
        job->queued = now;
    if (plan->scheduled && job->state < JOB_RUNNING) {
        if (plan->entered_count > 0 || spec.not_before > now)
            job->eligible = NEVER;
        job->not_before = spec.not_before;
    }
    jobs_changed(system->jobs, job);
    if (!plan->scheduled)
        return;
    spec.id = live_job_id(job);
    spec.held = job->holds != 0;
    engine_alter(system->engine, &spec, NULL);
    if (holds != job->holds)
        system_set_holds(system, job, holds);
}
