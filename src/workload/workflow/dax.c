/* dax.c - Pegasus's abstract workflows in XML, versions 2 and 3. */
#include "lib/script/job_values.h"
#include "text/xml_document.h"
#include "workload/workflow/workflow.h"

#include <stddef.h>
#include <string.h>

struct dax {
    struct workflow *workflow;
    GHashTable *files;                         /* name -> the element that declares it */
    GHashTable *executables, *transformations; /* name -> GPtrArray of those that declare it */
    struct error *err;
};

static int parse_minutes(const char *text, int64_t *time, struct error *err)
{
    if (parse_factor(text, time, err) < 0)
        return -1;
    *time = MIN(scale_up(*time, MINUTE, FACTOR_ONE), TIME_MAX);
    return 0;
}

/* Mebibytes, unless a unit is given. */
static int parse_memory(const char *text, int64_t *bytes, struct error *err)
{
    g_autofree char *size = g_strconcat(text, text[strspn(text, "0123456789.")] ? "" : "mb", NULL);

    return parse_size(size, bytes, err);
}

/* The generators of synthetic workflows draw from distributions that reach below 0. */
static const char *at_least_zero(const char *text)
{
    return *text == '-' && g_ascii_isdigit(text[1]) ? "0" : text;
}

static int parse_runtime(const char *text, int64_t *time, struct error *err)
{
    return parse_time(at_least_zero(text), time, err);
}

static int parse_file_size(const char *text, int64_t *bytes, struct error *err)
{
    return parse_size(at_least_zero(text), bytes, err);
}

/* A member of struct task by the key of a <profile>, or of <metadata>, which has no namespace. */
static const struct {
    const char *keys;
    number_parser *parse;
    size_t offset;
} profiles[] = {
    { "pegasus.runtime pegasus.job.runtime .runtime .time", parse_time,
      offsetof(struct task, runtime) },
    { "globus.maxwalltime globus.maxtime", parse_minutes, offsetof(struct task, walltime) },
    { "pegasus.cores globus.count condor.request_cpus", task_parse_cores,
      offsetof(struct task, cores) },
    { "pegasus.gpus condor.request_gpus", task_parse_gpus, offsetof(struct task, gpus) },
    { "pegasus.memory globus.maxmemory globus.totalmemory condor.request_memory", parse_memory,
      offsetof(struct task, memory) },
    { "condor.priority dagman.priority", task_parse_priority, offsetof(struct task, priority) },
};

static char *content_of(const xmlNode *node)
{
    xmlChar *content = xmlNodeGetContent(node);
    char *copy = g_strdup(content ? (const char *)content : "");

    xmlFree(content);
    return copy;
}

/* Version 2 calls it file, and version 3 name. */
static const char *file_name(const struct dax *dax, const xmlNode *element)
{
    const char *name = workflow_attribute(dax->workflow, element, "file");

    return name ? name : workflow_attribute(dax->workflow, element, "name");
}

static bool attribute_is(const xmlNode *element, const char *name, const char *words)
{
    g_autofree char *value = xml_attribute(element, name);

    return value && word_listed(words, value);
}

static int read_amount(const struct dax *dax, const xmlNode *element, const char *name,
                       number_parser *parse, int64_t *value)
{
    g_autofree char *text = xml_attribute(element, name);

    if (text && at_least_zero(text) != text)
        workflow_remark(dax->workflow, "a negative %s is taken as 0", name);
    return workflow_number(dax->workflow, element, name, parse, value, dax->err);
}

static char *profile_key(const xmlNode *element)
{
    g_autofree char *space = xml_attribute(element, "namespace");
    g_autofree char *key = xml_attribute(element, "key");
    g_autofree char *both = g_strconcat(space ? space : "", ".", key, NULL);

    return g_ascii_strdown(both, -1);
}

static int read_content(const struct dax *dax, const xmlNode *element, const char *key,
                        number_parser *parse, int64_t *value)
{
    g_autofree char *text = content_of(element);

    /* HTCondor's values may be expressions, and metadata is any text. */
    const bool is_free = *key == '.' || g_str_has_prefix(key, "condor.");
    int64_t number;

    if (parse(g_strstrip(text), &number, is_free ? NULL : dax->err) == 0) {
        *value = number;
        return 0;
    }
    if (is_free) {
        workflow_remark(dax->workflow, "%s is ignored where it is not a plain number",
                        key + (*key == '.'));
        return 0;
    }
    error_prefix(dax->err, "%s: ", key);
    return workflow_blame(dax->workflow, xml_line(element), dax->err);
}

static int read_profile(const struct dax *dax, struct task *task, const xmlNode *element)
{
    g_autofree char *key = profile_key(element);

    for (size_t i = 0; i < G_N_ELEMENTS(profiles); i++)
        if (word_listed(profiles[i].keys, key))
            return read_content(dax, element, key, profiles[i].parse,
                                (int64_t *)((char *)task + profiles[i].offset));
    if (element_is(element, "profile"))
        workflow_remark(dax->workflow, "the profile %s is ignored", key);
    return 0;
}

