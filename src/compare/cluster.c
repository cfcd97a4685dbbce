#include "compare/cluster.h"

#include "text/whole_file.h"
#include "text/wording.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_PAUSE (SECOND / 10)
#define LONGEST_PAUSE (30 * SECOND)
#define MAX_FAILED_QUERIES 20
/* Torque makes an array's members after qsub has returned. These pauses come to two minutes. */
#define MAX_EMPTY_QUERIES 27

/* qstat's exit status for a job that is gone: Torque's and PBS Pro's, and PBS Pro's with history.
 */
#define QSTAT_UNKNOWN_JOB 153
#define QSTAT_FINISHED_JOB 35

#define KEY_END "END"

struct array_job {
    const struct cluster_job *cluster;
    struct cells *cells;
    /* From the folder and the cells. A queue reuses ids, and this tells our job from another. It is
     * short enough for qstat to show it whole. */
    char name[12];
    char *id;
    char *home; /* the Slurm cluster that has it, if sbatch named one */
    char *script_path, *record_path;
    GArray *due; /* of cells' numbers; they are dealt to the tasks in turn */
    guint tasks;
};

/* Returns the exit status with err set unless that is 0, or -1. The caller frees *output. */
static int run_command(const char *const *words, char **output, struct error *err)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *complaint = NULL;
    int status;

    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, output,
                      &complaint, &status, &failure))
        return error_set(err, ERR_SYSTEM, "--cluster needs %s on the PATH: %s", words[0],
                         failure->message);
    if (status != 0)
        error_set(err, ERR_SYSTEM, "%s failed: %s", words[0], g_strstrip(complaint));
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static char *log_path(const struct array_job *job, guint task)
{
    return g_strdup_printf("%s/%s-%u.log", job->cells->folder, job->name, task);
}

/* ---- Submitting ---- */

static void add_word(GString *script, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);

    g_string_append_printf(script, " %s", quoted);
}

static int write_script(const struct array_job *job, struct error *err)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *program = g_file_read_link("/proc/self/exe", &failure);
    g_autofree char *here = g_get_current_dir();
    g_autofree char *logs = g_build_filename(job->cells->folder, job->name, NULL);
    g_autoptr(GString) script = g_string_new("#!/bin/sh\n");

    if (!program)
        return error_set(err, ERR_SYSTEM, "%s", failure->message);
    g_string_append(script, job->cluster->kind == CLUSTER_SLURM
                                ? "task=$SLURM_ARRAY_TASK_ID\n"
                                : "task=${PBS_ARRAYID:-${PBS_ARRAY_INDEX:-0}}\n");
    g_string_append(script, "exec >>");
    add_word(script, logs);
    g_string_append(script, "\"-$task.log\" 2>&1\ncd");
    add_word(script, here);
    g_string_append(script, " || exit\nrun() {\n   ");
    add_word(script, program);
    g_string_append(script, " compare --" CLUSTER_TASK_OPTION);
    for (char *const *argument = job->cluster->arguments; *argument; argument++)
        add_word(script, *argument);
    g_string_append(script, "\n}\ncase $task in\n");
    for (guint task = 0; task < job->tasks; task++) {
        g_string_append_printf(script, "%u) run <<" KEY_END "\n", task);
        for (guint i = task; i < job->due->len; i += job->tasks)
            g_string_append_printf(script, "%s\n",
                                   job->cells->items[g_array_index(job->due, guint, i)].key);
        g_string_append(script, KEY_END "\n;;\n");
    }
    g_string_append(script, "esac\n");
    return whole_file_write(job->script_path, script->str, err);
}

#define ADD(words, ...) g_ptr_array_add(words, g_strdup_printf(__VA_ARGS__))

/* Slurm adds to the log why it ended a task. */
static void add_sbatch(const struct array_job *job, GPtrArray *words)
{
    g_autoptr(GString) folder = g_string_new(job->cells->folder);

    g_string_replace(folder, "%", "%%", 0);
    ADD(words, "sbatch");
    ADD(words, "--parsable");
    ADD(words, "--array=0-%u", job->tasks - 1);
    ADD(words, "--open-mode=append");
    ADD(words, "--output=%s/%s-%%a.log", folder->str, job->name);
}

/* Torque and PBS Pro spell an array differently, and PBS Pro has none of one task. */
static void add_qsub(const struct array_job *job, GPtrArray *words)
{
    g_autofree char *version = NULL;
    const bool pro =
        run_command((const char *[]){ "qsub", "--version", NULL }, &version, NULL) == 0 &&
        strstr(version, "pbs_version");

    for (const char *const *word =
             (const char *[]){ "qsub", "-S", "/bin/sh", "-j", "oe", "-o", "/dev/null", NULL };
         *word; word++)
        ADD(words, "%s", *word);
    if (job->tasks > 1) {
        ADD(words, "%s", pro ? "-J" : "-t");
        ADD(words, "0-%u", job->tasks - 1);
    }
}

