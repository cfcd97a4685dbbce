#include "mom/environment.h"

#include "lib/base/dialect.h"
#include "lib/base/units.h"
#include "lib/base/variables.h"
#include "lib/script/job_values.h"
#include "lib/wire/locate.h"
#include "lib/wire/parts.h"
#include "live/login_path.h"
#include "live/path_mark.h"
#include "mom/interpreter.h"
#include "mom/lodging.h"
#include "mom/mpi.h"
#include "mom/temporary_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

/* What qsub -V, inside a job, passes on about that job and not this one. */
static const char stale_variables[] =
    "PBS_ARRAYID PBS_ARRAY_INDEX PBS_ARRAY_ID PBS_WALLTIME " PART_STANDS_FOR;

static const char *const only_torques[] = { "PBS_ARRAYID", "PBS_GPUFILE",   "PBS_MICFILE",
                                            "PBS_NP",      "PBS_NUM_NODES", "PBS_NUM_PPN",
                                            "PBS_VERSION", "PBS_VNODENUM",  "PBS_WALLTIME" };

static char *node_file(const struct run *run, u_int rank, const char *suffix)
{
    return g_strdup_printf("%s/" PART_NODE_FILE "%s", run->folder, rank, suffix);
}

static int write_file(const char *path, const GString *text, int mode, struct error *err)
{
    g_autoptr(GError) failure = NULL;

    if (g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_NONE, mode,
                                 &failure))
        return 0;
    unlink(path); /* on a full disk, the server needs that room to record this */
    return error_set(err, ERR_SYSTEM, "%s", failure->message);
}

static int write_gpu_file(const struct run *run, u_int rank, struct error *err)
{
    const mom_part *part = &run->job->parts.parts_val[rank];
    g_autofree char *path = node_file(run, rank, "gpu");
    g_autoptr(GString) text = g_string_new(NULL);

    for (u_int i = 0; i < part->hosts.hosts_len; i++) {
        const mom_host *host = &part->hosts.hosts_val[i];

        for (u_int j = 0; j < host->gpus.gpus_len; j++)
            g_string_append_printf(text, "%s-gpu%d\n", host->name, host->gpus.gpus_val[j]);
    }
    return text->len ? write_file(path, text, S_IRUSR | S_IWUSR, err) : 0;
}

static int64_t count_slots(const mom_part *part)
{
    int64_t slots = 0;

    for (u_int i = 0; i < part->hosts.hosts_len; i++)
        slots += part->hosts.hosts_val[i].slots;
    return slots;
}

static int64_t count_lines(const mom_part *part)
{
    int64_t lines = 0;

    for (u_int i = 0; i < part->lines.lines_len; i++)
        lines += part->lines.lines_val[i].count;
    return lines;
}

/* An Open MPI that was built for Torque opens the file of the job's id beside PBS_NODEFILE. That
 * is only a link, for the brackets of an array's id would trouble scripts. */
static int make_part_folder(const struct run *run, u_int rank, struct error *err)
{
    g_autofree char *nodes = node_file(run, rank, "");
    g_autofree char *folder = g_path_get_dirname(nodes);
    g_autofree char *link = g_build_filename(folder, run->job->id, NULL);
    g_autofree char *local = mpi_host_file(run, rank);
    g_autoptr(GString) text = g_string_new(NULL);

    if (mkdir(folder, S_IRWXU) < 0 || symlink(nodes, link) < 0)
        return error_set(err, ERR_SYSTEM, "cannot write %s: %s", link, g_strerror(errno));
    mpi_describe_hosts(text, count_lines(&run->job->parts.parts_val[rank]));
    return write_file(local, text, S_IRUSR | S_IWUSR, err);
}

int environment_write_files(const struct run *run, struct error *err)
{
    const mom_job *job = run->job;
    g_autofree char *script = g_build_filename(run->folder, RUN_SCRIPT, NULL);
    g_autoptr(GString) text = g_string_new_len(job->script.script_val, job->script.script_len);

    if (write_file(script, text, S_IRWXU, err) < 0 ||
        login_path_write(run->folder, run->setting->programs, err) < 0)
        return -1;
    for (u_int rank = 0; rank < job->parts.parts_len; rank++) {
        const mom_part *part = &job->parts.parts_val[rank];
        g_autofree char *path = node_file(run, rank, "");

        g_string_truncate(text, 0);
        for (u_int i = 0; i < part->lines.lines_len; i++)
            for (int line = 0; line < part->lines.lines_val[i].count; line++)
                g_string_append_printf(text, "%s\n",
                                       part->hosts.hosts_val[part->lines.lines_val[i].host].name);
        if (make_part_folder(run, rank, err) < 0 ||
            write_file(path, text, S_IRUSR | S_IWUSR, err) < 0 ||
            write_gpu_file(run, rank, err) < 0)
            return -1;
    }
    return 0;
}

