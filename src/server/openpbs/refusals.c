#include "server/openpbs/refusals.h"

#include "lib/base/openpbs.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

int openpbs_find_job(const struct batch *batch, const char *id, struct job_span *span,
                     struct error *err)
{
    struct job_id parsed;

    if (jobs_find(batch->jobs, id, span, err) < 0)
        return -1;
    if (span->whole_array && job_id_parse(id, &parsed, NULL) == 0 &&
        parsed.index == JOB_ID_NO_INDEX)
        return error_set_pbs(err, PBSE_UNKJOBID, "the id of an array has brackets");
    return 0;
}

int openpbs_require_unfinished(const struct batch *batch, const char *id, struct error *err)
{
    struct job_span span;

    if (openpbs_find_job(batch, id, &span, err) < 0)
        return -1;
    if (family_is_complete(span.family))
        return error_set_pbs(err, OPENPBS_JOB_FINISHED, "%s", "");
    if (!span.whole_array && span.first->state == JOB_DONE)
        return error_set_pbs(err, OPENPBS_MEMBER_FINISHED, "%s", "");
    return 0;
}

char *openpbs_word_refusal(const struct error *err, int32_t *code)
{
    *code = err->refusal == REFUSAL_ARRAY_LIMIT ? OPENPBS_ARRAY_SIZE : *code;

    const char *words = openpbs_error_text(*code);

    if (err->refusal == REFUSAL_RESOURCE_VALUE)
        return g_strconcat(words, " " RESOURCE_LIST ".", err->resource, NULL);
    if (err->refusal == REFUSAL_OF_RESOURCE)
        return g_strconcat(words, ": ", err->resource, NULL);
    /* For these the message is the attribute's name. For the rest, the server's log has it. */
    if (*code == PBSE_UNKRESC || *code == PBSE_MODATRRUN || *code == PBSE_ATTRRO)
        return g_strconcat(words, " ", err->message, NULL);
    return g_strconcat(words, *code == PBSE_SYSTEM ? err->message : "", NULL);
}
