/* script.c - the shell script that runs a Globus job. */
#include "text/shell_text.h"
#include "workload/rsl/translation.h"

#include <inttypes.h>

#define RANK_VARIABLE "PBSGRID_RANK"

static const char *local_path(const struct translation *job, const char *name, const char *given)
{
    if (path_of(given) != given && !g_str_has_prefix(given, "file:"))
        job_request_warn(job->request, find(job, name)->line,
                         "the host in %s ignored: its path is taken to be local", given);
    return path_of(given);
}

/* The files of stdout or stderr, each after a space. The job's own output stands for the cache. */
static int32_t list_destinations(const struct translation *job, const char *name, GString *files)
{
    const struct rsl_relation *relation = find(job, name);
    int32_t count = 0;

    for (guint i = 0; relation && i < relation->values->len; i++) {
        const GPtrArray *list = list_at(relation->values, i);
        const char *given = list ? text_at(list, 0) : text_at(relation->values, i);

        if (!g_str_has_prefix(given, RSL_CACHE)) {
            shell_append(files, " ", local_path(job, name, given));
            count++;
        }
    }
    return count;
}

static void write_command(const struct translation *job, int64_t count, GString *text)
{
    const struct rsl_relation *arguments = find(job, "arguments");
    const char *program = local_path(job, "executable", word_of(job, "executable"));

    if (type_is(job, "mpi"))
        g_string_append_printf(text, " mpiexec -n %" PRId64, count);
    shell_append(text, g_path_is_absolute(program) ? " " : " ./", program);
    for (guint i = 0; arguments && i < arguments->values->len; i++)
        shell_append(text, " ", text_at(arguments->values, i));
    if (find(job, "stdin"))
        shell_append(text, " <", local_path(job, "stdin", word_of(job, "stdin")));
}

/* A pipeline has the status of its last command, so the program's travels on descriptor 4. */
static void write_process(const struct translation *job, int64_t count, GString *text)
{
    g_autoptr(GString) command = g_string_new(NULL);
    g_autoptr(GString) outputs = g_string_new(NULL);
    g_autoptr(GString) errors = g_string_new(NULL);
    const int32_t output_count = list_destinations(job, "stdout", outputs);
    const int32_t error_count = list_destinations(job, "stderr", errors);

    write_command(job, count, command);
    if (output_count <= 1 && error_count <= 1) {
        g_string_append_printf(text, "    exec%s%s%s%s%s\n", command->str,
                               output_count ? " >>" : "", outputs->str, error_count ? " 2>>" : "",
                               errors->str);
        return;
    }
    g_string_append_printf(text,
                           "    exec 3>&1\n"
                           "    exit \"$( { { {%s 4>&-; echo $? >&4; } %s%s; } %s%s; } 4>&1 )\"\n",
                           command->str, output_count ? "| tee >/dev/null -a --" : ">&3",
                           outputs->str, error_count ? "2>&1 | tee >/dev/null -a --" : "",
                           errors->str);
}

static int write_environment(const struct translation *job, GString *text)
{
    const struct rsl_relation *relation = find(job, "environment");
    const struct rsl_relation *libraries = find(job, "librarypath");

    if (job->scratch) {
        shell_append(text, "    export SCRATCH_DIRECTORY=", job->scratch);
        g_string_append_c(text, '\n');
    }
    for (guint i = 0; relation && i < relation->values->len; i++) {
        const GPtrArray *pair = list_at(relation->values, i);

        if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*\\z", text_at(pair, 0), 0, 0)) {
            error_set(job->err, ERR_INVALID, "\"%s\" is no name for a variable", text_at(pair, 0));
            return blame(job, relation);
        }
        g_string_append_printf(text, "    export %s", text_at(pair, 0));
        shell_append(text, "=", text_at(pair, 1));
        g_string_append_c(text, '\n');
    }
    for (guint i = 0; libraries && i < libraries->values->len; i++) {
        shell_append(text, "    export LD_LIBRARY_PATH=\"${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}\"",
                     text_at(libraries->values, i));
        g_string_append_c(text, '\n');
    }
    return 0;
}

/* From the folder of submission, if it is relative. */
static char *job_path(const struct translation *job, const char *given)
{
    const char *directory = word_of(job, "directory");
    const char *path = path_of(given);

    return g_build_filename(directory && !g_path_is_absolute(path) ? directory : "", path, NULL);
}

