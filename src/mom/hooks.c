#include "mom/hooks.h"

#include "lib/base/units.h"
#include "lib/script/site_settings.h"
#include "lib/wire/ownership.h"
#include "mom/hook_copies.h"
#include "mom/team.h"
#include "mom/watch.h"

#include <inttypes.h>
#include <stdio.h>

static void clear_hook(void *hook)
{
    g_free((char *)((struct hook *)hook)->path);
}

/* Takes the path, which may be NULL. */
static void add(GArray *hooks, struct hook hook)
{
    if (hook.path)
        g_array_append_val(hooks, hook);
}

static char *find_named(const struct run *run, const char *kind, const char *suffix)
{
    g_autofree char *name = g_strconcat(kind, suffix, NULL);

    return hook_find(run, name);
}

/* For each of the job's hosts on this machine, but the job's first. */
static void add_parallel(GArray *hooks, const struct run *run, const char *kind)
{
    g_autofree char *site = find_named(run, kind, ".parallel");
    g_autofree char *user = find_named(run, kind, ".user.parallel");

    for (u_int part = 0; part < run->job->parts.parts_len; part++) {
        for (u_int host = part == 0; host < run->job->parts.parts_val[part].hosts.hosts_len;
             host++) {
            if (team_machine_of(run, part, host) != run->placing->machine)
                continue;
            add(hooks, (struct hook){ g_strdup(site), .part = part, .host = host });
            add(hooks, (struct hook){ g_strdup(user), .part = part, .host = host });
        }
    }
}

/* In the order of prologues; epilogues go in the reverse. */
static GArray *list_hooks(const struct run *run, const char *kind, const char *own)
{
    GArray *hooks = g_array_new(false, false, sizeof(struct hook));
    const char *folder = g_environ_getenv(run->environment, "PBS_O_WORKDIR");

    g_array_set_clear_func(hooks, clear_hook);
    add_parallel(hooks, run, kind);
    if (run_is_sister(run))
        return hooks;
    add(hooks, (struct hook){ .path = find_named(run, kind, "") });
    add(hooks, (struct hook){ .path = find_named(run, kind, ".user") });
    if (*own)
        add(hooks,
            (struct hook){ .path = g_build_filename(*own != '/' && folder ? folder : "", own, NULL),
                           .is_jobs = true });
    return hooks;
}

/* Takes $presetup_prologue and $prologalarm from the moms' config, if there is one. */
static int read_config(struct run *run, GArray *hooks, struct error *err)
{
    g_autofree char *folder = hooks_folder(run->setting);
    g_autofree char *path = g_build_filename(folder, HOOKS_CONFIG, NULL);
    struct attribute_list config = { 0 };
    int64_t seconds = 0;
    bool sound = !g_file_test(path, G_FILE_TEST_EXISTS) ||
                 (hook_copy_check(run->setting, path, err) == 0 &&
                  ownership_check(path, folder, TRUST_TO_SERVE, err) == 0 &&
                  site_settings_load(&config, path, err) == 0);
    const char *alarm = attributes_value(&config, "$PROLOGALARM", NULL);
    const char *first = attributes_value(&config, "$PRESETUP_PROLOGUE", NULL);

    if (sound && alarm && parse_integer(alarm, 1, INT32_MAX, &seconds, err) < 0)
        sound = error_prefix(err, "%s: $prologalarm: ", path) == 0;
    if (sound && first) {
        const struct hook hook = { g_canonicalize_filename(first, folder), .silent = true };

        g_array_prepend_val(hooks, hook);
    }
    run->hook_limit = seconds * SECOND;
    attributes_clear(&config);
    if (!sound)
        dprintf(run->streams[STREAM_ERROR], "PBS: %s\n", err->message);
    return sound ? 0 : -1;
}

int32_t hooks_run_prologues(struct run *run, struct error *err)
{
    g_autoptr(GArray) hooks = list_hooks(run, "prologue", run->job->prologue);

    if (read_config(run, hooks, err) < 0)
        return HOOK_ABORTS_JOB;
    for (guint i = 0; i < hooks->len && watch_may_start(run); i++) {
        const struct hook *hook = &g_array_index(hooks, struct hook, i);
        const pid_t pid = hook_start(run, hook, err);

        if (pid == 0)
            return HOOK_ABORTS_JOB;

        const int32_t status = pid < 0 ? -1 : watch(run, PHASE_PROLOGUE, &pid, 1);
        if (status != 0 && watch_may_start(run)) {
            error_set(err, ERR_STATE, "its prologue %s ended with status %" PRId32, hook->path,
                      status);
            return status;
        }
    }
    return 0;
}

void hooks_run_epilogues(struct run *run, int32_t status, struct error *err)
{
    g_autoptr(GArray) hooks = list_hooks(run, "epilogue", run->job->epilogue);

    for (guint i = hooks->len; i-- > 0;) {
        struct hook hook = g_array_index(hooks, struct hook, i);

        hook.is_epilogue = true;
        hook.status = status;

        const pid_t pid = hook_start(run, &hook, err);
        if (pid > 0)
            watch(run, PHASE_EPILOGUE, &pid, 1);
    }
}