/* From a <uses> or a <file>, which may be NULL. */
static int describe_file(const struct dax *dax, const xmlNode *element, struct task_file *file)
{
    if (!element)
        return 0;
    for (const xmlNode *child = element->children; child; child = child->next) {
        g_autofree char *key = element_is(child, "metadata") ? profile_key(child) : NULL;

        file->catalogued = file->catalogued || element_is(child, "pfn");
        if (g_strcmp0(key, ".size") == 0 &&
            read_content(dax, child, ".size", parse_size, &file->size) < 0)
            return -1;
    }
    return read_amount(dax, element, "size", parse_file_size, &file->size);
}

/* usual_link holds if the element gives none. */
static int read_use(const struct dax *dax, struct task *task, const xmlNode *element,
                    const char *usual_link)
{
    struct task_file file = { .name = file_name(dax, element),
                              .size = SIZE_UNKNOWN,
                              .optional = attribute_is(element, "optional", "true 1"),
                              .implied = !element_is(element, "uses") };
    const xmlNode *declared = file.name ? g_hash_table_lookup(dax->files, file.name) : NULL;
    g_autofree char *given = xml_attribute(element, "link");
    g_autofree char *link = g_ascii_strdown(given ? given : usual_link, -1);

    if (describe_file(dax, declared, &file) < 0 || describe_file(dax, element, &file) < 0)
        return -1;
    if (!word_listed("input output inout checkpoint none", link)) {
        error_set(dax->err, ERR_INVALID, "link: \"%s\" is not input, output or inout", given);
        return workflow_blame(dax->workflow, xml_line(element), dax->err);
    }
    if (attribute_is(element, "executable", "true 1") ||
        attribute_is(element, "type", "executable pattern") ||
        word_listed("checkpoint none", link)) {
        workflow_remark(dax->workflow, "files that are not data read or written are ignored");
        return 0;
    }
    if (strcmp(link, "output") != 0)
        task_add_file(task, false, file);
    if (strcmp(link, "input") != 0)
        task_add_file(task, true, file);
    return 0;
}

static int read_arguments(const struct dax *dax, struct task *task, const xmlNode *element)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (const xmlNode *child = element->children; child; child = child->next) {
        const char *name = child->type == XML_ELEMENT_NODE ? file_name(dax, child) : NULL;
        g_autofree char *part = name ? g_shell_quote(name) : content_of(child);

        /* The parser drops a space that stands alone between two elements. */
        if (name && child->prev && child->prev->type == XML_ELEMENT_NODE)
            g_string_append_c(text, ' ');
        if (child->type != XML_COMMENT_NODE)
            g_string_append(text, part);
    }
    if (task_set_arguments(task, text->str, NULL) == 0)
        return 0;

    /* No shell reads them in Pegasus, so a quote may stand alone. */
    task->arguments = g_regex_split_simple("\\s+", g_strstrip(text->str), G_REGEX_RAW, 0);
    return 0;
}

static int read_stream(const struct dax *dax, struct task *task, const xmlNode *element,
                       const char **name)
{
    *name = file_name(dax, element);
    return *name ? read_use(dax, task, element, element_is(element, "stdin") ? "input" : "output")
                 : 0;
}

static int read_part(const struct dax *dax, struct task *task, const xmlNode *element)
{
    if (element_is(element, "uses"))
        return read_use(dax, task, element, "none");
    if (element_is(element, "argument"))
        return read_arguments(dax, task, element);
    if (element_is(element, "profile") || element_is(element, "metadata"))
        return read_profile(dax, task, element);
    if (element_is(element, "stdin"))
        return read_stream(dax, task, element, &task->standard_input);
    if (element_is(element, "stdout"))
        return read_stream(dax, task, element, &task->standard_output);
    if (element_is(element, "stderr"))
        return read_stream(dax, task, element, &task->standard_error);
    if (element->type == XML_ELEMENT_NODE && !element_is(element, "pfn"))
        workflow_remark(dax->workflow, "<%s> is ignored", element->name);
    return 0;
}

static int read_parts(const struct dax *dax, struct task *task, const xmlNode *element)
{
    for (const xmlNode *child = element->children; child; child = child->next)
        if (read_part(dax, task, child) < 0)
            return -1;
    return 0;
}

/* 0 if a catalogue's entry is for another job; otherwise more for a closer match. A namespace or a
 * version that either leaves out matches any. */
static int32_t closeness(const xmlNode *entry, const xmlNode *job)
{
    static const char *const names[] = { "namespace", "version" };
    int32_t score = 1;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *offered = xml_attribute(entry, names[i]);
        g_autofree char *wanted = xml_attribute(job, names[i]);

        if (g_strcmp0(offered, wanted) == 0)
            score++;
        else if (offered && wanted)
            return 0;
    }
    return score;
}

/* The closest entries, in the order of the file. The caller unrefs the result. */
static GPtrArray *find_entries(GHashTable *catalogue, const char *name, const xmlNode *job)
{
    const GPtrArray *entries = g_hash_table_lookup(catalogue, name);
    GPtrArray *found = g_ptr_array_new();
    int32_t best = 1;

    for (guint i = 0; entries && i < entries->len; i++) {
        const int32_t score = closeness(entries->pdata[i], job);

        if (score > best)
            g_ptr_array_set_size(found, 0);
        best = MAX(best, score);
        if (score == best)
            g_ptr_array_add(found, entries->pdata[i]);
    }
    return found;
}