static bool in_scratch(const struct translation *job, const char *path)
{
    return job->scratch && g_str_has_prefix(path, job->scratch);
}

/* The scratch folder is there only while the script runs, so its files are staged beside it. */
char *rsl_staged_path(const struct translation *job, const char *given)
{
    g_autofree char *path = job_path(job, given);

    if (!in_scratch(job, path))
        return g_build_filename(g_path_is_absolute(path) ? "" : STAGED_FOLDER, path, NULL);

    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, path, -1);

    return g_strconcat(job->scratch, ".", digest, NULL);
}

/* A line that only the site of that rank runs. second may be NULL. */
static void write_step(GString *text, guint rank, const char *command, const char *first,
                       const char *second)
{
    g_string_append_printf(text, "[ \"${" RANK_VARIABLE ":-0}\" = %u ] && %s --", rank, command);
    shell_append(text, " ", first);
    shell_append(text, " ", second);
    g_string_append_c(text, '\n');
}

static void write_moves(const struct translation *job, guint rank, const char *name, bool inwards)
{
    const struct rsl_relation *relation = find(job, name);

    for (guint i = 0; relation && i < relation->values->len; i++) {
        const char *given = text_at(list_at(relation->values, i), inwards);
        g_autofree char *path = job_path(job, given);
        g_autofree char *staged = rsl_staged_path(job, given);

        if (in_scratch(job, path))
            write_step(inwards ? job->calls : job->clean_ups, rank, "mv", inwards ? staged : path,
                       inwards ? path : staged);
    }
}

static void write_scratch(const struct translation *job, guint rank)
{
    write_step(job->calls, rank, "mkdir -p", job->scratch, NULL);
    write_moves(job, rank, "filestagein", true);
    write_moves(job, rank, "filestageinshared", true);
    write_moves(job, rank, "filestageout", false);
    write_step(job->clean_ups, rank, "rm -rf", job->scratch, NULL);
}

/* Stage-out comes after the script, and removes its files itself. */
static void write_clean_up(const struct translation *job, guint rank)
{
    const struct rsl_relation *files = find(job, "filecleanup");
    const struct rsl_relation *staged = find(job, "filestageout");
    g_autoptr(GHashTable) spared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; staged && i < staged->values->len; i++) {
        g_autofree char *path = job_path(job, text_at(list_at(staged->values, i), 0));

        g_hash_table_add(spared, g_canonicalize_filename(path, NULL));
    }
    for (guint i = 0; files && i < files->values->len; i++) {
        g_autofree char *path = job_path(job, text_at(files->values, i));
        g_autofree char *canonical = g_canonicalize_filename(path, NULL);

        if (!g_hash_table_contains(spared, canonical))
            write_step(job->clean_ups, rank, "rm -f", path, NULL);
    }
}

/* A function that is one process of the part, and the line that starts as many as it has. */
int rsl_script_add_part(const struct translation *job, guint number, guint rank, int64_t count)
{
    GString *text = job->functions;

    g_string_append_printf(text, "part%u() {\n", number);
    if (find(job, "directory")) {
        shell_append(text, "    cd -- ", word_of(job, "directory"));
        g_string_append(text, " || exit\n");
    }
    if (write_environment(job, text) < 0)
        return -1;
    write_process(job, count, text);
    g_string_append(text, "}\n");
    if (job->scratch)
        write_scratch(job, rank);
    g_string_append_printf(job->calls, "start part%u %u %" PRId64 "\n", number, rank,
                           type_is(job, "multiple") ? count : 1);
    write_clean_up(job, rank);
    return 0;
}

/* The job fails with the status of its last process to fail. */
void rsl_script_write(const struct translation *job, GString *script)
{
    g_string_append_printf(script,
                           SHELL_PREAMBLE
                           "start() {\n"
                           "    [ \"${" RANK_VARIABLE ":-0}\" = \"$2\" ] || return 0\n"
                           "    started=0\n"
                           "    while [ $((started += 1)) -le \"$3\" ]; do\n"
                           "        \"$1\" & processes=\"$processes $!\"\n"
                           "    done\n"
                           "}\n"
                           "%sprocesses= status=0\n%s"
                           "for process in $processes; do wait \"$process\" || status=$?; done\n"
                           "%sexit \"$status\"\n",
                           job->functions->str, job->calls->str, job->clean_ups->str);
}
