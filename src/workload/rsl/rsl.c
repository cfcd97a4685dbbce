#include "workload/rsl/rsl.h"

#include "batch/attributes/attribute_list.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"
#include "resource/shape.h"
#include "text/shell_text.h"

#include <inttypes.h>
#include <string.h>

#define WARNINGS_MAX 100
#define RANK_VARIABLE "PBSGRID_RANK"

static const char words[] = "executable directory stdin stdout stderr count hostcount maxtime "
                            "maxwalltime maxcputime memory minmemory maxmemory queue project "
                            "jobtype jobname resourcemanagercontact";
static const char lists[] = "arguments environment filestagein filestageinshared filestageout";

struct translation {
    struct job_request *request;
    struct error *err;
    GHashTable *given; /* the present part's relations, by name */
    GPtrArray *labels; /* one for each site, in the order of rank */
    GString *select, *functions, *calls;
    bool scattered; /* every part so far gives its number of hosts */
    int64_t minutes;
    int32_t time_line;
};

static const struct rsl_relation *find(const struct translation *job, const char *name)
{
    return g_hash_table_lookup(job->given, name);
}

static const char *text_at(const GPtrArray *values, guint index)
{
    return ((const struct rsl_value *)values->pdata[index])->text;
}

static const char *word_of(const struct translation *job, const char *name)
{
    return find(job, name) ? text_at(find(job, name)->values, 0) : NULL;
}

static int blame(const struct translation *job, const struct rsl_relation *relation)
{
    job->request->error_line = relation->line;
    return error_prefix(job->err, "%s: ", relation->spelling);
}

static int refuse(const struct translation *job, const struct rsl_relation *relation,
                  const char *cause)
{
    error_set(job->err, ERR_INVALID, "%s", cause);
    return blame(job, relation);
}

static void ignore(const struct translation *job, const struct rsl_relation *relation,
                   const char *why)
{
    if (job->request->warnings.count < WARNINGS_MAX)
        job_request_warn(job->request, relation->line, "%s ignored: %s", relation->spelling, why);
}

static bool all_words(const GPtrArray *values)
{
    for (guint i = 0; i < values->len; i++)
        if (!text_at(values, i))
            return false;
    return true;
}

static bool all_pairs(const GPtrArray *values)
{
    for (guint i = 0; i < values->len; i++) {
        const GPtrArray *pair = ((const struct rsl_value *)values->pdata[i])->items;

        if (!pair || pair->len != 2 || !all_words(pair))
            return false;
    }
    return true;
}

static int take_relation(const struct translation *job, struct rsl_relation *relation)
{
    const char *name = relation->name;
    const GPtrArray *values = relation->values;
    const bool is_word = word_listed(words, name);

    if (!is_word && !word_listed(lists, name)) {
        if (strcmp(name, "rslsubstitution") != 0)
            ignore(job, relation, "it has no meaning here");
        return 0;
    }
    if (strcmp(relation->comparison, "=") != 0 &&
        (strcmp(relation->comparison, ">=") != 0 || !word_listed("count hostcount memory", name)))
        return refuse(job, relation, "only \"=\" is supported");
    if (is_word && (values->len != 1 || !all_words(values) || !*text_at(values, 0)))
        return refuse(job, relation, "it takes one value; put one that has spaces in quotes");
    if (strcmp(name, "arguments") == 0 && !all_words(values))
        return refuse(job, relation, "it takes words; is a \")\" missing?");
    if (!is_word && strcmp(name, "arguments") != 0 && !all_pairs(values))
        return refuse(job, relation, "it takes pairs, as in (A B)(C D)");
    if (!g_hash_table_insert(job->given, relation->name, relation))
        return refuse(job, relation, "it is given twice");
    return 0;
}

/* Leaves value alone if the part does not give it. */
static int read_count(const struct translation *job, const char *name, int64_t most, int64_t *value)
{
    if (!find(job, name) || parse_integer(word_of(job, name), 1, most, value, job->err) == 0)
        return 0;
    return blame(job, find(job, name));
}

/* The first part to give it decides. */
static void set_once(const struct translation *job, struct attribute_list *list, const char *name,
                     const char *resource, const char *value, int32_t line)
{
    const struct attribute *known = attributes_find(list, name, resource);

    if (!known) {
        list_add(list, name, resource, value);
        list->items[list->count - 1].line = line;
    } else if (known->line && strcmp(known->value, value) != 0) {
        job_request_warn(job->request, line, "%s ignored: a job has only one, and line %d gives it",
                         value, known->line);
    }
}

static void copy_word(const struct translation *job, const char *from, struct attribute_list *list,
                      const char *name)
{
    if (find(job, from))
        set_once(job, list, name, NULL, word_of(job, from), find(job, from)->line);
}

static int read_time(struct translation *job)
{
    static const char *const names[] = { "maxwalltime", "maxtime", "maxcputime" };
    int64_t minutes = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (minutes && find(job, names[i]))
            ignore(job, find(job, names[i]), "another attribute sets the walltime");
        else if (read_count(job, names[i], TIME_MAX / MINUTE, &minutes) < 0)
            return -1;
        if (minutes > job->minutes) {
            job->minutes = minutes;
            job->time_line = find(job, names[i])->line;
        }
    }
    return 0;
}

