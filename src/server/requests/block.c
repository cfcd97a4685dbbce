/* block.c - answers BLOCK_COMMAND, for a qsub that waits for its job. */
#include "lib/base/pbs_error.h"
#include "lib/wire/block_request.h"
#include "server/openpbs/jobs.h"
#include "server/requests/exchange.h"

/* PBS Pro's statuses. */
#define BLOCK_DELETED 3
#define BLOCK_WALLTIME 227

struct verdict_of_all {
    int32_t status;
    const char *failure;
    bool deleted;
};

static void take_ending(int64_t number, int64_t index, const struct ending *ending, void *context)
{
    struct verdict_of_all *verdict = context;
    const int32_t status = ending->exit_status;

    (void)number;
    verdict->failure = verdict->failure ? verdict->failure : ending->failure;
    verdict->deleted |= status == EXIT_DELETED;
    if (status == 0)
        return;
    if (index >= 0 || (uint8_t)status == 0)
        verdict->status = 1;
    else
        verdict->status = status == EXIT_WALLTIME ? BLOCK_WALLTIME : (uint8_t)status;
}

int answer_block(struct exchange *exchange, struct error *err)
{
    const struct batch *batch = exchange->system->batch;
    const char *id = exchange_argument(exchange, BLOCK_JOB);
    struct verdict_of_all verdict = { 0 };
    g_auto(attribute_list_t) answer = { 0 };
    struct job_span span = { 0 };

    if (jobs_find(batch->jobs, id, &span, NULL) < 0) {
        if (!history_visit(batch->history, id, take_ending, &verdict))
            return error_set_pbs(err, PBSE_UNKJOBID, "%s", id);
        verdict.failure = NULL; /* the history does not know whose job it was */
    } else if (caller_require_job(&exchange->caller, span.family, err) < 0) {
        return -1;
    }
    exchange->parked = span.family && !family_is_complete(span.family);
    for (int64_t i = 0; !exchange->parked && i < span.count; i++) {
        const struct ending ending = live_job_ending(&span.first[i]);

        take_ending(0, span.first[i].index, &ending, &verdict);
    }
    /* The job that a signal ends with the status of a deleted one is not that. */
    const bool openpbs = system_is_openpbs(exchange->system);
    const struct live_job *only = openpbs && span.count == 1 ? span.first : NULL;
    g_autofree char *deletion = g_strconcat(
        "Job to be deleted", only && only->remarks.deleted_by ? " at request of " : NULL,
        only ? only->remarks.deleted_by : NULL, NULL);

    if (only && live_job_has_run(only))
        verdict.deleted = only->outcome == OUTCOME_DELETED;
    if (openpbs && verdict.status == BLOCK_WALLTIME)
        verdict.failure = NULL;
    list_add_number(&answer, BLOCK_STATUS, NULL, verdict.deleted ? BLOCK_DELETED : verdict.status);
    if (verdict.deleted || verdict.failure)
        list_add(&answer, BLOCK_NEWS, NULL,
                 !verdict.deleted ? verdict.failure
                 : openpbs        ? deletion
                                  : "was deleted");

    struct batch_status_writer writer =
        batch_status_begin(exchange->out, exchange->request->version);

    batch_status_add(&writer, BATCH_OBJECT_JOB, id, &answer);
    return batch_status_end(&writer, err);
}
