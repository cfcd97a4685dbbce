/* output.c - answers CONTROL_OUTPUT. The server only names the files; whoever asks reads them. */
#include "batch/rules/account.h"
#include "lib/base/pbs_error.h"
#include "live/control.h"
#include "live/folder.h"
#include "mom/environment.h"
#include "mom/files.h"
#include "mom/streams.h"
#include "mom/warden.h"
#include "server/execute/run_orders.h"
#include "server/requests/exchange.h"
#include "text/json_values.h"

#include <inttypes.h>

struct search {
    const struct live_job *job;
    struct setting setting;
    struct run run;
    const char *undelivered; /* the folder */
    json_t *found;
};

static json_t *locate(const struct search *search, int stream)
{
    g_autofree char *undelivered =
        g_strdup_printf("%s/%s.%s", search->undelivered, search->run.job->id,
                        stream == STREAM_OUTPUT ? "OU" : "ER");
    g_autofree char *path = streams_locate(&search->run, stream, search->job->end != NEVER);

    return text_to_json(file_exists(undelivered) ? undelivered : path);
}

static void look(void *context)
{
    struct search *search = context;

    search->setting.homeless = !g_file_test(search->setting.home, G_FILE_TEST_IS_DIR);

    g_auto(GStrv) environment = environment_anywhere(&search->run);
    search->run.environment = environment;
    search->found = json_pack("{so so}", "output", locate(search, STREAM_OUTPUT), "errors",
                              locate(search, STREAM_ERROR));
}

/* Which of the job's paths are folders is for its owner to see. */
static void look_as_owner(struct search *search)
{
    g_autofree char *work = warden_work_folder(search->run.folder);
    g_auto(account_t) owner = { 0 };

    if (account_find(&owner, search->run.job->user, search->run.job->group, NULL) < 0)
        return;
    search->undelivered = search->setting.home = owner.home;
    search->run.folder = work ? work : search->run.folder;
    account_look(&owner, look, search);
}

static json_t *locate_both(const struct system *system, const struct live_job *job)
{
    g_autofree char *own_folder = g_get_current_dir();
    g_autofree char *undelivered = g_build_filename(own_folder, FOLDER_UNDELIVERED, NULL);
    g_autofree char *home = g_strdup(g_get_home_dir());
    g_auto(mom_message) start = { 0 };
    char mom[PATH_MAX];

    run_describe_request(system, job, &start);
    locate_mom(own_folder, system->nodes->topology->sites[job->site].name, mom);

    g_autofree char *folder = g_strdup_printf("%s/" MOM_RUNS "/" MOM_RUN_NAME, mom,
                                              (int64_t)start.key.job, start.key.run);
    struct search search = { job,
                             { .system = own_folder, .home = home },
                             { .setting = &search.setting,
                               .job = &start.body.mom_body_u.start.job,
                               .folder = folder,
                               .cookie = (char[]){ "" } },
                             .undelivered = undelivered };

    if (account_is_other(search.run.job->user))
        look_as_owner(&search);
    else
        look(&search);
    return search.found ? search.found : json_object();
}

int answer_output(struct exchange *exchange, struct error *err)
{
    const struct system *system = exchange->system;
    const char *id = exchange_argument(exchange, CONTROL_JOB);
    struct job_span span;

    if (jobs_find(system->batch->jobs, id, &span, NULL) < 0)
        return error_set_pbs(err, PBSE_UNKJOBID, "there is no job \"%s\"", id);
    if (span.family->uid != exchange->caller.uid)
        return error_set_pbs(err, PBSE_PERM, "only its owner may read a job's output");

    const struct live_job *job = span.first;
    struct batch_status_writer writer =
        batch_status_begin(exchange->out, exchange->request->version);

    reply_json(&writer, id,
               job->real && job->site != NONE && live_job_has_run(job) ? locate_both(system, job)
                                                                       : json_object());
    return batch_status_end(&writer, err);
}