static void remove_logs(const struct array_job *job)
{
    g_autoptr(GDir) folder = g_dir_open(job->cells->folder, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(job->cells->folder, name, NULL);

        if (g_str_has_prefix(name, job->name) && g_str_has_suffix(name, ".log"))
            unlink(path);
    }
}

/* A site's wrapper may print more before the id, and Slurm may add a cluster's name after it. */
static void take_id(struct array_job *job, char *output)
{
    const char *line = strrchr(g_strstrip(output), '\n');

    line = line ? line + 1 : output;

    const size_t length = strcspn(line, ";");

    g_free(job->id);
    g_free(job->home);
    job->id = g_strndup(line, length);
    job->home = line[length] && line[length + 1] ? g_strdup(line + length + 1) : NULL;
}

static int submit(struct array_job *job, struct error *err)
{
    const bool slurm = job->cluster->kind == CLUSTER_SLURM;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *output = NULL;

    (slurm ? add_sbatch : add_qsub)(job, words);
    for (char *const *option = job->cluster->submit_options; option && *option; option++)
        ADD(words, "%s", *option);
    /* Last, so that no option gives the job another name. */
    ADD(words, "%s", slurm ? "-J" : "-N");
    ADD(words, "%s", job->name);
    ADD(words, "%s", job->script_path);
    g_ptr_array_add(words, NULL);
    remove_logs(job);
    if (write_script(job, err) < 0 ||
        run_command((const char *const *)words->pdata, &output, err) != 0)
        return -1;
    take_id(job, output);
    if (!g_ascii_isdigit(*job->id))
        return error_set(err, ERR_SYSTEM, "%s printed no job id", (char *)words->pdata[0]);
    return whole_file_write(job->record_path, output, err);
}

/* ---- Waiting ---- */

