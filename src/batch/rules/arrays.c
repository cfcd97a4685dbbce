#include "batch/rules/arrays.h"

#include "batch/rules/status.h"
#include "lib/base/pbs_error.h"

#include <inttypes.h>

int64_t slot_limit_allowed(const struct batch *batch, int64_t asked, struct error *err)
{
    const int64_t most = list_number(&batch->config->server, "max_slot_limit", 0);

    if (most > 0 && asked > most) {
        error_set_pbs(err, PBSE_BAD_ARRAY_REQ, "Requested slot limit too large, limit is %" PRId64,
                      most);
        return error_classify(err, REFUSAL_ARRAY_LIMIT, NULL);
    }
    return asked ? asked : most;
}

struct family *family_create(struct batch *batch, struct family head,
                             const struct array_range *range)
{
    head.first_id = batch->next_id;
    head.size = MAX(range->count, 1);

    struct family *family = jobs_add(batch->jobs, &head);

    batch->next_id += family->size;
    for (int32_t i = 0; i < range->count; i++)
        family->members[i].index = range->indexes[i];
    return family;
}

void member_enqueue(struct batch *batch, struct live_job *job, struct queue *queue, int64_t holds)
{
    const struct family *family = job->family;
    const bool limited = family->slot_limit > 0 && job - family->members >= family->slot_limit;

    live_job_set_attributes(job, family->attributes);
    job->queue = queue;
    job->holds = holds | (limited ? HOLD_SLOT_LIMIT : 0);
    jobs_changed(batch->jobs, job);
}

void member_submit(struct batch *batch, struct live_job *job, struct job_spec spec)
{
    struct error err;

    spec.id = live_job_id(job);
    spec.held = job->holds != 0;
    job->not_before = spec.not_before;
    jobs_changed(batch->jobs, job);
    if (engine_submit(batch->engine, &spec, &err) < 0)
        status_reject(batch, job, err.message);
}

void array_set_slot_limit(struct batch *batch, struct family *family, int64_t limit)
{
    int64_t free = limit ? limit - family->running : family->size;

    family->slot_limit = limit;
    family->next_limited = 0;
    batch_notify(batch, (struct notice){ NOTICE_FAMILY_CHANGED, .family = family });
    for (int64_t i = 0; i < family->size; i++) {
        struct live_job *job = &family->members[i];

        if (job->state < JOB_RUNNING)
            batch_set_holds(batch, job,
                            free-- > 0 ? job->holds & ~HOLD_SLOT_LIMIT
                                       : job->holds | HOLD_SLOT_LIMIT);
    }
}

static bool has_free_slot(const struct family *family)
{
    const int64_t active = family->size - family->totals.complete - family->limited;

    return !family->slot_limit || active < family->slot_limit;
}

void arrays_fill_slots(struct batch *batch)
{
    for (struct family *family; (family = g_queue_pop_head(&batch->jobs->to_release));) {
        while (family->limited > 0 && has_free_slot(family)) {
            struct live_job *job = &family->members[family->next_limited];

            if (job->counted.limited)
                batch_set_holds(batch, job, job->holds & ~HOLD_SLOT_LIMIT);
            else
                family->next_limited++;
        }
    }
}
