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

const char *batch_new_suffix(const struct batch *batch)
{
    const struct attribute_list *server = &batch->config->server;
    const char *alias = attributes_value(server, "job_suffix_alias", NULL);

    if (g_strcmp0(attributes_value(server, "display_job_server_suffix", NULL), "False") == 0)
        return g_intern_string(alias ? alias : "");

    g_autofree char *both = alias ? g_strconcat(batch->terms.name, ".", alias, NULL) : NULL;
    return both ? g_intern_string(both) : batch->terms.name;
}

const char *batch_suffix_of(const struct batch *batch, const struct family *family)
{
    const char *own = packed_value(family->attributes, JOB_SUFFIX, NULL);

    return own ? own : batch->terms.name;
}

int64_t batch_id_number(const struct batch *batch, int64_t number)
{
    const struct guest *guest = guests_by_number(batch->jobs->guests, number);

    return guest ? guest->id_number : number;
}

struct job_name batch_name_of(const struct batch *batch, int64_t number, int64_t index)
{
    const struct family *family = g_tree_lookup(batch->jobs->families, &number);
    const struct guest *guest = guests_by_number(batch->jobs->guests, number);
    struct job_name name;

    if (guest)
        job_name_format(guest->id_number, index, guest->suffix, name.text);
    else
        job_name_format(number, index,
                        family ? batch_suffix_of(batch, family) : batch_new_suffix(batch),
                        name.text);
    return name;
}

struct job_name batch_job_name(const struct batch *batch, const struct live_job *job)
{
    struct job_name name;

    job_name_format(batch_id_number(batch, job->family->number), job->index,
                    batch_suffix_of(batch, job->family), name.text);
    return name;
}
