#include "mom/staging.h"

#include "lib/base/units.h"
#include "live/removal.h"
#include "mom/claims.h"
#include "mom/copy.h"
#include "mom/environment.h"
#include "mom/files.h"
#include "mom/job_folder.h"
#include "mom/staged_file.h"
#include "mom/undelivered.h"
#include "mom/watch.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CLAIM_INTERVAL (SECOND / 20)

struct staging {
    struct run *run;
    GArray *inputs, *outputs; /* of struct staged */
    struct ledger *ledger;    /* NULL until something may be made */
    int claims;
    bool tried, delivered; /* the outputs; all of them */
    GString *notes;        /* for the job's error stream */
};

static struct staged *file_at(const GArray *list, guint i)
{
    return &g_array_index(list, struct staged, i);
}

static bool any_is_private(const GArray *list)
{
    for (guint i = 0; i < list->len; i++)
        if (file_at(list, i)->name)
            return true;
    return false;
}

struct staging *staging_create(struct run *run)
{
    const mom_job *job = run->job;
    struct staging *staging = g_new(struct staging, 1);

    *staging = (struct staging){
        .run = run,
        .inputs = staged_list(run, job->inputs.inputs_val, job->inputs.inputs_len),
        .outputs = staged_list(run, job->outputs.outputs_val, job->outputs.outputs_len),
        .claims = -1,
        .notes = g_string_new(NULL),
    };
    return staging;
}

/* ---- In ---- */

static bool claim_list(const struct staging *staging, const GArray *list)
{
    for (guint i = 0; i < list->len; i++) {
        const struct staged *file = file_at(list, i);
        const bool one_file =
            list == staging->inputs && g_file_test(file->remote, G_FILE_TEST_IS_REGULAR);
        g_autofree char *path = one_file ? staged_target(staging->run, file->remote, file->shared)
                                         : g_strdup(file->shared);

        if (!file->name && !staged_in_place(file) && !claim_alone(staging->claims, path))
            return false;
    }
    return true;
}

/* All or none, so that two runs never wait for each other. */
static bool await_claims(struct staging *staging)
{
    staging->claims = claims_open(staging->run->setting);
    while (!claim_list(staging, staging->inputs) || !claim_list(staging, staging->outputs)) {
        claims_release(staging->claims);
        if (!watch_pause(staging->run, CLAIM_INTERVAL))
            return false;
    }
    return true;
}

/* The name that an input gets in the private folder, which has none of the user's folders yet. */
static char *private_name(const struct staged *file)
{
    g_autofree char *own = g_path_get_basename(file->remote);

    if (strcmp(file->name, ".") == 0)
        return g_steal_pointer(&own);
    if (file->into_folder || (g_file_test(file->shared, G_FILE_TEST_IS_DIR) &&
                              !g_file_test(file->remote, G_FILE_TEST_IS_DIR)))
        return g_build_filename(file->name, own, NULL);
    return g_strdup(file->name);
}

/* Makes the folders above it. Returns its path. */
static char *prepare_name(const struct staging *staging, const char *name)
{
    g_autofree char *above = g_path_get_dirname(name);

    job_folder_make_way(staging->run, staging->ledger, above);
    return g_canonicalize_filename(name, staging->run->job_folder);
}

/* own gets the names in the private folder that are not to show the user's files. */
static int copy_input(const struct staging *staging, const struct staged *file, GHashTable *own,
                      struct error *err)
{
    g_autofree char *target = NULL;

    if (file->name) {
        char *name = private_name(file);

        target = prepare_name(staging, name);
        g_hash_table_add(own, name);
        /* Two inputs may have one LOCAL: a folder, and a file to go in it. */
        if (is_real_folder(target) && !g_file_test(file->remote, G_FILE_TEST_IS_DIR)) {
            g_autofree char *folder = target;

            target = staged_target(staging->run, file->remote, folder);
        }
    } else {
        target = staged_target(staging->run, file->remote, file->shared);
    }
    return copy_checked(file->remote, target, (struct copying){ .ledger = staging->ledger }, err);
}

/* The job works on a copy of an output that exists already. */
static int prepare_output(const struct staging *staging, struct staged *file, GHashTable *own,
                          struct error *err)
{
    if (!file->name)
        return 0;

