#include "server/submit.h"

#include "lib/base/pbs_error.h"
#include "lib/script/array_range.h"
#include "server/admit.h"
#include "server/logs.h"
#include "server/prerequisites.h"
#include "server/routing.h"
#include "server/store/job_rows.h"

#include <inttypes.h>
#include <string.h>

/* What a draft would become. A job that is no array has an empty range. */
typedef struct outlook {
    struct array_range range;
    int64_t slot_limit, holds;
    struct applicant applicant;
    plan_t *plan;
    struct ties *ties;
    GString *notes;
} outlook_t;

static void outlook_clear(struct outlook *outlook)
{
    array_range_clear(&outlook->range);
    plan_destroy(outlook->plan);
    ties_destroy(outlook->ties);
    if (outlook->notes)
        g_string_free(outlook->notes, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outlook_t, outlook_clear)

int64_t slot_limit_allowed(const struct system *system, int64_t asked, struct error *err)
{
    const int64_t most = list_number(&system->config->server, "max_slot_limit", 0);

    if (most > 0 && asked > most)
        return error_set_pbs(err, PBSE_BAD_ARRAY_REQ,
                             "Requested slot limit too large, limit is %" PRId64, most);
    return asked ? asked : most;
}

static int refuse_array_size(int64_t most, struct error *err)
{
    return error_set_pbs(err, PBSE_BAD_ARRAY_REQ,
                         "Requested array size too large, limit is %" PRId64, most);
}

static int read_array(struct outlook *outlook, const struct system *system,
                      const struct draft *draft, struct error *err)
{
    const struct attribute_list *server = &system->config->server;
    const char *request = attributes_value(&draft->attributes, "job_array_request", NULL);
    const int64_t most = MIN(list_number(server, "max_job_array_size", UNLIMITED),
                             list_number(server, "max_array_size", UNLIMITED));

    if (!request)
        return 0;
    if (array_range_parse(&outlook->range, request, err) < 0)
        return err->code == ERR_LIMIT ? refuse_array_size(MIN(most, ARRAY_MAX_MEMBERS), err) : -1;
    if (!system->setup.lenient && strchr(request, ':') &&
        !attributes_find(&draft->attributes, "array_indices_submitted", NULL)) {
        error_set(err, ERR_INVALID, "array %.200s: only -J takes a step", request);
        err->pbs_code = PBSE_BAD_ARRAY_REQ;
        return -1;
    }
    if (outlook->range.count > most)
        return refuse_array_size(most, err);
    outlook->slot_limit = slot_limit_allowed(system, outlook->range.limit, err);
    return outlook->slot_limit < 0 ? -1 : 0;
}

/* What Torque checks on the first request. */
static int look_at_queue(struct outlook *outlook, struct system *system,
                         const struct caller *caller, const struct draft *draft, struct error *err)
{
    struct queue *queue = config_find_queue(system->config, draft->queue);

    if (!queue)
        return error_set_pbs(err, PBSE_UNKQUE, "requested queue not found");
    if (read_array(outlook, system, draft, err) < 0 ||
        holds_parse(attributes_value(&draft->attributes, "Hold_Types", NULL), &outlook->holds,
                    err) < 0 ||
        caller_require_holds(caller, outlook->holds, err) < 0)
        return -1;
    outlook->applicant =
        (struct applicant){ &draft->attributes, caller->uid, engine_now(system->engine),
                            MAX(outlook->range.count, 1) + draft->ahead };
    if (census_unfinished_of(&system->jobs->census, caller->uid) + outlook->applicant.count >
        list_number(&system->config->server, "max_user_queuable", UNLIMITED))
        return error_set_pbs(err, PBSE_MAXUSERQUED,
                             "total number of current user's jobs exceeds the server limit: "
                             "user %s",
                             caller->address);
    if (system->next_id + outlook->range.count + draft->ahead > JOB_MAX_ID)
        return error_set_pbs(err, PBSE_MAXQUED, "this system has used up its job ids");
    outlook->plan = plan_entry(system, &outlook->applicant, queue, false, err);
    return outlook->plan ? 0 : -1;
}

static int look_ahead(struct outlook *outlook, struct system *system, const struct caller *caller,
                      const struct draft *draft, struct error *err)
{
    if (look_at_queue(outlook, system, caller, draft, err) < 0)
        return -1;
    outlook->plan = routing_follow(system, &outlook->applicant, outlook->plan, err);
    if (!outlook->plan)
        return -1;
    outlook->notes = g_string_new(draft->notes->str);
    outlook->ties = ties_resolve(system, attributes_value(&draft->attributes, "depend", NULL), NULL,
                                 caller, outlook->notes, err);
    return outlook->ties ? 0 : -1;
}

struct draft *draft_create(struct system *system, const struct caller *caller,
                           const char *destination, const struct attribute_list *attributes,
                           struct error *err)
{
    struct draft *draft = g_new0(struct draft, 1);
    g_auto(outlook_t) outlook = { 0 };

    draft->number = system_take_number(system);
    draft->notes = g_string_new(NULL);
    draft->script = g_string_new(NULL);

    const struct admission admission = { system, caller, draft->number, &draft->attributes,
                                         draft->notes };
    const struct queue *queue = admit_submission(&admission, attributes, destination, err);

    draft->queue = queue ? g_strdup(queue->name) : NULL;
    if (!queue || look_at_queue(&outlook, system, caller, draft, err) < 0) {
        draft_destroy(draft);
        return NULL;
    }
    job_name_format(draft->number, outlook.range.count ? JOB_ID_WHOLE_ARRAY : JOB_ID_NO_INDEX,
                    system->setup.name, draft->id);
    return draft;
}

void draft_destroy(struct draft *draft)
{
    if (!draft)
        return;
    attributes_clear(&draft->attributes);
    g_string_free(draft->notes, true);
    g_string_free(draft->script, true);
    g_free(draft->queue);
    g_free(draft);
}

int draft_check(struct system *system, const struct caller *caller, const struct draft *draft,
                struct error *err)
{
    g_auto(outlook_t) outlook = { 0 };

    return look_ahead(&outlook, system, caller, draft, err);
}

static struct family *add_family(struct system *system, int64_t number,
                                 const struct outlook *outlook)
{
    plan_t *plan = outlook->plan;

    list_set(&plan->attributes, JOB_NOTES, NULL, outlook->notes->str);

    const struct family head = { .number = number,
                                 .uid = outlook->applicant.uid,
                                 .submit = outlook->applicant.submit,
                                 .first_id = system->next_id,
                                 .size = outlook->applicant.count,
                                 .slot_limit = outlook->slot_limit,
                                 .attributes = packed_from_list(&plan->attributes) };
    struct family *family = jobs_add(system->jobs, &head);

    system->next_id += family->size;
    for (int32_t i = 0; i < outlook->range.count; i++)
        family->members[i].index = outlook->range.indexes[i];
    return family;
}

static void submit_member(struct system *system, const struct caller *caller, const plan_t *plan,
                          struct live_job *job)
{
    struct job_spec spec = plan->submission.spec;
    g_autofree char *name = NULL;
    struct error err;

    live_job_set_attributes(job, job->family->attributes);
    job->queue = plan->queue;
    job->not_before = spec.not_before;
    jobs_changed(system->jobs, job);
    for (int32_t i = 0; i < plan->entered_count; i++)
        log_enqueued(system, job, plan->entered[i]);
    name = live_job_text(job, "Job_Name");
    log_job(system, LOG_JOB, job,
            "Job Queued at request of %s, owner = %s, job name = %s, queue = %s", caller->address,
            attributes_value(&plan->attributes, "Job_Owner", NULL), name, plan->queue->name);
    spec.id = live_job_id(job);
    spec.held = job->holds != 0;
    if (engine_submit(system->engine, &spec, &err) < 0)
        system_reject(system, job, err.message);
}

int draft_commit(struct system *system, const struct caller *caller, const struct draft *draft,
                 struct error *err)
{
    g_auto(outlook_t) outlook = { 0 };

    if (look_ahead(&outlook, system, caller, draft, err) < 0)
        return -1;

    struct family *family = add_family(system, draft->number, &outlook);
    const int64_t holds = outlook.holds |
                          (prerequisites_set(system, family, outlook.ties) ? HOLD_DEPEND : 0) |
                          (queue_routes(&outlook.plan->queue->attributes) ? HOLD_ROUTE : 0);

    job_rows_add(system->store, family, draft->script);
    outlook.plan->submission.spec.segment = draft->segment;
    outlook.plan->submission.spec.after_segment = draft->after_segment;
    for (int64_t i = 0; i < family->size; i++) {
        const bool limited = family->slot_limit > 0 && i >= family->slot_limit;

        family->members[i].holds = holds | (limited ? HOLD_SLOT_LIMIT : 0);
        submit_member(system, caller, outlook.plan, &family->members[i]);
    }
    if (!draft->unsettled)
        system_settle(system);
    return 0;
}
