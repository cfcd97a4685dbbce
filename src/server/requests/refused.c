#include "server/requests/refused.h"

#include "lib/base/openpbs.h"
#include "lib/base/pbs_error.h"
#include "lib/wire/refusals.h"
#include "live/control.h"
#include "server/openpbs/jobs.h"

#include <string.h>

static const char *const commands[] = {
    [BATCH_QUEUE_JOB] = "qsub",
    [BATCH_QUEUE_JOB2] = "qsub",
    [BATCH_JOB_SCRIPT] = "qsub",
    [BATCH_JOB_SCRIPT2] = "qsub",
    [BATCH_READY_TO_COMMIT] = "qsub",
    [BATCH_COMMIT] = "qsub",
    [BATCH_COMMIT2] = "qsub",
    [BATCH_DELETE_JOB] = "qdel",
    [BATCH_HOLD_JOB] = "qhold",
    [BATCH_RELEASE_JOB] = "qrls",
    [BATCH_MODIFY_JOB] = "qalter",
    [BATCH_ASYNC_MODIFY_JOB] = "qalter",
    [BATCH_MOVE_JOB] = "qmove",
    [BATCH_ORDER_JOB] = "qorder",
    [BATCH_RUN_JOB] = "qrun",
    [BATCH_ASYNC_RUN_JOB] = "qrun",
    [BATCH_RERUN_JOB] = "qrerun",
    [BATCH_SIGNAL_JOB] = "qsig",
    [BATCH_ASYNC_SIGNAL_JOB] = "qsig",
    [BATCH_MESSAGE_JOB] = "qmsg",
    [BATCH_CHECKPOINT_JOB] = "qchkpt",
    [BATCH_MANAGER] = "qmgr",
    [BATCH_MODIFY_NODE] = "pbsnodes",
    [BATCH_STATUS_NODE] = "pbsnodes",
    [BATCH_SELECT_JOBS] = "qselect",
    [BATCH_SHUTDOWN] = "qterm",
    [BATCH_STATUS_JOB] = "qstat",
    [BATCH_STATUS_QUEUE] = "qstat",
    [BATCH_STATUS_SERVER] = "qstat",
    [BATCH_SELECT_STATUS] = "qstat",
    [BATCH_SELECT_STATUS_ATTRIBUTES] = "qstat",
};

static bool has_ended(const struct system *system, const char *name)
{
    struct job_span span;
    struct job_id id;

    if (jobs_find(system->batch->jobs, name, &span, NULL) < 0)
        return job_id_parse(name, &id, NULL) == 0 && id.number < system->batch->next_number;
    for (int64_t i = 0; i < span.count; i++)
        if (span.first[i].state <= JOB_RUNNING)
            return false;
    return true;
}

/* Tools poll until a job is unknown, and clear up by deleting jobs that may have ended. What "wait"
 * finds is an answer, and no refusal. */
static bool is_ordinary(const struct batch_request *request, const struct system *system,
                        int32_t code)
{
    if (code == OPENPBS_JOB_FINISHED || code == OPENPBS_MEMBER_FINISHED)
        return true;
    switch (request->type) {
    case BATCH_STATUS_JOB:
    case BATCH_LOCATE_JOB:
        return code == PBSE_UNKJOBID;
    case BATCH_DELETE_JOB:
    case BATCH_SIGNAL_JOB:
    case BATCH_ASYNC_SIGNAL_JOB:
        return (code == PBSE_UNKJOBID || code == PBSE_BADSTATE) && has_ended(system, request->id);
    case BATCH_CONTROL:
        return strcmp(request->text, CONTROL_WAIT) == 0;
    default:
        return false;
    }
}

static char *name_command(const struct batch_request *request)
{
    const uint32_t type = request->type;
    const char *name = type < G_N_ELEMENTS(commands) ? commands[type] : NULL;

    if (type == BATCH_CONTROL)
        return g_strjoin(" ", "pbsgrid", request->text, NULL);
    if (!name)
        return g_strdup("a client");
    /* A job that is refused while it is sent never had its id. */
    if (strcmp(name, "qsub") == 0 || !request->id || !*request->id)
        return g_strdup(name);
    return g_strdup_printf("%s %.80s", name, request->id);
}

const char *refused_words(const struct system *system, int32_t code)
{
    return system && system_is_openpbs(system) ? openpbs_error_text(code) : pbs_error_text(code);
}

void refused_note(const struct batch_request *request, const struct system *system,
                  const struct error *cause)
{
    if (system && is_ordinary(request, system, cause->pbs_code))
        return;

    const char *kind = cause->pbs_code ? refused_words(system, cause->pbs_code) : "";
    g_autofree char *command = name_command(request);
    g_autofree char *text =
        g_strconcat(kind, *kind && *cause->message ? ": " : "", cause->message, NULL);

    refusal_note(".", command, text);
}