/* Takes the value. The table maps a name to its whole entry. */
static void put(GHashTable *table, const char *name, char *value)
{
    g_hash_table_insert(table, g_strdup(name), g_strconcat(name, "=", value, NULL));
    g_free(value);
}

static void put_number(GHashTable *table, const char *name, int64_t value)
{
    put(table, name, g_strdup_printf("%" PRId64, value));
}

static void put_all(GHashTable *table, const char *const (*pairs)[2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        put(table, pairs[i][0], g_strdup(pairs[i][1]));
}

static void put_given(GHashTable *table, const char *list, const char *system)
{
    g_autofree char *entry = g_malloc(strlen(list) + 1);

    while (variable_read(&list, entry)) {
        char *value = entry;
        const char *name = strsep(&value, "=");

        if (value && *name && !word_listed(stale_variables, name) &&
            !(strcmp(name, "TMPDIR") == 0 && is_temporary_folder(value)))
            put(table, name,
                strcmp(name, "PATH") == 0 ? path_without_other_marks(value, system)
                                          : g_strdup(value));
    }
}

static void put_place(GHashTable *table, const struct run *run, u_int rank)
{
    const mom_job *job = run->job;
    const mom_part *part = &job->parts.parts_val[rank];
    const bool as_asked = job->asked_nodes > 0 && job->parts.parts_len == 1;
    GString *layout = g_string_new(NULL);

    for (u_int i = 0; i < job->parts.parts_len; i++)
        g_string_append_printf(layout, "%s%s:%" PRId64, i ? "," : "", job->parts.parts_val[i].site,
                               count_slots(&job->parts.parts_val[i]));
    put(table, "PBSGRID_LAYOUT", g_string_free(layout, false));
    put(table, "PBSGRID_SITE", g_strdup(part->site));
    put_number(table, PART_RANK, rank);
    put_number(table, "PBS_TASKNUM", rank + 1);
    put_number(table, PART_COUNT, job->parts.parts_len);
    put(table, "PBS_NODEFILE", node_file(run, rank, ""));
    put(table, "PBS_GPUFILE", node_file(run, rank, "gpu"));
    put(table, "PBS_MICFILE", node_file(run, rank, "mic"));
    put_number(table, "PBS_NP", count_slots(part));
    put_number(table, "PBS_NUM_NODES", as_asked ? job->asked_nodes : (int)part->hosts.hosts_len);
    put_number(table, "PBS_NUM_PPN", as_asked ? job->asked_ppn : part->hosts.hosts_val[0].slots);
    put_number(table, "NCPUS", part->threads ? part->threads : part->hosts.hosts_val[0].slots);
    if (part->threads)
        put_number(table, "OMP_NUM_THREADS", part->threads);
    if (run->temporary_folder)
        put(table, "TMPDIR", g_strdup(run->temporary_folder));
}

static void put_identity(GHashTable *table, const struct run *run)
{
    const mom_job *job = run->job;
    const char *const fixed[][2] = {
        { "PBS_JOBID", job->id },
        { "PBS_JOBNAME", job->name },
        { "PBS_QUEUE", job->queue },
        { "PBS_JOBDIR", run->job_folder ? run->job_folder : run->setting->home },
        { "PBS_ENVIRONMENT", *job->terminal ? "PBS_INTERACTIVE" : "PBS_BATCH" },
        { "ENVIRONMENT", "BATCH" },
        { "PBS_NODENUM", "0" },
        { "PBS_VNODENUM", "0" },
        { "PBS_JOBCOOKIE", run->cookie },
        { "PBS_VERSION", "TORQUE-" TORQUE_VERSION },
        { "PBSGRID_DIR", run->setting->commands },
        { PART_FOLDER, run->folder },
    };

    put_all(table, fixed, G_N_ELEMENTS(fixed));
    if (run->setting->lodging) {
        put(table, "PBS_DEFAULT", g_strdup(run->setting->lodging->server));
        put(table, LOCATE_DIALECT_VARIABLE, g_strdup(dialect_name((enum dialect)job->dialect)));
    }
    put_number(table, "PBS_MOMPORT", run->task_port);
    if (run->steering.walltime > 0)
        put_number(table, "PBS_WALLTIME", run->steering.walltime / SECOND);
    if (job->index < 0)
        return;
    put_number(table, "PBS_ARRAYID", job->index);
    put_number(table, "PBS_ARRAY_INDEX", job->index);
    put(table, "PBS_ARRAY_ID",
        g_strdup_printf("%.*s[%s", (int)strcspn(job->id, "["), job->id, strchr(job->id, ']')));
}

static void keep_to_dialect(GHashTable *table, const struct run *run)
{
    for (size_t i = 0; run->job->dialect == DIALECT_OPENPBS && i < G_N_ELEMENTS(only_torques); i++)
        g_hash_table_remove(table, only_torques[i]);
}

static const char *value_in(GHashTable *table, const char *name)
{
    const char *entry = g_hash_table_lookup(table, name);

    return entry ? entry + strlen(name) + 1 : NULL;
}

static gboolean is_mpi_file_in(void *name, void *entry, void *folder)
{
    return (strstr(name, "_MCA_") && strstr(entry, folder)) || mpi_is_about_machines(entry);
}

/* What qsub -V passed on from another job's defaults would name that job's files, and suit its
 * machines. */
static void put_mpi_defaults(GHashTable *table, const struct run *run, u_int rank)
{
    g_auto(GStrv) entries = mpi_variables(run, rank);
    const char *other_run = value_in(table, PART_FOLDER);

    if (other_run && *other_run)
        g_hash_table_foreach_remove(table, is_mpi_file_in, (void *)other_run);
    for (char **entry = entries; *entry; entry++) {
        char *value = *entry;
        const char *name = strsep(&value, "=");

        if (!g_hash_table_contains(table, name))
            put(table, name, g_strdup(value));
    }
}

/* An account's shell may be one that refuses, or that cannot run PBS scripts. */
static const char *choose_shell(const struct run *run, const char *submitters)
{
    const char *const shells[] = { run->setting->shell, submitters, g_getenv("SHELL") };

    if (*run->job->shell)
        return run->job->shell;
    for (size_t i = 0; i < G_N_ELEMENTS(shells); i++)
        if (shells[i] && shell_kind_of(shells[i]) != SHELL_NONE && access(shells[i], X_OK) == 0)
            return shells[i];
    return "/bin/sh";
}

const char *environment_shell(const struct run *run)
{
    return choose_shell(run, g_environ_getenv(run->environment, "PBS_O_SHELL"));
}

const char *environment_start_folder(const struct run *run)
{
    const char *asked = g_environ_getenv(run->environment, "PBS_O_INITDIR");

    return asked ? asked : run->setting->home;
}

static GHashTable *table_of_given(const struct run *run)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const char *const defaults[][2] = {
        { "HOME", run->setting->home },
        { "LOGNAME", run->job->user },
        { "USER", run->job->user },
    };

    put_all(table, defaults, G_N_ELEMENTS(defaults));
    put_given(table, run->job->variables, run->setting->system);
    return table;
}

