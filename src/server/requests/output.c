/* output.c - answers CONTROL_OUTPUT. The server only names the files; whoever asks reads them. */
#include "lib/base/pbs_error.h"
#include "live/control.h"
#include "live/folder.h"
#include "mom/environment.h"
#include "mom/streams.h"
#include "server/execute/run_orders.h"
#include "server/requests/exchange.h"
#include "text/json_values.h"

#include <inttypes.h>

static json_t *locate(const struct run *run, int stream, const struct live_job *job)
{
    g_autofree char *undelivered =
        g_strdup_printf("%s/" FOLDER_UNDELIVERED "/%s.%s", run->setting->system, run->job->id,
                        stream == STREAM_OUTPUT ? "OU" : "ER");
    g_autofree char *path = streams_locate(run, stream, job->end != NEVER);

    return text_to_json(g_file_test(undelivered, G_FILE_TEST_EXISTS) ? undelivered : path);
}

static json_t *locate_both(const struct system *system, const struct live_job *job)
{
    g_autofree char *own_folder = g_get_current_dir();
    g_autofree char *home = g_strdup(g_get_home_dir());
    const struct setting setting = { .system = own_folder,
                                     .home = home,
                                     .homeless = !g_file_test(home, G_FILE_TEST_IS_DIR) };
    g_auto(mom_message) start = { 0 };
    char mom[PATH_MAX];

    run_describe_request(system, job, &start);
    locate_mom(own_folder, system->nodes->topology->sites[job->site].name, mom);

    g_autofree char *folder = g_strdup_printf("%s/" MOM_RUNS "/" MOM_RUN_NAME, mom,
                                              (int64_t)start.key.job, start.key.run);
    struct run run = { .setting = &setting,
                       .job = &start.body.mom_body_u.start.job,
                       .folder = folder,
                       .cookie = (char[]){ "" } };
    g_auto(GStrv) environment = environment_anywhere(&run);

    run.environment = environment;
    return json_pack("{so so}", "output", locate(&run, STREAM_OUTPUT, job), "errors",
                     locate(&run, STREAM_ERROR, job));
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
