#include "mom/staging.h"

#include "lib/base/units.h"
#include "live/removal.h"
#include "mom/claims.h"
#include "mom/copy.h"
#include "mom/environment.h"
#include "mom/ferry.h"
#include "mom/files.h"
#include "mom/folder_links.h"
#include "mom/job_folder.h"
#include "mom/staged_file.h"
#include "mom/undelivered.h"
#include "mom/watch.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CLAIM_INTERVAL (SECOND / 20)

struct staging {
    struct run *run;
    GArray *inputs, *outputs; /* of struct staged */
    struct ledger *ledger;    /* NULL until something may be made */
    struct snapshot *before;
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
        .before = snapshot_create(),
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

/* A script that leaves its private folder would read these in the place of its input. */
static void tell_namesakes(const struct staging *staging, const char *name, const char *remote)
{
    const struct run *run = staging->run;
    const char *const folders[] = { environment_start_folder(run), run->setting->home,
                                    run->job->work_folder };

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(folders[i], name, NULL);
        g_autofree char *line = g_strdup_printf(
            "PBS: %s is not the staged input, which was $PBS_JOBDIR/%s\n", path, name);

        if (*folders[i] && file_exists(path) && !is_same_file(path, remote) &&
            !strstr(staging->notes->str, line))
            g_string_append(staging->notes, line);
    }
}

/* own gets the name that it takes in the private folder. */
static int copy_input(const struct staging *staging, const struct staged *file, GHashTable *own,
                      struct error *err)
{
    const struct copying how = { .ledger = staging->ledger,
                                 .inputs = staging->before,
                                 .consumes = staging->run->setting->joined };
    g_autofree char *target = NULL;

    if (file->name) {
        g_autofree char *name = private_name(file);

        target = prepare_name(staging, name);
        tell_namesakes(staging, name, file->fetched_from ? file->fetched_from : file->remote);
        /* Two inputs may have one LOCAL: a folder, and a file to go in it. */
        if (is_real_folder(target) && !g_file_test(file->remote, G_FILE_TEST_IS_DIR)) {
            g_autofree char *folder = target;

            target = staged_target(staging->run, file->remote, folder);
        }
        g_hash_table_add(own, g_steal_pointer(&name));
    } else {
        target = staged_target(staging->run, file->remote, file->shared);
    }
    return copy_checked(file->remote, target, how, err);
}

/* A job that has changed its folder writes a relative name in the start folder, or at home. */
static void note_outside(const struct staging *staging, struct staged *file)
{
    const struct run *run = staging->run;

    if (file->name && (run->job->sandboxed || strcmp(file->name, ".") == 0))
        return;
    file->outside[0].path = g_strdup(file->shared);
    if (file->name && !is_same_file(run->setting->home, environment_start_folder(run)))
        file->outside[1].path = g_build_filename(run->setting->home, file->name, NULL);
    for (int i = 0; i < OUTSIDE_PLACES && file->outside[i].path; i++) {
        file->outside[i].existed = file_exists(file->outside[i].path);
        snapshot_add(staging->before, file->outside[i].path, ORIGIN_EARLIER);
    }
}

/* Through a link, what another job writes to such a file would pass for this one's output. */
static void copy_earlier_matches(const struct staging *staging, const struct staged *file,
                                 GHashTable *own)
{
    const char *start = environment_start_folder(staging->run);
    g_autoptr(GPtrArray) paths = staged_matches(file, start);
    g_autofree char *prefix = g_build_filename(start, "/", NULL);

    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        char *name = g_strdup(path + strlen(prefix));
        g_autofree char *copy = prepare_name(staging, name);
        struct stat status;
        struct error err;

        g_hash_table_add(own, name);
        /* The job did not ask for the file, which may be changing, so it runs without it. */
        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && !file_exists(copy) &&
            copy_checked(path, copy, (struct copying){ .ledger = staging->ledger }, &err) < 0)
            g_string_append_printf(staging->notes, "PBS: %s\n", err.message);
    }
}

/* The job works on a copy of an output that exists already. own gets its name. */
static int prepare_output(const struct staging *staging, const struct staged *file, GHashTable *own,
                          struct error *err)
{
    if (!file->name)
        return 0;

