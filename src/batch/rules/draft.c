#include "batch/rules/draft.h"

#include "batch/jobs/notes.h"
#include "batch/rules/arrays.h"
#include "batch/rules/cancellation.h"
#include "batch/rules/intake.h"
#include "batch/rules/prerequisites.h"
#include "batch/rules/routing.h"
#include "lib/base/pbs_error.h"
#include "lib/script/array_range.h"

#include <inttypes.h>
#include <string.h>

/* What a draft would become. A job that is no array has an empty range. */
typedef struct prospect {
    struct array_range range;
    int64_t slot_limit, holds;
    struct applicant applicant;
    admission_t *admission;
    resolved_depend_t *depend;
} prospect_t;

static void prospect_clear(struct prospect *prospect)
{
    array_range_clear(&prospect->range);
    admission_destroy(prospect->admission);
    resolved_depend_destroy(prospect->depend);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(prospect_t, prospect_clear)

static int refuse_array_size(int64_t most, struct error *err)
{
    error_set_pbs(err, PBSE_BAD_ARRAY_REQ, "Requested array size too large, limit is %" PRId64,
                  most);
    return error_classify(err, REFUSAL_ARRAY_LIMIT, NULL);
}

static int read_array(struct prospect *prospect, const struct batch *batch,
                      const struct draft *draft, struct error *err)
{
    const struct attribute_list *server = &batch->config->server;
    const char *request = attributes_value(&draft->attributes, "job_array_request", NULL);
    const int64_t most = MIN(list_number(server, "max_job_array_size", UNLIMITED),
                             list_number(server, "max_array_size", UNLIMITED));

    if (!request)
        return 0;
    if (array_range_parse(&prospect->range, request, err) < 0)
        return err->code == ERR_LIMIT ? refuse_array_size(MIN(most, ARRAY_MAX_MEMBERS), err) : -1;
    if (!batch->terms.lenient && strchr(request, ':') &&
        !attributes_find(&draft->attributes, "array_indices_submitted", NULL)) {
        error_set(err, ERR_INVALID, "array %.200s: only -J takes a step", request);
        err->pbs_code = PBSE_BAD_ARRAY_REQ;
        return -1;
    }
    if (prospect->range.count > most)
        return refuse_array_size(most, err);
    prospect->slot_limit = slot_limit_allowed(batch, prospect->range.limit, err);
    return prospect->slot_limit < 0 ? -1 : 0;
}

/* What Torque checks on the first request. */
static int look_at_queue(struct prospect *prospect, struct batch *batch,
                         const struct caller *caller, const struct draft *draft, struct error *err)
{
    struct queue *queue = config_find_queue(batch->config, draft->queue);

    if (!queue)
        return error_set_pbs(err, PBSE_UNKQUE, "requested queue not found");
    if (read_array(prospect, batch, draft, err) < 0 ||
        holds_parse(attributes_value(&draft->attributes, "Hold_Types", NULL), &prospect->holds,
                    err) < 0 ||
        caller_require_holds(caller, prospect->holds, err) < 0)
        return -1;
    prospect->applicant = (struct applicant){ &draft->attributes, caller->uid, batch_now(batch),
                                              MAX(prospect->range.count, 1) + draft->ahead };
    if (census_unfinished_of(&batch->jobs->census, caller->uid) + prospect->applicant.count >
        list_number(&batch->config->server, "max_user_queuable", UNLIMITED))
        return error_set_pbs(err, PBSE_MAXUSERQUED,
                             "total number of current user's jobs exceeds the server limit: "
                             "user %s",
                             caller->address);
    if (batch->next_id + prospect->range.count + draft->ahead > JOB_MAX_ID)
        return error_set_pbs(err, PBSE_MAXQUED, "this system has used up its job ids");
    prospect->admission = admission_enter(batch, &prospect->applicant, queue, draft->routed, err);
    return prospect->admission ? 0 : -1;
}

static int look_ahead(struct prospect *prospect, struct batch *batch, const struct caller *caller,
                      const struct draft *draft, struct error *err)
{
    if (look_at_queue(prospect, batch, caller, draft, err) < 0)
        return -1;
    prospect->admission = routing_follow(batch, &prospect->applicant, prospect->admission, err);
    if (!prospect->admission)
        return -1;
    prospect->depend = depend_resolve(batch, attributes_value(&draft->attributes, "depend", NULL),
                                      NULL, caller, &prospect->admission->attributes, err);
    return prospect->depend ? 0 : -1;
}

struct draft *draft_create(struct batch *batch, const struct caller *caller,
                           const char *destination, const struct attribute_list *attributes,
                           struct error *err)
{
    struct draft *draft = g_new0(struct draft, 1);
    g_auto(prospect_t) prospect = { 0 };

    draft->number = batch_take_number(batch);
    draft->script = g_string_new(NULL);
    draft->attributes.pooled = true;

    const struct intake intake = { batch, caller, draft->number, &draft->attributes };
    const char *entrance = routing_entrance(batch, destination, err);
    const struct queue *queue =
        entrance ? intake_submission(&intake, attributes, entrance, err) : NULL;

    draft->queue = queue ? g_strdup(queue->name) : NULL;
    if (!queue || look_at_queue(&prospect, batch, caller, draft, err) < 0) {
        draft_destroy(draft);
        return NULL;
    }
    job_name_format(draft->number, prospect.range.count ? JOB_ID_WHOLE_ARRAY : JOB_ID_NO_INDEX,
                    batch_new_suffix(batch), draft->id);
    return draft;
}

void draft_destroy(struct draft *draft)
{
    if (!draft)
        return;
    attributes_clear(&draft->attributes);
    g_string_free(draft->script, true);
    g_free(draft->queue);
    g_free(draft);
}

int draft_check(struct batch *batch, const struct caller *caller, const struct draft *draft,
                struct error *err)
{
    g_auto(prospect_t) prospect = { 0 };

    return look_ahead(&prospect, batch, caller, draft, err);
}

static void submit_member(struct batch *batch, const struct caller *caller,
                          const admission_t *admission, struct live_job *job)
{
    for (int32_t i = 0; i < admission->entered_count; i++)
        batch_notify(batch,
                     (struct notice){ NOTICE_ENQUEUED, job, .queue = admission->entered[i] });
    batch_notify(batch, (struct notice){ NOTICE_SUBMITTED, job, .by = caller->address });
    member_submit(batch, job, admission->submission.spec);
}

int draft_commit(struct batch *batch, const struct caller *caller, const struct draft *draft,
                 struct error *err)
{
    g_auto(prospect_t) prospect = { 0 };

    if (look_ahead(&prospect, batch, caller, draft, err) < 0)
        return -1;

    admission_t *admission = prospect.admission;
    const struct family head = { .number = draft->number,
                                 .uid = caller->uid,
                                 .submit = prospect.applicant.submit,
                                 .slot_limit = prospect.slot_limit,
                                 .attributes = packed_from_list(&admission->attributes) };
    struct family *family = family_create(batch, head, &prospect.range);
    const int64_t holds = prospect.holds |
                          (prerequisites_set(batch, family, prospect.depend) ? HOLD_DEPEND : 0) |
                          (queue_routes(&admission->queue->attributes) ? HOLD_ROUTE : 0);

    batch_notify(batch,
                 (struct notice){ NOTICE_FAMILY_ADDED, .family = family, .script = draft->script });
    admission->submission.spec.segment = draft->segment;
    admission->submission.spec.after_segment = draft->after_segment;
    for (int64_t i = 0; i < family->size; i++)
        member_enqueue(batch, &family->members[i], admission->queue, holds);
    for (int64_t i = 0; i < family->size; i++)
        submit_member(batch, caller, admission, &family->members[i]);
    cancellation_arm(batch, family);
    if (!draft->unsettled)
        batch_settle(batch);
    return 0;
}