/* A row of qstat ends with the state and the queue. */
static bool lists_unfinished(const char *table, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("%s.* [^CFX ] +\\S+ *$", name);

    return g_regex_match_simple(pattern, table, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

enum presence {
    JOB_PRESENT, /* a task is queued or running */
    JOB_GONE,
    JOB_UNLISTED, /* the server knows it, and lists no task of it */
    JOB_UNTOLD,   /* the cluster does not answer */
};

/* A row begins with an id, and a heading such as squeue's "CLUSTER: far" does not. */
static bool has_rows(const char *table)
{
    return g_regex_match_simple("^ *[0-9]", table, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static enum presence find_job(const struct array_job *job, struct error *err)
{
    g_autofree char *output = NULL;

    if (job->cluster->kind == CLUSTER_SLURM) {
        g_autofree char *home = job->home ? g_strconcat("--clusters=", job->home, NULL) : NULL;
        const char *const words[] = { "squeue", "--noheader", "--all", "--format=%F",
                                      "--name", job->name,    home,    NULL };

        if (run_command(words, &output, err) != 0)
            return JOB_UNTOLD;
        return has_rows(output) ? JOB_PRESENT : JOB_GONE;
    }

    const int status = run_command((const char *[]){ "qstat", "-t", job->id, NULL }, &output, err);

    if (status == QSTAT_UNKNOWN_JOB || status == QSTAT_FINISHED_JOB)
        return JOB_GONE;
    if (status != 0)
        return JOB_UNTOLD;
    if (!has_rows(output))
        return JOB_UNLISTED;
    return lists_unfinished(output, job->name) ? JOB_PRESENT : JOB_GONE;
}

G_GNUC_PRINTF(2, 3) static void announce(const struct array_job *job, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    job->cluster->announce(text, job->cluster->progress.context);
}

/* Until every cell is there, or the job has left the queue. A busy scheduler may miss a query. */
static int await(const struct array_job *job, struct error *err)
{
    const struct progress progress = job->cluster->progress;
    int32_t failures = 0;
    int32_t patience = MAX_EMPTY_QUERIES;

    for (int64_t pause = FIRST_PAUSE;; pause = MIN(pause + pause / 4, LONGEST_PAUSE)) {
        const enum presence presence = find_job(job, err);
        const guint done = cells_collect(job->cells);

        if (done == job->cells->count || presence == JOB_GONE ||
            (presence == JOB_UNLISTED && patience-- == 0))
            return 0;
        failures = presence == JOB_UNTOLD ? failures + 1 : 0;
        if (failures == MAX_FAILED_QUERIES)
            return error_prefix(
                err, "job %s may still be running; run this again to wait for it: ", job->id);
        if (progress.report)
            progress.report("replays", done, job->cells->count, progress.context);
        g_usleep((gulong)pause);
    }
}

static int rejoin(struct array_job *job, struct error *err)
{
    g_autofree char *record = NULL;

    if (!g_file_get_contents(job->record_path, &record, NULL, NULL))
        return 0;
    take_id(job, record);

    const enum presence presence = find_job(job, err);

    if (presence == JOB_UNTOLD)
        return error_prefix(err,
                            "cannot tell whether job %s has ended (if so, delete %s): ", job->id,
                            job->record_path);
    if (presence == JOB_GONE)
        return 0;
    announce(job, "waiting for job %s, which an earlier run submitted", job->id);
    return await(job, err);
}

/* ---- Afterwards ---- */

static char *explain_failure(const struct array_job *job, guint task)
{
    g_autofree char *path = log_path(job, task);
    g_autofree char *log = NULL;

    if (!g_file_get_contents(path, &log, NULL, NULL))
        return g_strdup_printf("task %u of job %s left no log: it never started, or its node does "
                               "not share %s",
                               task, job->id, job->cells->folder);

    const char *last = strrchr(g_strstrip(log), '\n');

    return g_strdup_printf("task %u of job %s left no result: %s (see %s)", task, job->id,
                           last   ? last + 1
                           : *log ? log
                                  : "it was ended before it said why",
                           path);
}

static int run_missing(struct array_job *job, struct error *err)
{
    bool complete = true;

    cells_collect(job->cells);
    for (guint i = 0; i < job->cells->count; i++)
        if (!job->cells->items[i].done)
            g_array_append_val(job->due, i);
    job->tasks = MIN(job->due->len, job->cluster->max_tasks);
    if (job->tasks > 0) {
        if (submit(job, err) < 0)
            return -1;
        announce(job, "submitted job %s: %u replay%s in %u task%s", job->id, job->due->len,
                 plural(job->due->len), job->tasks, plural(job->tasks));
        if (await(job, err) < 0)
            return -1;
    }
    for (guint i = 0; i < job->due->len; i++) {
        struct cell *cell = &job->cells->items[g_array_index(job->due, guint, i)];

        if (!cell->done) {
            cell->failure = explain_failure(job, i % MAX(job->tasks, 1));
            cell->failure_code = ERR_SYSTEM;
            complete = false;
        }
    }
    unlink(job->record_path);
    if (complete) {
        remove_logs(job);
        unlink(job->script_path);
    }
    return 0;
}

static void name_job(struct array_job *job)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *folder = g_canonicalize_filename(job->cells->folder, NULL);

    g_checksum_update(digest, (const guchar *)folder, -1);
    for (guint i = 0; i < job->cells->count; i++)
        g_checksum_update(digest, (const guchar *)job->cells->items[i].key, CELL_KEY_LENGTH);
    g_snprintf(job->name, sizeof job->name, "cmp%.7s", g_checksum_get_string(digest));
    job->script_path = g_strdup_printf("%s/%s.sh", job->cells->folder, job->name);
    job->record_path = g_strdup_printf("%s/%s.%s", job->cells->folder, job->name,
                                       job->cluster->kind == CLUSTER_SLURM ? "slurm" : "pbs");
}

int cluster_run(const struct cluster_job *cluster, struct cells *cells, struct error *err)
{
    g_autoptr(GArray) due = g_array_new(FALSE, FALSE, sizeof(guint));
    struct array_job job = { .cluster = cluster, .cells = cells, .due = due };

    name_job(&job);

    const bool finished = cells_collect(cells) == cells->count;
    const int status = !finished && rejoin(&job, err) < 0 ? -1 : run_missing(&job, err);

    g_free(job.id);
    g_free(job.home);
    g_free(job.script_path);
    g_free(job.record_path);
    return status;
}

int cluster_choose_cells(struct cells *cells, const char *keys, struct error *err)
{
    g_auto(GStrv) lines = g_strsplit(keys, "\n", -1);
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);

    for (char **line = lines; *line; line++)
        if (**line)
            g_hash_table_add(wanted, *line);
    for (guint i = 0; i < cells->count; i++)
        cells->items[i].passed_over = !g_hash_table_remove(wanted, cells->items[i].key);
    if (g_hash_table_size(wanted) > 0)
        return error_set(err, ERR_STATE,
                         "the workload, a grid file or the program has changed since the job was "
                         "submitted");
    return 0;
}