static GStrv entries_of(GHashTable *table)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    GHashTableIter iter;
    void *entry;

    g_hash_table_iter_init(&iter, table);
    while (g_hash_table_iter_next(&iter, NULL, &entry))
        g_strv_builder_add(builder, entry);
    return g_strv_builder_end(builder);
}

GStrv environment_for(const struct run *run, u_int rank)
{
    g_autoptr(GHashTable) table = table_of_given(run);

    put_mpi_defaults(table, run, rank);
    if (!g_hash_table_contains(table, "SHELL"))
        put(table, "SHELL", g_strdup(choose_shell(run, value_in(table, "PBS_O_SHELL"))));
    put_identity(table, run);
    put_place(table, run, rank);
    keep_to_dialect(table, run);
    return entries_of(table);
}

GStrv environment_anywhere(const struct run *run)
{
    g_autoptr(GHashTable) table = table_of_given(run);

    put_identity(table, run);
    keep_to_dialect(table, run);
    return entries_of(table);
}

/* How much of the path's beginning names a folder as it stands. */
static size_t literal_length(const char *path, const char *folder)
{
    size_t length = 0;

    while (path[length] && strchr(path + length, '$')) {
        const size_t end = (size_t)(strchrnul(path + length + 1, '/') - path);
        g_autofree char *part = g_strndup(path, end);
        g_autofree char *whole = g_build_filename(*path == '/' ? "" : folder, part, NULL);

        if (!g_file_test(whole, G_FILE_TEST_IS_DIR))
            break;
        length = end;
    }
    return length;
}

char *environment_path(GStrv environment, const char *path, const char *folder)
{
    g_autoptr(GString) text = g_string_new_len(path, (gssize)literal_length(path, folder));

    for (path += text->len; *path;) {
        const bool braced = g_str_has_prefix(path, "${");
        const size_t length = *path == '$' ? strspn(path + 1 + braced, NAME_CHARACTERS) : 0;
        g_autofree char *name = length ? g_strndup(path + 1 + braced, length) : NULL;
        const char *value = name && (!braced || path[2 + length] == '}')
                                ? g_environ_getenv(environment, name)
                                : NULL;

        g_string_append_len(text, value ? value : path, value ? -1 : 1);
        path += value ? length + (braced ? strlen("${}") : 1) : 1;
    }
    return g_build_filename(g_path_is_absolute(text->str) ? "" : folder, text->str, NULL);
}
