#include "batch/jobs/batch.h"

void batch_notify(const struct batch *batch, struct notice notice)
{
    if (batch->observer.notice)
        batch->observer.notice(&notice, batch->observer.context);
}

int64_t batch_now(const struct batch *batch)
{
    return engine_now(batch->engine);
}

const struct topology *batch_topology(const struct batch *batch)
{
    return engine_topology(batch->engine);
}

void batch_settle(struct batch *batch)
{
    engine_run_until(batch->engine, batch_now(batch));
    batch_notify(batch, (struct notice){ .kind = NOTICE_SETTLED });
}

void batch_set_holds(struct batch *batch, struct live_job *job, int64_t holds)
{
    const bool was_held = job->holds != 0;

    job->holds = holds;
    job->modified = batch_now(batch);
    if (holds && job->state < JOB_RUNNING)
        job->eligible = NEVER;
    jobs_changed(batch->jobs, job);
    if (was_held != (holds != 0))
        (holds ? engine_hold : engine_release)(batch->engine, live_job_id(job), NULL);
}

int64_t batch_take_number(struct batch *batch)
{
    batch->next_number++;
    batch_notify(batch, (struct notice){ .kind = NOTICE_NUMBER_TAKEN });
    return batch->next_number - 1;
}

bool batch_sends_mail(const struct batch *batch)
{
    return batch->terms.execute && attributes_find(&batch->config->server, "sendmail_path", NULL);
}

struct job_name batch_name_of(const struct batch *batch, int64_t number, int64_t index)
{
    struct job_name name;

    job_name_format(number, index, batch->terms.name, name.text);
    return name;
}

struct job_name batch_job_name(const struct batch *batch, const struct live_job *job)
{
    return batch_name_of(batch, job->family->number, job->index);
}
