#include "server/requests/requests.h"

#include "lib/base/openpbs.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "server/openpbs/jobs.h"
#include "server/openpbs/refusals.h"
#include "server/requests/disrupt.h"
#include "server/requests/following.h"
#include "server/requests/refused.h"
#include "server/requests/visit.h"
#include "server/state/logs.h"

#include <inttypes.h>
#include <string.h>

static int reply_with(struct exchange *exchange, enum batch_reply_choice choice, const char *text,
                      struct error *err)
{
    const struct batch_reply reply = { .version = exchange->request->version,
                                       .choice = choice,
                                       .text = text };

    return batch_reply_encode(exchange->out, &reply, err);
}

/* What Torque puts between an error's standard text and its detail. */
static const char *joint_for(int32_t code)
{
    switch (code) {
    case PBSE_BADATVAL:
    case PBSE_ATTRRO:
        return "";
    case PBSE_UNKRESC:
    case PBSE_MODATRRUN:
        return " ";
    default:
        return BATCH_DETAIL_MARK;
    }
}

static int32_t code_of(const struct error *err)
{
    const int32_t general = err->code == ERR_SYSTEM ? PBSE_SYSTEM : PBSE_IVALREQ;

    return err->pbs_code ? err->pbs_code : general;
}

static void reply_refusal(struct dis_buffer *out, uint32_t version, int32_t code, const char *text)
{
    const struct batch_reply reply = { .version = version ? version : BATCH_VERSION,
                                       .code = code,
                                       .choice = BATCH_REPLY_TEXT,
                                       .text = text };

    dis_buffer_clear(out);
    batch_reply_encode(out, &reply, NULL);
}

void reply_error(struct dis_buffer *out, uint32_t version, const struct error *err)
{
    const int32_t code = code_of(err);
    g_autofree char *text =
        g_strconcat(pbs_error_text(code), *err->message ? joint_for(code) : "", err->message, NULL);

    reply_refusal(out, version, code, text);
}

static void reply_openpbs_error(const struct exchange *exchange, const struct error *err)
{
    int32_t code = code_of(err);
    g_autofree char *text = openpbs_word_refusal(err, &code);

    reply_refusal(exchange->out, exchange->request->version, code, text);
}

/* ---- Submission ---- */

static void drop_draft(struct peer *peer)
{
    g_clear_pointer(&peer->draft, draft_destroy);
    peer->draft_implied = false;
}

static int commit_draft(struct exchange *exchange, struct error *err)
{
    const int result =
        draft_commit(exchange->system->batch, &exchange->caller, exchange->peer->draft, err);

    drop_draft(exchange->peer);
    return result;
}

static int answer_queue_job(struct exchange *exchange, struct error *err)
{
    const struct batch_request *request = exchange->request;
    struct peer *peer = exchange->peer;

    drop_draft(peer);
    if (*request->id)
        return error_set_pbs(err, PBSE_NOSUP, "the server chooses a job's id");
    peer->draft = draft_create(exchange->system->batch, &exchange->caller, request->destination,
                               &request->attributes, err);
    return peer->draft ? reply_with(exchange, BATCH_REPLY_QUEUE, peer->draft->id, err) : -1;
}

/* Version 1 leaves the id out. */
static int require_draft(const struct exchange *exchange, struct error *err)
{
    const struct draft *draft = exchange->peer->draft;
    const char *id = exchange->request->id;

    if (draft && (!*id || strcmp(id, draft->id) == 0))
        return 0;
    error_set_pbs(err, PBSE_UNKJOBID, "no such job is being submitted on this connection");
    return -1;
}

static int append_chunk(struct draft *draft, const struct batch_request *request, struct error *err)
{
    if (request->file_kind != 0 || request->number != draft->chunks++)
        return error_set_pbs(err, PBSE_IVALREQ, "this is not the script's next chunk");
    if (request->data.length > SCRIPT_MAX - draft->script->len)
        return error_set_pbs(err, PBSE_BADSCRIPT, "a script has at most %s",
                             describe_size(SCRIPT_MAX).text);
    g_string_append_len(draft->script, request->data.data, (gssize)request->data.length);
    return 0;
}

/* Nothing marks the last chunk of JobScript2. A short one is the last; after a full one, whatever
 * else the client sends next shows that the script was whole. */