    /* No folder is made with a wildcard for its name. */
    g_autofree char *tame = g_strndup(file->name, strcspn(file->name, file->pattern ? "*?" : ""));
    g_autofree char *path = prepare_name(staging, tame);
    g_hash_table_add(own, g_strdup(file->name));
    claim_interest(staging->claims, file->shared);
    if (file->pattern && file->outside[0].path)
        copy_earlier_matches(staging, file, own);
    if (strcmp(tame, file->name) != 0 || !file->outside[0].existed ||
        !g_file_test(file->shared, G_FILE_TEST_EXISTS) || file_exists(path))
        return 0;
    if (copy_checked(file->shared, path, (struct copying){ .ledger = staging->ledger }, err) < 0)
        return -1;
    snapshot_add(staging->before, path, ORIGIN_EARLIER);
    return 0;
}

/* Where a wildcard is tried, in turn; NULL after the last. */
static const char *match_folder(const struct run *run, const struct staged *file, int turn)
{
    const char *const folders[] = { file->name ? run->job_folder : "",
                                    file->outside[0].path && file->name
                                        ? environment_start_folder(run)
                                        : NULL,
                                    file->outside[1].path ? run->setting->home : NULL, NULL };

    return folders[turn];
}

static void note_matches(const struct staging *staging, const struct staged *file)
{
    const char *folder;

    for (int turn = 0; file->pattern && (folder = match_folder(staging->run, file, turn)); turn++) {
        g_autoptr(GPtrArray) paths = staged_matches(file, folder);

        for (guint i = 0; i < paths->len; i++)
            snapshot_add(staging->before, paths->pdata[i], ORIGIN_EARLIER);
    }
}

/* Another job's file that a wildcard matches would pass for this one's output. */
static void link_start_folder(const struct staging *staging, GHashTable *own)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();

    for (guint i = 0; i < staging->outputs->len; i++)
        if (file_at(staging->outputs, i)->name && file_at(staging->outputs, i)->pattern)
            g_ptr_array_add(patterns, file_at(staging->outputs, i)->pattern);
    staging->run->links = folder_links_make(staging->run, staging->ledger, own, patterns);
}

static int place_inputs(struct staging *staging, struct error *err)
{
    struct run *run = staging->run;
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if ((!run->job->sandboxed && staging->inputs->len + staging->outputs->len == 0) ||
        !await_claims(staging))
        return 0;
    for (guint i = 0; i < staging->outputs->len; i++)
        note_outside(staging, file_at(staging->outputs, i));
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
        link_start_folder(staging, own);
    for (guint i = 0; i < staging->outputs->len; i++)
        note_matches(staging, file_at(staging->outputs, i));
    return 0;
}

int stage_in(struct staging *staging, struct error *err)
{
    struct run *run = staging->run;

    if (!run->setting->joined)
        return place_inputs(staging, err);

    const bool fetched = ferry_fetch(run, staging->inputs, err) == 0;
    const int result = !fetched ? -1 : run->stopped_with ? 0 : place_inputs(staging, err);

    ferry_drop_fetched(run);
    return result;
}

/* ---- Out ---- */

struct delivery {
    GPtrArray *spent; /* local copies that are to be removed */
    GPtrArray *made;
    guint matches; /* of the wildcard that is being delivered; else 0 */
};

/* On a joined node the courier works out the target, and REMOTE may or may not be on this disk. */
static int send_place(const struct staging *staging, const struct staged *file, struct place *place,
                      const char *target, const struct delivery *delivery, struct error *err)
{
    const struct copying how = { .displaced = staging->notes, .earlier = staging->before };
    const u_int index = (u_int)(file - file_at(staging->outputs, 0));
    struct shipment shipment = { { index, place->path, delivery->matches },
                                 how.earlier,
                                 .displaced = how.displaced };

    if (!staging->run->setting->joined)
        return copy_checked(place->path, target, how, err);
    if (ferry_ship(staging->run, &shipment, err) < 0)
        return -1;
    place->existed |=
        shipment.was_there && !(file->name && is_within(place->path, staging->run->job_folder));
    return 0;
}

