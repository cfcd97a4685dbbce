#include "workload/rsl/rsl.h"

#include "batch/attributes/attribute_list.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"
#include "resource/shape.h"
#include "workload/rsl/translation.h"

#include <inttypes.h>
#include <string.h>

#define WARNINGS_MAX 100

enum form { FORM_WORD, FORM_WORDS, FORM_PAIRS, FORM_DESTINATIONS, FORM_UNKNOWN };

static const struct {
    const char *names, *rule;
} forms[FORM_UNKNOWN] = {
    [FORM_WORD] = { "executable directory stdin count hostcount maxtime maxwalltime maxcputime "
                    "memory minmemory maxmemory queue project jobtype jobname scratchdir dryrun "
                    "resourcemanagercontact",
                    "it takes one value; put one that has spaces in quotes" },
    [FORM_WORDS] = { "arguments librarypath filecleanup", "it takes words; is a \")\" missing?" },
    [FORM_PAIRS] = { "environment filestagein filestageinshared filestageout",
                     "it takes pairs, as in (A B)(C D)" },
    [FORM_DESTINATIONS] = { "stdout stderr", "it takes one value, or a list as in (A)(B)" },
};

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

static bool all_lists(const GPtrArray *values, guint shortest, guint longest)
{
    for (guint i = 0; i < values->len; i++) {
        const GPtrArray *list = list_at(values, i);

        if (!list || list->len < shortest || list->len > longest || !all_words(list))
            return false;
    }
    return true;
}

/* A destination may have a tag for the cache after it. */
static bool has_form(const GPtrArray *values, enum form form)
{
    if (form == FORM_WORDS)
        return all_words(values);
    if (form == FORM_PAIRS)
        return all_lists(values, 2, 2);
    return (values->len == 1 && all_words(values) && *text_at(values, 0)) ||
           (form == FORM_DESTINATIONS && all_lists(values, 1, 2));
}

static int take_relation(const struct translation *job, struct rsl_relation *relation)
{
    const char *name = relation->name;
    enum form form = FORM_WORD;

    while (form < FORM_UNKNOWN && !word_listed(forms[form].names, name))
        form++;
    if (form == FORM_UNKNOWN) {
        if (strcmp(name, "rslsubstitution") != 0)
            ignore(job, relation, "it has no meaning here");
        return 0;
    }
    if (strcmp(relation->comparison, "=") != 0 &&
        (strcmp(relation->comparison, ">=") != 0 || !word_listed("count hostcount memory", name)))
        return refuse(job, relation, "only \"=\" is supported");
    if (!has_form(relation->values, form))
        return refuse(job, relation, forms[form].rule);
    if (!g_hash_table_insert(job->given, relation->name, relation))
        return refuse(job, relation, "it is given twice");
    return 0;
}

/* Leaves value alone if the part does not give it. A time or a memory of 0 sets no limit. */
static int read_count(const struct translation *job, const char *name, int64_t most, int64_t *value)
{
    const int64_t least = word_listed("count hostcount", name);

    if (!find(job, name) || parse_integer(word_of(job, name), least, most, value, job->err) == 0)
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
        g_string_append_printf(job->select, ":mem=%s",
                               format_size(scale_up(memory, cores, 1)).text);
    if (label)
        g_string_append_printf(job->select, ":part=%s", label);
}

/* Memory is in mebibytes, for each process; a single job has one, on all its cores. */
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
    memory = scale_up(memory, 1024, type_is(job, "single") ? *count : 1) * 1024;
    job->scattered = job->scattered && (hosts > 0 || *count == 1);
    if (hosts == 0 || hosts > *count) {
        add_chunk(job, MAX(hosts, *count), 1, memory, label);
        return 0;
    }
    add_chunk(job, *count % hosts, *count / hosts + 1, memory, label);
    add_chunk(job, hosts - *count % hosts, *count / hosts, memory, label);
    return 0;
}

static int read_staging(const struct translation *job, const char *name, bool inwards)
{
    const struct rsl_relation *relation = find(job, name);
    struct attribute_list *attributes = &job->request->attributes;

    for (guint i = 0; relation && i < relation->values->len; i++) {
        const GPtrArray *pair = list_at(relation->values, i);
        const char *remote = text_at(pair, !inwards);
        g_autofree char *host = host_of(strstr(remote, "://") ? remote : "");
        g_autofree char *local = rsl_staged_path(job, text_at(pair, inwards));
        g_autofree char *entry =
            g_strdup_printf("%s@%s:%s", local, *host ? host : "localhost", path_of(remote));

        if (strchr(entry, ',') || strchr(local, '@') || !*path_of(remote))
            return refuse(job, relation, "a path is empty, or has a comma or a local \"@\"");
        list_add(attributes, inwards ? "stagein" : "stageout", NULL, entry);
        attributes->items[attributes->count - 1].line = relation->line;
    }
    return 0;
}

static int check_part(const struct translation *job, const struct rsl_part *part)
{
    const struct rsl_relation *dry_run = find(job, "dryrun");
    int64_t is_dry = 0;

    if (!find(job, "executable")) {
        job->request->error_line = part->line;
        return error_set(job->err, ERR_INVALID, "there is no (executable=...)");
    }
    if (!type_is(job, "single") && !type_is(job, "multiple") && !type_is(job, "mpi"))
        return refuse(job, find(job, "jobtype"), "it must be single, multiple or mpi");
    if (dry_run && parse_flag(word_of(job, "dryrun"), &is_dry, job->err) < 0)
        return blame(job, dry_run);
    if (is_dry && job->submitted)
        return refuse(job, dry_run, "the job is not to run; pbsgrid place tries it out");
    if (dry_run && !is_dry)
        ignore(job, dry_run, "that is the default");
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
    job->scratch = part->scratch;
    if (check_part(job, part) < 0)
        return -1;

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
    return rsl_script_add_part(job, number, rank, count);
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

int rsl_read(struct job_request *request, const char *text, GString *script, struct error *err)
{
    g_autoptr(GPtrArray) parts = rsl_parse(text, &request->error_line, err);
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) select = g_string_new(NULL);
    g_autoptr(GString) functions = g_string_new(NULL);
    g_autoptr(GString) calls = g_string_new(NULL);
    g_autoptr(GString) clean_ups = g_string_new(NULL);
    struct translation job = { .request = request,
                               .err = err,
                               .given = given,
                               .labels = labels,
                               .select = select,
                               .functions = functions,
                               .calls = calls,
                               .clean_ups = clean_ups,
                               .submitted = script != NULL,
                               .scattered = true };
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
        rsl_script_write(&job, script);
    return 0;
}