static int answer_script(struct exchange *exchange, struct error *err)
{
    const struct batch_request *request = exchange->request;
    struct peer *peer = exchange->peer;

    if (require_draft(exchange, err) < 0)
        return -1;
    peer->draft_implied = request->type == BATCH_JOB_SCRIPT2;

    const bool last = request->data.length != BATCH_SCRIPT_CHUNK;
    if (append_chunk(peer->draft, request, err) < 0 ||
        (peer->draft_implied && !last &&
         draft_check(exchange->system->batch, &exchange->caller, peer->draft, err) < 0)) {
        drop_draft(peer);
        return -1;
    }
    return peer->draft_implied && last ? commit_draft(exchange, err) : 0;
}

static int answer_ready(struct exchange *exchange, struct error *err)
{
    if (require_draft(exchange, err) < 0)
        return -1;
    return reply_with(exchange, BATCH_REPLY_READY_TO_COMMIT, exchange->peer->draft->id, err);
}

static int answer_commit(struct exchange *exchange, struct error *err)
{
    if (require_draft(exchange, err) < 0 ||
        reply_with(exchange, BATCH_REPLY_COMMIT, exchange->peer->draft->id, err) < 0)
        return -1;
    return commit_draft(exchange, err);
}

/* ---- The rest ---- */

static int answer_locate(struct exchange *exchange, struct error *err)
{
    struct job_span span;

    if (jobs_find(exchange->system->batch->jobs, exchange->request->id, &span, err) < 0)
        return -1;

    const char *server = span.family->taken ? span.family->partner : exchange->system->setup.name;
    return reply_with(exchange, BATCH_REPLY_LOCATE, server, err);
}

static int answer_shutdown(struct exchange *exchange, struct error *err)
{
    if (caller_require(&exchange->caller, RANK_OPERATOR, "", err) < 0)
        return -1;
    log_event(exchange->system, LOG_SYSTEM | LOG_ADMIN, "Svr", "PBS_Server",
              "Shutdown request from %s", exchange->caller.address);
    exchange->shut_down = true;
    return 0;
}

/* The kernel has said who the client is, so there is nothing to learn from these. */
static int answer_greeting(struct exchange *exchange, struct error *err)
{
    (void)exchange;
    (void)err;
    return 0;
}

static request_handler *const handlers[] = {
    [BATCH_QUEUE_JOB] = answer_queue_job,
    [BATCH_QUEUE_JOB2] = answer_queue_job,
    [BATCH_JOB_SCRIPT] = answer_script,
    [BATCH_JOB_SCRIPT2] = answer_script,
    [BATCH_READY_TO_COMMIT] = answer_ready,
    [BATCH_COMMIT] = answer_commit,
    [BATCH_COMMIT2] = answer_commit,
    [BATCH_CONNECT] = answer_greeting,
    [BATCH_JOB_CREDENTIAL] = answer_greeting,
    [BATCH_HOLD_JOB] = answer_hold,
    [BATCH_RELEASE_JOB] = answer_release,
    [BATCH_MODIFY_JOB] = answer_modify,
    [BATCH_ASYNC_MODIFY_JOB] = answer_modify,
    [BATCH_MOVE_JOB] = answer_move,
    [BATCH_ORDER_JOB] = answer_order,
    [BATCH_RUN_JOB] = answer_run,
    [BATCH_ASYNC_RUN_JOB] = answer_run,
    [BATCH_STAGE_IN] = answer_stage_in,
    [BATCH_RERUN_JOB] = answer_rerun,
    [BATCH_SIGNAL_JOB] = answer_signal,
    [BATCH_ASYNC_SIGNAL_JOB] = answer_signal,
    [BATCH_MESSAGE_JOB] = answer_message,
    [BATCH_CHECKPOINT_JOB] = answer_checkpoint,
    [BATCH_MANAGER] = answer_manager,
    [BATCH_MODIFY_NODE] = answer_manager,
    [BATCH_RESOURCE_QUERY] = answer_resources,
    [BATCH_SELECT_JOBS] = answer_select,
    [BATCH_STATUS_NODE] = answer_status_node,
    [BATCH_DELETE_JOB] = answer_delete,
    [BATCH_LOCATE_JOB] = answer_locate,
    [BATCH_SHUTDOWN] = answer_shutdown,
    [BATCH_STATUS_JOB] = answer_status_job,
    [BATCH_STATUS_QUEUE] = answer_status_queue,
    [BATCH_STATUS_SERVER] = answer_status_server,
    [BATCH_SELECT_STATUS] = answer_select_status,
    [BATCH_SELECT_STATUS_ATTRIBUTES] = answer_select_status,
};