/* A program that was built for several platforms is tied to none of them. */
static const char *common_attribute(const struct dax *dax, const GPtrArray *entries,
                                    const char *name)
{
    const char *value = workflow_attribute(dax->workflow, entries->pdata[0], name);

    for (guint i = 1; value && i < entries->len; i++)
        if (!attribute_is(entries->pdata[i], name, value))
            return NULL;
    return value;
}

static int read_executable(const struct dax *dax, struct task *task, const xmlNode *job)
{
    g_autoptr(GPtrArray) entries = find_entries(dax->executables, task->name, job);

    if (entries->len == 0)
        return 0;

    const xmlNode *executable = entries->pdata[0];

    task->arch = common_attribute(dax, entries, "arch");
    task->os = common_attribute(dax, entries, "os");
    if (read_parts(dax, task, executable) < 0)
        return -1;
    for (const xmlNode *child = executable->children; child; child = child->next) {
        const char *url =
            element_is(child, "pfn") ? workflow_attribute(dax->workflow, child, "url") : NULL;
        const char *path = url && g_str_has_prefix(url, "file://") ? url + strlen("file://") : url;

        if (path && g_path_is_absolute(path)) {
            task->program = path;
            return read_parts(dax, task, child);
        }
    }
    return 0;
}

/* What a compound transformation uses is a program, unless it says otherwise. */
static int read_transformation(const struct dax *dax, struct task *task, const xmlNode *job)
{
    g_autoptr(GPtrArray) entries = find_entries(dax->transformations, task->name, job);
    const xmlNode *transformation = entries->len ? entries->pdata[0] : NULL;

    for (const xmlNode *child = transformation ? transformation->children : NULL; child;
         child = child->next)
        if (element_is(child, "uses") && attribute_is(child, "executable", "false 0") &&
            read_use(dax, task, child, "input") < 0)
            return -1;
    return 0;
}

static int read_job(const struct dax *dax, const xmlNode *element)
{
    struct workflow *workflow = dax->workflow;
    g_autofree char *id = xml_attribute(element, "id");
    struct task *task = workflow_add_task(workflow, id, xml_line(element));

    task->name = file_name(dax, element);
    task->description = workflow_attribute(workflow, element, "node-label");
    if (element_is(element, "job"))
        task->program = task->name;
    else
        workflow_remark(workflow, "a workflow within this one (<%s>) counts as one task",
                        element->name);
    if (task->program &&
        (read_executable(dax, task, element) < 0 || read_transformation(dax, task, element) < 0))
        return -1;
    if (read_amount(dax, element, "runtime", parse_runtime, &task->runtime) < 0 ||
        workflow_number(workflow, element, "cores", task_parse_cores, &task->cores, dax->err) < 0)
        return -1;
    return read_parts(dax, task, element);
}

static void read_edges(const struct dax *dax, const xmlNode *element)
{
    g_autofree char *id = xml_attribute(element, "ref");

    for (const xmlNode *child = element->children; child; child = child->next) {
        g_autofree char *parent = element_is(child, "parent") ? xml_attribute(child, "ref") : NULL;

        if (element_is(child, "parent"))
            workflow_add_edge(dax->workflow, parent, id, xml_line(child));
    }
}

static GHashTable *create_catalogue(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static void declare(const struct dax *dax, xmlNode *element)
{
    GHashTable *catalogue = element_is(element, "executable")       ? dax->executables
                            : element_is(element, "transformation") ? dax->transformations
                                                                    : NULL;
    const bool is_file = element_is(element, "file") || element_is(element, "filename");
    const char *name = catalogue || is_file ? file_name(dax, element) : NULL;

    if (name && is_file)
        g_hash_table_insert(dax->files, (char *)name, element);
    if (!name || !catalogue)
        return;
    if (!g_hash_table_contains(catalogue, name))
        g_hash_table_insert(catalogue, (char *)name, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(catalogue, name), element);
}

int dax_read(struct workflow *workflow, xmlDoc *document, struct error *err)
{
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) executables = create_catalogue();
    g_autoptr(GHashTable) transformations = create_catalogue();
    const struct dax dax = { workflow, files, executables, transformations, err };
    const xmlNode *root = xmlDocGetRootElement(document);

    workflow->name = workflow_attribute(workflow, root, "name");
    workflow->has_catalogue = true;
    for (xmlNode *child = root->children; child; child = child->next)
        declare(&dax, child);
    for (const xmlNode *child = root->children; child; child = child->next) {
        if (child->type != XML_ELEMENT_NODE)
            continue;
        if (element_is(child, "child"))
            read_edges(&dax, child);
        else if (word_listed("file filename executable transformation metadata",
                             (const char *)child->name))
            continue;
        else if (!word_listed("job dax dag", (const char *)child->name))
            workflow_remark(workflow, "<%s> is ignored", child->name);
        else if (read_job(&dax, child) < 0)
            return -1;
    }
    return 0;
}
