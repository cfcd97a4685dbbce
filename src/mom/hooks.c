#include "mom/hooks.h"

#include "lib/base/units.h"
#include "live/folder.h"
#include "mom/hook_check.h"
#include "mom/launch.h"
#include "mom/watch.h"

#include <inttypes.h>
#include <stdio.h>

/* The site's, then the job's own; epilogues go in the reverse order. */
static GPtrArray *find_hooks(const struct run *run, const char *name, const char *own)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    const char *folder = g_environ_getenv(run->environment, "PBS_O_WORKDIR");

    for (int user = 0; user < 2; user++) {
        g_autofree char *path = g_strconcat(run->setting->system, "/" FOLDER_MOM_PRIVATE "/", name,
                                            user ? ".user" : "", NULL);

        if (g_file_test(path, G_FILE_TEST_EXISTS))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    if (*own)
        g_ptr_array_add(paths, g_build_filename(*own != '/' && folder ? folder : "", own, NULL));
    return paths;
}

/* Says why in the job's error stream too. */
static bool is_refused(const struct run *run, const char *kind, const char *path, struct error *err)
{
    if (hook_check(path, err) == 0)
        return false;
    error_prefix(err, "its %s was not run: ", kind);
    dprintf(run->streams[STREAM_ERROR], "PBS: %s\n", err->message);
    return true;
}

static int32_t run_hook(struct run *run, enum phase phase, const char *const *words)
{
    const pid_t pid = launch_hook(run, words, HOOK_ABORTS_JOB);

    return pid < 0 ? -1 : watch(run, phase, &pid, 1);
}

int32_t hooks_run_prologues(struct run *run, struct error *err)
{
    const mom_job *job = run->job;
    g_autoptr(GPtrArray) paths = find_hooks(run, "prologue", job->prologue);
    g_autofree char *script = g_build_filename(run->folder, RUN_SCRIPT, NULL);

    for (guint i = 0; i < paths->len && watch_may_start(run); i++) {
        const char *const words[] = { paths->pdata[i], job->id,
                                      job->user,       job->group,
                                      job->name,       job->resources,
                                      job->queue,      *job->account ? job->account : NULL,
                                      script,          NULL };

        if (is_refused(run, "prologue", words[0], err))
            return HOOK_ABORTS_JOB;

        const int32_t status = run_hook(run, PHASE_PROLOGUE, words);
        if (status != 0 && watch_may_start(run)) {
            error_set(err, ERR_STATE, "its prologue %s ended with status %" PRId32, words[0],
                      status);
            return status;
        }
    }
    return 0;
}

void hooks_run_epilogues(struct run *run, int32_t status, struct error *err)
{
    const mom_job *job = run->job;
    const mom_usage *usage = &run->usage;
    g_autoptr(GPtrArray) paths = find_hooks(run, "epilogue", job->epilogue);
    g_autofree char *script = g_build_filename(run->folder, RUN_SCRIPT, NULL);
    g_autofree char *session = g_strdup_printf("%" PRId64, (int64_t)usage->session);
    g_autofree char *ending = g_strdup_printf("%" PRId32, status);
    g_autofree char *used =
        g_strdup_printf("cput=%s,energy_used=0,mem=%" PRId64 "kb,vmem=%" PRId64 "kb,walltime=%s",
                        format_clock(usage->cput).text, (int64_t)usage->mem / 1024,
                        (int64_t)usage->vmem / 1024, format_clock(usage->walltime).text);

    for (guint i = paths->len; i-- > 0;)
        if (!is_refused(run, "epilogue", paths->pdata[i], err))
            run_hook(run, PHASE_EPILOGUE,
                     (const char *[]){ paths->pdata[i], job->id, job->user, job->group, job->name,
                                       session, job->resources, used, job->queue, job->account,
                                       ending, script, NULL });
}
