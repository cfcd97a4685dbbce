#include "mom/hook_start.h"

#include "lib/base/units.h"
#include "lib/script/job_values.h"
#include "lib/wire/ownership.h"
#include "mom/hook_copies.h"
#include "mom/hook_orders.h"
#include "mom/launch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A type must not make one kind of hook stand in for another. */
static bool is_type(const char *type)
{
    g_autofree char *first = g_strndup(type, strcspn(type, "."));

    return *type && !strchr(type, '/') && !word_listed("user parallel precancel", first);
}

char *hook_find(const struct run *run, const char *name)
{
    const char *type = run->job->type;
    g_autofree char *folder = hooks_folder(run->setting);
    g_autofree char *plain = g_build_filename(folder, name, NULL);
    g_autofree char *typed = g_strconcat(plain, ".", type, NULL);

    if (is_type(type) && g_file_test(typed, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&typed);
    return g_file_test(plain, G_FILE_TEST_EXISTS) ? g_steal_pointer(&plain) : NULL;
}

static GStrv hook_environment(const struct run *run, const struct hook *hook)
{
    const mom_part *parts = run->job->parts.parts_val;
    g_auto(GStrv) resources = g_strsplit(run->job->resources, ",", -1);
    GStrv all = g_strdupv(run->environment);
    u_int node = hook->host;

    for (u_int i = 0; i < hook->part; i++)
        node += parts[i].hosts.hosts_len;

    g_autofree char *number = g_strdup_printf("%u", node);

    all = g_environ_setenv(all, "PBS_NODENUM", number, true);
    all = g_environ_setenv(all, "PBS_MSHOST", parts->hosts.hosts_val->name, true);
    all = g_environ_setenv(all, "PBSGRID_NODE", parts[hook->part].hosts.hosts_val[hook->host].name,
                           true);
    for (char **item = resources; *item; item++) {
        if (g_str_has_prefix(*item, "nodes="))
            all = g_environ_setenv(all, "PBS_RESOURCE_NODES", *item + strlen("nodes="), true);
        if (g_str_has_prefix(*item, "gres="))
            all = g_environ_setenv(all, "PBS_RESOURCE_GRES", *item + strlen("gres="), true);
    }
    return all;
}

static pid_t launch_with_arguments(const struct run *run, const struct hook *hook)
{
    const mom_job *job = run->job;
    const mom_usage *usage = &run->usage;
    g_autofree char *script = g_build_filename(run->folder, RUN_SCRIPT, NULL);
    g_autofree char *session = g_strdup_printf("%" PRId64, (int64_t)usage->session);
    g_autofree char *ending = g_strdup_printf("%" PRId32, hook->status);
    g_autofree char *used =
        g_strdup_printf("cput=%s,energy_used=0,mem=%" PRId64 "kb,vmem=%" PRId64 "kb,walltime=%s",
                        format_clock(usage->cput).text, (int64_t)usage->mem / 1024,
                        (int64_t)usage->vmem / 1024, format_clock(usage->walltime).text);
    const char *const before[] = { hook->path, job->id,
                                   job->user,  job->group,
                                   job->name,  job->resources,
                                   job->queue, *job->account ? job->account : NULL,
                                   script,     NULL };
    const char *const after[] = { hook->path, job->id,        job->user, job->group, job->name,
                                  session,    job->resources, used,      job->queue, job->account,
                                  ending,     script,         NULL };

    return launch_hook(run, hook->is_epilogue ? after : before, HOOK_ABORTS_JOB);
}

/* 0 unless it is one that root runs for another user's job. */
static pid_t order_from_root(const struct run *run, const struct hook *hook)
{
    g_autofree char *folder = hooks_folder(run->setting);
    g_autofree char *above = g_path_get_dirname(hook->path);
    g_autofree char *name = g_path_get_basename(hook->path);
    struct hook_order order = { .is_epilogue = hook->is_epilogue,
                                .silent = hook->silent,
                                .status = hook->status,
                                .part = hook->part,
                                .host = hook->host,
                                .usage = run->usage,
                                .limit = run->hook_limit };

    if (!run->setting->lodging || hook->is_jobs || strcmp(above, folder) != 0 ||
        !hook_copies_original(run->setting->lodging, name))
        return 0;
    g_strlcpy(order.name, name, sizeof order.name);
    return hook_order_give(run, &order);
}

pid_t hook_start(const struct run *run, const struct hook *hook, struct error *err)
{
    if (hook_copy_check(run->setting, hook->path, err) < 0 ||
        ownership_check_program(hook->path, err) < 0) {
        error_prefix(err, "its %s was not run: ", hook->is_epilogue ? "epilogue" : "prologue");
        dprintf(run->streams[STREAM_ERROR], "PBS: %s\n", err->message);
        return 0;
    }

    const pid_t stand_in = order_from_root(run, hook);
    if (stand_in != 0)
        return stand_in;

    g_auto(GStrv) environment = hook_environment(run, hook);
    const int nowhere = hook->silent ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    struct run there = *run;

    there.environment = environment;
    if (nowhere >= 0)
        there.input = there.streams[STREAM_OUTPUT] = there.streams[STREAM_ERROR] = nowhere;

    const pid_t pid = launch_with_arguments(&there, hook);

    if (nowhere >= 0)
        close(nowhere);
    return pid;
}

pid_t hook_start_precancel(const struct run *run, int32_t status)
{
    g_autofree char *path = hook_find(run, "epilogue.precancel");
    const struct hook hook = { path, .is_epilogue = true, .silent = true, .status = status };
    struct error err;
    const pid_t pid = path ? hook_start(run, &hook, &err) : 0;

    return MAX(pid, 0);
}