static request_handler *handler_for(const struct exchange *exchange)
{
    static request_handler *const in_openpbs_view[G_N_ELEMENTS(handlers)] = {
        [BATCH_STATUS_NODE] = answer_openpbs_node,
        [BATCH_STATUS_QUEUE] = answer_openpbs_queue,
        [BATCH_STATUS_SERVER] = answer_openpbs_server,
    };
    const uint32_t type = exchange->request->type;

    if (type < G_N_ELEMENTS(handlers) && in_openpbs_view[type] && exchange_openpbs_view(exchange))
        return in_openpbs_view[type];
    if (type == BATCH_CONTROL)
        return answer_control;
    return type < G_N_ELEMENTS(handlers) ? handlers[type] : NULL;
}

static int identify(struct exchange *exchange, struct error *err)
{
    const struct peer *peer = exchange->peer;

    if (peer->server)
        return visitor_identify(exchange, err);
    return caller_identify(&exchange->caller, exchange->system->batch, peer->uid, peer->gid, err);
}

static int dispatch(struct exchange *exchange, struct error *err)
{
    const struct peer *peer = exchange->peer;
    const uint32_t type = exchange->request->type;
    request_handler *const handler = handler_for(exchange);

    if (type == BATCH_DISCONNECT && !peer->draft_implied)
        return 0;
    if (peer->server && type == BATCH_CONTROL)
        return answer_visitor(exchange, err);
    if (identify(exchange, err) < 0)
        return -1;
    if (peer->draft_implied && handler != answer_script && handler != answer_commit &&
        commit_draft(exchange, err) < 0)
        return -1;
    if (type == BATCH_DISCONNECT)
        return 0;
    if (!handler)
        return error_set_pbs(err, PBSE_NOSUP, "request %" PRIu32 " is not supported", type);

    const int screened = following_screen(exchange, err);
    if (screened < 0 || (screened == 0 && handler(exchange, err) < 0))
        return -1;
    return exchange->out->length ? 0 : reply_with(exchange, BATCH_REPLY_NULL, NULL, err);
}

/* Tools match on Torque's words, so a strict system uses them where they differ from ours. */
static void use_torques_words(struct error *err)
{
    const struct error cause = *err;
    const int32_t code = cause.pbs_code;

    if (cause.refusal == REFUSAL_RESOURCE_VALUE)
        error_set_pbs(err, code, RESOURCE_LIST ".%s", cause.resource);
    else if (cause.refusal == REFUSAL_NO_FEASIBLE_NODES)
        error_set_pbs(err, code,
                      "cannot locate feasible nodes (nodes file is empty, all systems are busy, or "
                      "no nodes have the requested feature)");
    else if (cause.refusal == REFUSAL_UNKNOWN_ATTRIBUTE)
        error_set_pbs(err, code, "detected presence of an unknown attribute");
    else if (code == PBSE_INVALID_SYNTAX)
        error_set_pbs(err, code, "Invalid Syntax");
    else if (code == PBSE_BAD_ARRAY_REQ && cause.refusal != REFUSAL_ARRAY_LIMIT)
        error_set_pbs(err, code, "%s", "");
}

/* Polling for a job that is gone is too common to log. */
static void log_refusal(const struct exchange *exchange, const struct error *err)
{
    if (err->pbs_code != PBSE_UNKJOBID && err->pbs_code != OPENPBS_JOB_FINISHED)
        log_event(exchange->system, LOG_DEBUG, "Req", "req_reject",
                  "Reject reply code=%" PRId32 "(%s), aux=0, type=%" PRIu32 ", from %s%s%s",
                  err->pbs_code, refused_words(exchange->system, err->pbs_code),
                  exchange->request->type, exchange->caller.address, *err->message ? ": " : "",
                  err->message);
}

static void answer(struct exchange *exchange)
{
    struct error err = { 0 };

    exchange->hang_up = exchange->request->type == BATCH_DISCONNECT;
    if (dispatch(exchange, &err) == 0)
        return;
    refused_note(exchange->request, exchange->system, &err);
    if (err.pbs_code)
        log_refusal(exchange, &err);
    if (system_is_openpbs(exchange->system) && exchange->request->type != BATCH_CONTROL) {
        if (!exchange->hang_up)
            reply_openpbs_error(exchange, &err);
        return;
    }
    if (!exchange->system->setup.lenient)
        use_torques_words(&err);
    if (!exchange->hang_up)
        reply_error(exchange->out, exchange->request->version, &err);
}

void request_answer(struct exchange *exchange)
{
    struct error err = { 0 };
    const int disrupted = disrupt_request(exchange, &err);

    if (disrupted < 0 && system_is_openpbs(exchange->system))
        reply_openpbs_error(exchange, &err);
    else if (disrupted < 0)
        reply_error(exchange->out, exchange->request->version, &err);
    if (disrupted != 0)
        return;
    answer(exchange);
    disrupt_reply(exchange);
}