/* The host of "[SCHEME://]HOST[:PORT][/SERVICE][:SUBJECT]". */
static char *host_of(const char *contact)
{
    const char *scheme = strstr(contact, "://");
    const char *host = scheme ? scheme + strlen("://") : contact;

    return g_strndup(host, strcspn(host, ":/+,= "));
}

/* Parts with one contact share a site, and so a rank. */
static guint rank_of_part(const struct translation *job, guint number)
{
    const char *contact = word_of(job, "resourcemanagercontact");
    g_autofree char *host = host_of(contact ? contact : "");
    guint rank = job->labels->len;

    if (!*host)
        g_ptr_array_add(job->labels, g_strdup_printf("(%u)", number));
    else if (!g_ptr_array_find_with_equal_func(job->labels, host, g_str_equal, &rank))
        g_ptr_array_add(job->labels, g_steal_pointer(&host));
    return rank;
}

static void add_chunk(const struct translation *job, int64_t count, int64_t cores, int64_t memory,
                      const char *label)
{
    if (count == 0)
        return;
    g_string_append_printf(job->select, "%s%" PRId64 ":ncpus=%" PRId64, job->select->len ? "+" : "",
                           count, cores);
    if (memory)
        g_string_append_printf(job->select, ":mem=%" PRId64 "mb", memory * cores);
    if (label)
        g_string_append_printf(job->select, ":part=%s", label);
}

/* Memory is in mebibytes, for each process. */
static int read_shape(struct translation *job, const char *label, int64_t *count)
{
    static const char *const memories[] = { "memory", "minmemory", "maxmemory" };
    int64_t hosts = 0;
    int64_t memory = 0;

    if (read_count(job, "hostcount", SHAPE_MAX_CORES, &hosts) < 0)
        return -1;
    *count = MAX(hosts, 1);
    if (read_count(job, "count", SHAPE_MAX_CORES, count) < 0)
        return -1;
    for (size_t i = 0; i < G_N_ELEMENTS(memories); i++) {
        int64_t given = 0;

        if (read_count(job, memories[i], INT32_MAX, &given) < 0)
            return -1;
        memory = MAX(memory, given);
    }
    job->scattered = job->scattered && (hosts > 0 || *count == 1);
    if (hosts == 0 || hosts > *count) {
        add_chunk(job, MAX(hosts, *count), 1, memory, label);
        return 0;
    }
    add_chunk(job, *count % hosts, *count / hosts + 1, memory, label);
    add_chunk(job, hosts - *count % hosts, *count / hosts, memory, label);
    return 0;
}

/* What follows the host, if it is a URL. */
static const char *path_of(const char *url)
{
    const char *scheme = strstr(url, "://");

    return scheme ? strchrnul(scheme + strlen("://"), '/') : url;
}

static char *staged_path(const struct translation *job, const char *path)
{
    const char *directory = word_of(job, "directory");

    if (g_path_is_absolute(path))
        return g_strdup(path);
    if (directory && g_path_is_absolute(directory))
        return g_build_filename(directory, path, NULL);
    return g_build_filename(STAGED_FOLDER, directory ? directory : "", path, NULL);
}

static int read_staging(const struct translation *job, const char *name, bool inwards)
{
    const struct rsl_relation *relation = find(job, name);
    struct attribute_list *attributes = &job->request->attributes;

    for (guint i = 0; relation && i < relation->values->len; i++) {
        const GPtrArray *pair = ((const struct rsl_value *)relation->values->pdata[i])->items;
        const char *remote = text_at(pair, !inwards);
        g_autofree char *host = host_of(path_of(remote) == remote ? "" : remote);
        g_autofree char *local = staged_path(job, path_of(text_at(pair, inwards)));
        g_autofree char *entry =
            g_strdup_printf("%s@%s:%s", local, *host ? host : "localhost", path_of(remote));

        if (strchr(entry, ',') || strchr(local, '@') || !*path_of(remote))
            return refuse(job, relation, "a path is empty, or has a comma or a local \"@\"");
        list_add(attributes, inwards ? "stagein" : "stageout", NULL, entry);
        attributes->items[attributes->count - 1].line = relation->line;
    }
    return 0;
}

static void append_path(const struct translation *job, GString *text, const char *before,
                        const char *name)
{
    const char *given = word_of(job, name);

    if (given && path_of(given) != given && !g_str_has_prefix(given, "file://"))
        job_request_warn(job->request, find(job, name)->line,
                         "the host in %s ignored: its path is taken to be local", given);
    shell_append(text, before, given ? path_of(given) : NULL);
}

