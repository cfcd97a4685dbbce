/* dax.c - Pegasus's abstract workflows in XML, versions 2 and 3. */
#include "lib/script/job_values.h"
#include "text/xml_document.h"
#include "workload/workflow/workflow.h"

#include <stddef.h>
#include <string.h>

struct dax {
    struct workflow *workflow;
    GHashTable *files, *executables; /* name -> the element that declares it */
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
    { "pegasus.memory globus.maxmemory condor.request_memory", parse_memory,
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

    if (parse(g_strstrip(text), value, dax->err) == 0)
        return 0;
    error_prefix(dax->err, "%s: ", key + (*key == '.'));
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
    return workflow_number(dax->workflow, element, "size", parse_size, &file->size, dax->err);
}

static int read_use(const struct dax *dax, struct task *task, const xmlNode *element)
{
    struct task_file file = { .name = file_name(dax, element), .size = SIZE_UNKNOWN };
    const xmlNode *declared = file.name ? g_hash_table_lookup(dax->files, file.name) : NULL;
    g_autofree char *given = xml_attribute(element, "link");
    g_autofree char *executable = xml_attribute(element, "executable");
    g_autofree char *link = g_ascii_strdown(given ? given : "none", -1);

    if (describe_file(dax, declared, &file) < 0 || describe_file(dax, element, &file) < 0)
        return -1;
    if (!word_listed("input output inout checkpoint none", link)) {
        error_set(dax->err, ERR_INVALID, "link: \"%s\" is not input, output or inout", given);
        return workflow_blame(dax->workflow, xml_line(element), dax->err);
    }
    if (g_strcmp0(executable, "true") == 0 || word_listed("checkpoint none", link)) {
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
    return task_set_arguments(task, text->str, dax->err);
}

static int read_part(const struct dax *dax, struct task *task, const xmlNode *element)
{
    if (element_is(element, "uses"))
        return read_use(dax, task, element);
    if (element_is(element, "argument"))
        return read_arguments(dax, task, element);
    if (element_is(element, "profile") || element_is(element, "metadata"))
        return read_profile(dax, task, element);
    if (element_is(element, "stdin")) {
        task->standard_input = file_name(dax, element);
    } else if (element_is(element, "stdout")) {
        task->standard_output = file_name(dax, element);
    } else if (element_is(element, "stderr")) {
        task->standard_error = file_name(dax, element);
    } else if (element_is(element, "pfn")) {
        const char *url = workflow_attribute(dax->workflow, element, "url");

        if (url && g_str_has_prefix(url, "file:///"))
            task->program = url + strlen("file://");
    } else if (element->type == XML_ELEMENT_NODE) {
        workflow_remark(dax->workflow, "<%s> is ignored", element->name);
    }
    return 0;
}

static int read_parts(const struct dax *dax, struct task *task, const xmlNode *element)
{
    for (const xmlNode *child = element->children; child; child = child->next)
        if (read_part(dax, task, child) < 0)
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

    const xmlNode *executable =
        task->program ? g_hash_table_lookup(dax->executables, task->program) : NULL;

    if (executable) {
        task->arch = workflow_attribute(workflow, executable, "arch");
        task->os = workflow_attribute(workflow, executable, "os");
    }
    if ((executable && read_parts(dax, task, executable) < 0) ||
        workflow_number(workflow, element, "runtime", parse_time, &task->runtime, dax->err) < 0 ||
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

int dax_read(struct workflow *workflow, xmlDoc *document, struct error *err)
{
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) executables = g_hash_table_new(g_str_hash, g_str_equal);
    const struct dax dax = { workflow, files, executables, err };
    const xmlNode *root = xmlDocGetRootElement(document);

    workflow->name = workflow_attribute(workflow, root, "name");
    for (xmlNode *child = root->children; child; child = child->next) {
        const bool is_file = element_is(child, "file");
        const char *name =
            is_file || element_is(child, "executable") ? file_name(&dax, child) : NULL;

        if (name)
            g_hash_table_insert(is_file ? files : executables, (char *)name, child);
    }
    for (const xmlNode *child = root->children; child; child = child->next) {
        if (child->type != XML_ELEMENT_NODE)
            continue;
        if (element_is(child, "child"))
            read_edges(&dax, child);
        else if (word_listed("file filename executable metadata", (const char *)child->name))
            continue;
        else if (!word_listed("job dax dag", (const char *)child->name))
            workflow_remark(workflow, "<%s> is ignored", child->name);
        else if (read_job(&dax, child) < 0)
            return -1;
    }
    return 0;
}