static int copy_place(const struct staging *staging, const struct staged *file, struct place place,
                      const char *target, struct delivery *delivery, struct error *err)
{
    const struct tally tally = snapshot_tally(staging->before, place.path);
    const unsigned earlier = tally.of[ORIGIN_EARLIER];
    const bool private = file->name && is_within(place.path, staging->run->job_folder);
    g_autofree char *settled = settled_path(place.path);

    if (earlier > 0 && tally.of[ORIGIN_JOB] + tally.of[ORIGIN_INPUT] == 0)
        return error_set(err, ERR_STATE,
                         "Unable to copy file %s to %s: it is from before the job, which did not "
                         "write it",
                         private ? file->shared : place.path, file->remote);
    if (file->name && !private && !is_same_file(place.path, target) &&
        claim_has_rival(staging->claims, file->shared))
        return error_set(err, ERR_STATE,
                         "Unable to copy file %s to %s: it was written outside PBS_JOBDIR, and "
                         "may be another running job's",
                         place.path, file->remote);
    if (send_place(staging, file, &place, target, delivery, err) < 0)
        return -1;
    if (earlier > 0 && !is_same_file(file->shared, target))
        g_string_append_printf(staging->notes,
                               "PBS: what %s held before the job is not staged out with it\n",
                               file->shared);
    if (!place.existed &&
        (private ? is_within(settled, staging->run->job_folder) : !is_real_folder(place.path)))
        g_ptr_array_add(delivery->spent, g_steal_pointer(&settled));
    return 0;
}

/* The job's own among the matches, in the first folder that has any. */
static GPtrArray *find_written(const struct staging *staging, const struct staged *file)
{
    GPtrArray *written = g_ptr_array_new_with_free_func(g_free);
    const char *folder;

    for (int turn = 0; written->len == 0 && (folder = match_folder(staging->run, file, turn));
         turn++) {
        g_autoptr(GPtrArray) paths = staged_matches(file, folder);

        for (guint i = 0; i < paths->len; i++) {
            const struct tally tally = snapshot_tally(staging->before, paths->pdata[i]);

            if (tally.of[ORIGIN_JOB] + tally.of[ORIGIN_INPUT] > 0 &&
                !is_same_file(paths->pdata[i], file->remote))
                g_ptr_array_add(written, g_strdup(paths->pdata[i]));
        }
    }
    return written;
}

/* A match outside the private folder may be anybody's, so it is not removed. */
static int copy_matches(const struct staging *staging, const struct staged *file,
                        struct delivery *delivery, struct error *err)
{
    g_autoptr(GPtrArray) paths = find_written(staging, file);
    const bool into_folder = g_file_test(file->remote, G_FILE_TEST_IS_DIR);

    delivery->matches = paths->len;
    if (paths->len == 0 || (paths->len > 1 && !into_folder && !staging->run->setting->joined))
        return error_set(err, ERR_STATE, "Unable to copy file %s to %s: %s",
                         file->name ? file->name : file->shared, file->remote,
                         paths->len ? "several files match, and that is no folder"
                                    : "the job wrote no file that matches");
    for (guint i = 0; i < paths->len; i++) {
        char *path = paths->pdata[i];
        g_autofree char *name = g_path_get_basename(path);
        char *target = g_build_filename(file->remote, into_folder ? name : NULL, NULL);
        const bool stays = !file->name || !is_within(path, staging->run->job_folder);

        g_ptr_array_add(delivery->made, target);
        if (copy_place(staging, file, (struct place){ path, stays }, target, delivery, err) < 0)
            return -1;
    }
    return 0;
}

/* Where the job wrote it: a file at the first such place, and a folder at each. If it wrote
 * nowhere, the first place that has it. */