    g_autofree char *path = prepare_name(staging, file->name);
    g_hash_table_add(own, g_strdup(file->name));
    claim_interest(staging->claims, file->shared);
    if (staging->run->job->sandboxed || !file->found || file_exists(path))
        return 0;
    if (copy_checked(file->shared, path, (struct copying){ .ledger = staging->ledger }, err) < 0)
        return -1;
    file->seeded = tree_stamp(path);
    return 0;
}

static void note_outputs_found(const struct staging *staging)
{
    for (guint i = 0; i < staging->outputs->len; i++) {
        struct staged *file = file_at(staging->outputs, i);

        file->found = staged_stamp(file);
    }
}

int stage_in(struct staging *staging, struct error *err)
{
    struct run *run = staging->run;
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if ((!run->job->sandboxed && staging->inputs->len + staging->outputs->len == 0) ||
        !await_claims(staging))
        return 0;
    note_outputs_found(staging);
    staging->ledger = ledger_open(run->folder);
    if (run->job->sandboxed || any_is_private(staging->inputs) ||
        any_is_private(staging->outputs)) {
        if (job_folder_make(run, err) < 0)
            return -1;
        run->environment = g_environ_setenv(run->environment, "PBS_JOBDIR", run->job_folder, true);
    }
    for (guint i = 0; i < staging->inputs->len; i++)
        if (copy_input(staging, file_at(staging->inputs, i), own, err) < 0)
            return -1;
    for (guint i = 0; i < staging->outputs->len; i++)
        if (prepare_output(staging, file_at(staging->outputs, i), own, err) < 0)
            return -1;
    if (run->job_folder && !run->job->sandboxed && !g_hash_table_contains(own, "."))
        job_folder_link(run, staging->ledger, ".", own);
    return 0;
}

/* ---- Out ---- */

/* A job that has changed its folder writes a relative name in the start folder, or at home. */
static char *find_output(const struct run *run, const struct staged *file)
{
    if (!file->name)
        return g_strdup(file->shared);

    g_autofree char *own = g_build_filename(run->job_folder, file->name, NULL);
    g_autofree char *stamp = file->seeded ? tree_stamp(own) : NULL;
    g_autofree char *at_home = g_build_filename(run->setting->home, file->name, NULL);

    if (file->seeded)
        return g_strdup(g_strcmp0(stamp, file->seeded) == 0 ? file->shared : own);
    if (run->job->sandboxed || file_exists(own))
        return g_steal_pointer(&own);
    if (file_exists(file->shared))
        return g_strdup(file->shared);
    return g_strdup(file_exists(at_home) ? at_home : own);
}

/* For an output that is not in the private folder. */
static int check_origin(const struct staging *staging, const struct staged *file, const char *local,
                        struct error *err)
{
    g_autofree char *stamp = file->found ? tree_stamp(local) : NULL;

    if (stamp && strcmp(stamp, file->found) == 0)
        g_string_append_printf(staging->notes, "PBS: %s is staged out as it was before the job\n",
                               local);
    else if (file->name && claim_has_rival(staging->claims, file->shared))
        return error_set(err, ERR_STATE,
                         "Unable to copy file %s to %s: it was written outside PBS_JOBDIR, and "
                         "may be another running job's",
                         local, file->remote);
    return 0;
}

/* spent gets the local copy if it is to be removed, and made gets the new one. */
static int copy_output(const struct staging *staging, const struct staged *file, GPtrArray *spent,
                       GPtrArray *made, struct error *err)
{
    const struct run *run = staging->run;
    g_autofree char *local = find_output(run, file);
    g_autofree char *settled = settled_path(local);
    const bool shared = strcmp(local, file->shared) == 0;

    if (!(file->name && is_within(local, run->job_folder)) &&
        check_origin(staging, file, local, err) < 0)
        return -1;

    char *target = staged_target(run, local, file->remote);
    g_ptr_array_add(made, target);
    if (copy_checked(local, target, (struct copying){ .displaced = staging->notes }, err) < 0)
        return -1;
    if (shared ? !file->found && !is_real_folder(local) && !staged_in_place(file)
               : is_within(settled, run->job_folder))
        g_ptr_array_add(spent, g_steal_pointer(&settled));
    return 0;
}

