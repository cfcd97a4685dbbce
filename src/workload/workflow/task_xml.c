/* task_xml.c - pbsgrid's own workflow format, whose schema is etc/workflow.xsd. */
#include "text/embedded.h"
#include "text/xml_document.h"
#include "workload/workflow/workflow.h"

#include <string.h>

static int read_requirements(struct workflow *workflow, struct task *task, const xmlNode *element,
                             struct error *err)
{
    task->arch = workflow_attribute(workflow, element, "arch");
    task->os = workflow_attribute(workflow, element, "os");
    task->file_system = workflow_attribute(workflow, element, "file-system");
    if (workflow_number(workflow, element, "cores", task_parse_cores, &task->cores, err) < 0 ||
        workflow_number(workflow, element, "gpus", task_parse_gpus, &task->gpus, err) < 0 ||
        workflow_number(workflow, element, "speed", parse_factor, &task->speed, err) < 0 ||
        workflow_number(workflow, element, "memory", parse_size, &task->memory, err) < 0)
        return -1;
    return workflow_number(workflow, element, "virtual-memory", parse_size, &task->virtual_memory,
                           err);
}

static int read_file(struct workflow *workflow, struct task *task, const xmlNode *element,
                     struct error *err)
{
    struct task_file file = { .name = workflow_attribute(workflow, element, "name"),
                              .site = workflow_attribute(workflow, element, "site"),
                              .size = SIZE_UNKNOWN };

    if (workflow_number(workflow, element, "size", parse_size, &file.size, err) < 0)
        return -1;
    task_add_file(task, element_is(element, "output"), file);
    return 0;
}

static int read_children(struct workflow *workflow, struct task *task, const xmlNode *element,
                         struct error *err)
{
    bool required = false;

    for (const xmlNode *child = element->children; child; child = child->next) {
        if (child->type != XML_ELEMENT_NODE)
            continue;

        const bool demands = element_is(child, "requires");

        if (demands && required) {
            error_set(err, ERR_INVALID, "a task has at most one <requires>");
            return workflow_blame(workflow, xml_line(child), err);
        }
        required = required || demands;
        if ((demands ? read_requirements : read_file)(workflow, task, child, err) < 0)
            return -1;
    }
    return 0;
}

static int read_task(struct workflow *workflow, const xmlNode *element, const char *project,
                     struct error *err)
{
    g_autofree char *name = xml_attribute(element, "name");
    g_autofree char *after = xml_attribute(element, "after");
    g_autofree char *arguments = xml_attribute(element, "arguments");
    struct task *task = workflow_add_task(workflow, name, xml_line(element));
    const char *own_project = workflow_attribute(workflow, element, "project");
    char *rest = after;

    task->project = own_project ? own_project : project;
    task->description = workflow_attribute(workflow, element, "description");
    task->origin = workflow_attribute(workflow, element, "origin");
    task->program = workflow_attribute(workflow, element, "program");
    task->standard_input = workflow_attribute(workflow, element, "stdin");
    task->standard_output = workflow_attribute(workflow, element, "stdout");
    task->standard_error = workflow_attribute(workflow, element, "stderr");
    for (const char *parent; (parent = strsep(&rest, " "));)
        if (*parent)
            workflow_add_edge(workflow, parent, name, task->line);
    if (task_set_arguments(task, arguments, err) < 0 ||
        workflow_number(workflow, element, "runtime", parse_time, &task->runtime, err) < 0 ||
        workflow_number(workflow, element, "walltime", parse_time, &task->walltime, err) < 0 ||
        workflow_number(workflow, element, "priority", task_parse_priority, &task->priority, err) <
            0)
        return -1;
    return read_children(workflow, task, element, err);
}

int task_xml_read(struct workflow *workflow, xmlDoc *document, struct error *err)
{
    const xmlNode *root = xmlDocGetRootElement(document);
    const char *project = workflow_attribute(workflow, root, "project");
    const char *format = workflow_attribute(workflow, root, "format");

    if (format && strcmp(format, "1") != 0) {
        error_set(err, ERR_INVALID, "the format is \"%s\", and only 1 is known", format);
        return workflow_blame(workflow, xml_line(root), err);
    }
    if (xml_document_validate(document, embedded_workflow_xsd, workflow->path, err) < 0)
        return -1;
    workflow->name = workflow_attribute(workflow, root, "name");
    for (const xmlNode *child = root->children; child; child = child->next)
        if (element_is(child, "task") && read_task(workflow, child, project, err) < 0)
            return -1;
    return 0;
}