static int copy_output(const struct staging *staging, const struct staged *file,
                       struct delivery *delivery, struct error *err)
{
    g_autofree char *own =
        file->name ? g_canonicalize_filename(file->name, staging->run->job_folder) : NULL;
    const struct place places[] = { { own, false }, file->outside[0], file->outside[1] };
    g_autofree char *remote = settled_path(file->remote);
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(struct place));
    struct place fallback = places[own ? 0 : 1];
    char *target = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (!places[i].path || !file_exists(places[i].path))
            continue;

        const struct tally tally = snapshot_tally(staging->before, places[i].path);
        const bool folder = g_file_test(places[i].path, G_FILE_TEST_IS_DIR);
        g_autofree char *settled = settled_path(places[i].path);

        if (!file_exists(fallback.path))
            fallback = places[i];
        /* What is new around REMOTE has been delivered there by other jobs. */
        if (chosen->len > 0 && (!folder || is_within(remote, settled)))
            continue;
        if (tally.of[ORIGIN_JOB] > 0 || (folder && tally.of[ORIGIN_INPUT] > 0))
            g_array_append_val(chosen, places[i]);
    }
    if (file->pattern && !file_exists(fallback.path))
        return copy_matches(staging, file, delivery, err);
    delivery->matches = 0;
    if (chosen->len == 0)
        g_array_append_val(chosen, fallback);
    target = staged_target(staging->run, g_array_index(chosen, struct place, 0).path, file->remote);
    g_ptr_array_add(delivery->made, target);
    for (guint i = 0; i < chosen->len; i++)
        if (copy_place(staging, file, g_array_index(chosen, struct place, i), target, delivery,
                       err) < 0)
            return -1;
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
    struct delivery delivery = { spent, made, 0 };
    struct error err;

    staging->tried = staging->delivered = true;
    for (guint i = 0; i < staging->outputs->len; i++) {
        if (copy_output(staging, file_at(staging->outputs, i), &delivery, &err) < 0) {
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
    struct error err;

    if (run->job_folder && file_exists(run->job_folder)) {
        if (run->links)
            folder_links_pass_on_removals(run->links, staging->notes);
        ledger_drop_copies(staging->ledger, run->job_folder);
    }

    g_autoptr(GPtrArray) changed = ledger_undo(staging->ledger);
    for (guint i = 0; i < changed->len; i++)
        unlink(changed->pdata[i]);
    if (changed->len > 0)
        g_ptr_array_unref(ledger_undo(staging->ledger));
    if (!run->job_folder || !file_exists(run->job_folder))
        return;
    if (run->job->sandboxed) {
        remove_tree(run->job_folder, NULL, NULL);
    } else if (job_folder_hand_back(run, failures, &err) < 0) {
        g_string_append_printf(failures, "%s\n", err.message);
        undelivered_keep(run->setting, run->job->id, "files", run->job_folder, failures);
    }
}

static void tell_unstaged(const struct staging *staging, GString *failures)
{
    for (guint i = 0; i < staging->outputs->len; i++) {
        const struct staged *file = file_at(staging->outputs, i);

        if (file->outside[0].path && !staged_in_place(file) &&
            snapshot_tally(staging->before, file->shared).of[ORIGIN_JOB] > 0)
            g_string_append_printf(failures, "What was not staged out stays in %s\n", file->shared);
    }
}

static void tell_folder(const struct run *run, GString *notes)
{
    g_string_append_printf(
        notes, "PBS: the job ran in its private folder %s, with its staged files", run->job_folder);
    if (!run->job->sandboxed)
        g_string_append_printf(notes, " and links to those of %s", environment_start_folder(run));
    g_string_append(notes, "; the home folder is $HOME, and a staged file is $PBS_JOBDIR/NAME\n");
}

void staging_finish(struct staging *staging, bool failed, GString *failures)
{
    const struct run *run = staging->run;
    const bool nothing_due = staging->outputs->len == 0 && !run->job->sandboxed;

    if (staging->ledger && (staging->delivered || nothing_due))
        drop_work(staging, failures);
    else if (staging->ledger)
        keep_work(run->setting, run->job->id, run->job_folder, staging->ledger, failures);
    if (run->usage.session && !staging->tried)
        tell_unstaged(staging, failures);
    if (run->job_folder && run->usage.session && (failed || failures->len > 0))
        tell_folder(run, staging->notes);
    if (staging->notes->len > 0)
        dprintf(run->streams[STREAM_ERROR], "%s", staging->notes->str);
    if (staging->claims >= 0)
        close(staging->claims);
    g_clear_pointer(&staging->run->links, folder_links_destroy);
    ledger_close(staging->ledger);
    snapshot_destroy(staging->before);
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
