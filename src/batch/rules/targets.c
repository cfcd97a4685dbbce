#include "batch/rules/targets.h"

#include "lib/base/pbs_error.h"
#include "lib/script/array_range.h"

#include <string.h>

static void add_member(struct targets *targets, struct live_job *job)
{
    if (job->state != JOB_DONE)
        g_ptr_array_add(targets->members, job);
}

static int add_range(struct targets *targets, const char *text, struct error *err)
{
    struct array_range range = { 0 };
    bool found = false;

    if (array_range_parse(&range, text, err) < 0)
        return -1;
    for (int32_t i = 0; i < range.count; i++) {
        struct live_job *job = family_member(targets->family, range.indexes[i]);

        found |= job != NULL;
        if (job)
            add_member(targets, job);
    }
    targets->slot_limit = strchr(text, '%') ? range.limit : NONE;
    array_range_clear(&range);
    return found ? 0
                 : error_set_pbs(err, PBSE_BAD_ARRAY_REQ, "the array has no member in %s", text);
}

int targets_find(struct targets *targets, const struct batch *batch, const struct caller *caller,
                 const char *id, const char *range, struct error *err)
{
    struct job_span span;

    *targets = (struct targets){ .members = g_ptr_array_new(), .slot_limit = NONE };
    if (jobs_find(batch->jobs, id, &span, NULL) < 0) {
        error_set_pbs(err, PBSE_UNKJOBID, "cannot locate job");
        return -1;
    }
    targets->family = span.family;
    if (caller_require_job(caller, span.family, err) < 0)
        return -1;
    if (range && !span.whole_array)
        return error_set_pbs(err, PBSE_UNKARRAYID, "a range needs the id of an array");
    if (range && *range != '%')
        return add_range(targets, range, err);
    if (range && parse_integer(range + 1, 0, INT32_MAX, &targets->slot_limit, NULL) < 0)
        return error_set_pbs(err, PBSE_BAD_ARRAY_REQ, "%s is no slot limit", range);
    targets->whole = span.whole_array || !family_is_array(span.family);
    for (int64_t i = 0; i < span.count; i++)
        add_member(targets, &span.first[i]);
    return 0;
}

int targets_keep(struct targets *targets, const char *states, struct error *err)
{
    GPtrArray *members = targets->members;
    guint kept = 0;

    if (members->len == 0)
        return error_set_pbs(err, PBSE_BADSTATE, "invalid state for job - COMPLETE");
    for (guint i = 0; i < members->len; i++)
        if (strchr(states, ((const struct live_job *)members->pdata[i])->letter))
            members->pdata[kept++] = members->pdata[i];
    g_ptr_array_set_size(members, (gint)kept);
    return kept > 0 ? 0 : error_set_pbs(err, PBSE_BADSTATE, "%s", "");
}

void targets_clear(struct targets *targets)
{
    g_clear_pointer(&targets->members, g_ptr_array_unref);
}