static int write_environment(const struct translation *job)
{
    const struct rsl_relation *relation = find(job, "environment");

    for (guint i = 0; relation && i < relation->values->len; i++) {
        const GPtrArray *pair = ((const struct rsl_value *)relation->values->pdata[i])->items;

        if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*\\z", text_at(pair, 0), 0, 0)) {
            error_set(job->err, ERR_INVALID, "\"%s\" is no name for a variable", text_at(pair, 0));
            return blame(job, relation);
        }
        g_string_append_printf(job->functions, "    export %s", text_at(pair, 0));
        shell_append(job->functions, "=", text_at(pair, 1));
        g_string_append_c(job->functions, '\n');
    }
    return 0;
}

/* A function that is one process of the part, and the line that starts as many as it has. */
static int write_part(const struct translation *job, guint number, guint rank, int64_t count)
{
    const struct rsl_relation *arguments = find(job, "arguments");
    g_autofree char *type =
        g_ascii_strdown(find(job, "jobtype") ? word_of(job, "jobtype") : "multiple", -1);
    GString *text = job->functions;

    if (!word_listed("single multiple mpi", type))
        return refuse(job, find(job, "jobtype"), "it must be single, multiple or mpi");
    g_string_append_printf(text, "part%u() {\n", number);
    if (find(job, "directory")) {
        shell_append(text, "    cd -- ", word_of(job, "directory"));
        g_string_append(text, " || exit\n");
    }
    if (write_environment(job) < 0)
        return -1;
    g_string_append(text, "    exec");
    if (strcmp(type, "mpi") == 0)
        g_string_append_printf(text, " mpiexec -n %" PRId64, count);
    append_path(job, text, " ", "executable");
    for (guint i = 0; arguments && i < arguments->values->len; i++)
        shell_append(text, " ", text_at(arguments->values, i));
    append_path(job, text, " <", "stdin");
    append_path(job, text, " >>", "stdout");
    append_path(job, text, " 2>>", "stderr");
    g_string_append(text, "\n}\n");
    g_string_append_printf(job->calls, "start part%u %u %" PRId64 "\n", number, rank,
                           strcmp(type, "multiple") == 0 ? count : 1);
    return 0;
}

static int read_part(struct translation *job, const struct rsl_part *part, guint number, bool alone)
{
    struct job_request *request = job->request;
    int64_t count;

    g_hash_table_remove_all(job->given);
    for (guint i = 0; i < part->relations->len; i++)
        if (take_relation(job, part->relations->pdata[i]) < 0)
            return -1;
    if (!find(job, "executable")) {
        request->error_line = part->line;
        return error_set(job->err, ERR_INVALID, "there is no (executable=...)");
    }

    const guint rank = rank_of_part(job, number);
    const bool labelled = !alone || find(job, "resourcemanagercontact");

    copy_word(job, "queue", &request->settings, SETTING_QUEUE);
    copy_word(job, "jobname", &request->attributes, "Job_Name");
    copy_word(job, "project", &request->attributes, "project");
    if (read_time(job) < 0 ||
        read_shape(job, labelled ? job->labels->pdata[rank] : NULL, &count) < 0 ||
        read_staging(job, "filestagein", true) < 0 ||
        read_staging(job, "filestageinshared", true) < 0 ||
        read_staging(job, "filestageout", false) < 0)
        return -1;
    return write_part(job, number, rank, count);
}

static void set_resources(const struct translation *job, int32_t line, bool wants_hosts)
{
    struct attribute_list *attributes = &job->request->attributes;
    const struct attribute *project = attributes_find(attributes, "project", NULL);

    /* As Globus's own adapter for PBS does. */
    if (project)
        set_once(job, attributes, "Account_Name", NULL, project->value, project->line);
    set_once(job, attributes, RESOURCE_LIST, "select", job->select->str, line);
    if (wants_hosts && job->scattered)
        set_once(job, attributes, RESOURCE_LIST, "place", "scatter", line);
    else if (wants_hosts)
        job_request_warn(job->request, line,
                         "hostCount ignored in part: hosts are distinct only if every part has it");
    if (job->minutes)
        set_once(job, attributes, RESOURCE_LIST, "walltime",
                 format_clock(job->minutes * MINUTE).text, job->time_line);
}

/* The job fails with the status of its last process to fail. */
static void write_script(const struct translation *job, GString *script)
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
                           "exit \"$status\"\n",
                           job->functions->str, job->calls->str);
}

int rsl_read(struct job_request *request, const char *text, GString *script, struct error *err)
{
    g_autoptr(GPtrArray) parts = rsl_parse(text, &request->error_line, err);
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) select = g_string_new(NULL);
    g_autoptr(GString) functions = g_string_new(NULL);
    g_autoptr(GString) calls = g_string_new(NULL);
    struct translation job = { request, err, given, labels, select, functions, calls, true, 0, 0 };
    bool wants_hosts = false;

    if (!parts)
        return -1;
    for (guint i = 0; i < parts->len; i++) {
        if (read_part(&job, parts->pdata[i], i + 1, parts->len == 1) < 0)
            return -1;
        wants_hosts = wants_hosts || find(&job, "hostcount");
    }
    set_resources(&job, ((const struct rsl_part *)parts->pdata[0])->line, wants_hosts);
    if (script)
        write_script(&job, script);
    return 0;
}