static gboolean are_same_file(const void *first, const void *second)
{
    return is_same_file(first, second);
}

bool stage_out(struct staging *staging, GString *failures)
{
    g_autoptr(GPtrArray) spent = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
    struct error err;

    staging->tried = staging->delivered = true;
    for (guint i = 0; i < staging->outputs->len; i++) {
        if (copy_output(staging, file_at(staging->outputs, i), spent, made, &err) < 0) {
            g_string_append_printf(failures, "%s\n", err.message);
            staging->delivered = false;
        }
    }
    for (guint i = 0; staging->delivered && i < spent->len; i++)
        if (!g_ptr_array_find_with_equal_func(made, spent->pdata[i], are_same_file, NULL))
            remove_tree(spent->pdata[i], NULL, NULL);
    return staging->delivered;
}

/* ---- Clearing away ---- */

/* Inputs that the job has written to make way for the next run's, and so does its folder. */
static void keep_work(const struct setting *setting, const char *id, const char *job_folder,
                      const struct ledger *ledger, GString *failures)
{
    g_autoptr(GPtrArray) changed = ledger_undo(ledger);

    for (guint i = 0; i < changed->len; i++) {
        g_autofree char *name = g_path_get_basename(changed->pdata[i]);

        if (!job_folder || !is_within(changed->pdata[i], job_folder))
            undelivered_keep(setting, id, name, changed->pdata[i], failures);
    }
    if (changed->len > 0)
        g_ptr_array_unref(ledger_undo(ledger)); /* for the folders that they have left */
    if (job_folder && rmdir(job_folder) < 0 && file_exists(job_folder))
        undelivered_keep(setting, id, "files", job_folder, failures);
}

static void drop_work(const struct staging *staging, GString *failures)
{
    const struct run *run = staging->run;
    g_autoptr(GPtrArray) changed = ledger_undo(staging->ledger);
    struct error err;

    for (guint i = 0; i < changed->len; i++)
        unlink(changed->pdata[i]);
    if (changed->len > 0)
        g_ptr_array_unref(ledger_undo(staging->ledger));
    if (!run->job_folder || !file_exists(run->job_folder))
        return;
    if (run->job->sandboxed) {
        remove_tree(run->job_folder, NULL, NULL);
    } else if (job_folder_hand_back(run, staging->ledger, staging->notes, &err) < 0) {
        g_string_append_printf(failures, "%s\n", err.message);
        undelivered_keep(run->setting, run->job->id, "files", run->job_folder, failures);
    }
}

static void tell_unstaged(const struct staging *staging, GString *failures)
{
    for (guint i = 0; i < staging->outputs->len; i++) {
        const struct staged *file = file_at(staging->outputs, i);
        g_autofree char *stamp = staged_stamp(file);

        if (stamp && g_strcmp0(stamp, file->found) != 0)
            g_string_append_printf(failures, "What was not staged out stays in %s\n", file->shared);
    }
}

void staging_finish(struct staging *staging, GString *failures)
{
    const struct run *run = staging->run;
    const bool nothing_due = staging->outputs->len == 0 && !run->job->sandboxed;

    if (staging->ledger && (staging->delivered || nothing_due))
        drop_work(staging, failures);
    else if (staging->ledger)
        keep_work(run->setting, run->job->id, run->job_folder, staging->ledger, failures);
    if (run->usage.session && !staging->tried)
        tell_unstaged(staging, failures);
    if (staging->notes->len > 0)
        dprintf(run->streams[STREAM_ERROR], "%s", staging->notes->str);
    if (staging->claims >= 0)
        close(staging->claims);
    ledger_close(staging->ledger);
    g_array_unref(staging->inputs);
    g_array_unref(staging->outputs);
    g_string_free(staging->notes, true);
    g_free(staging);
}

void staging_salvage(const struct setting *setting, const char *id, const char *run_folder,
                     GString *failures)
{
    struct ledger *ledger = ledger_open(run_folder);
    g_autofree char *job_folder = job_folder_of(run_folder);

    keep_work(setting, id, job_folder, ledger, failures);
    ledger_close(ledger);
}
