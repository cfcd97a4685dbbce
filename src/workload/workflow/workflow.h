/* workflow.h - a workflow as its file states it, whatever the format (docs/guides/workflows.md). */
#ifndef PBSGRID_WORKFLOW_WORKFLOW_H
#define PBSGRID_WORKFLOW_WORKFLOW_H

#include "contract/job_spec.h"

#include "base/array.h"
#include <libxml/tree.h>

/* A text that the file does not give is NULL. */

struct task_file {
    const char *name, *site;
    int64_t size;    /* or SIZE_UNKNOWN */
    bool catalogued; /* the workflow's file says that a replica exists somewhere */
    bool optional;   /* the task runs without it, if nothing provides it */
    bool implied;    /* a stream that is not declared: it counts only if it ties two tasks */
};

struct task {
    const struct workflow *workflow;
    const char *id, *name, *description, *project, *origin;
    const char *program, *standard_input, *standard_output, *standard_error;
    char **arguments; /* owned; may be NULL */
    LIST_OF(struct task_file) inputs, outputs;
    int32_t line;              /* 0 if it is not known */
    int64_t runtime, walltime; /* NEVER if not given */
    int64_t cores, gpus, priority;
    /* What its node must have; 0 asks for nothing. */
    int64_t speed, memory, virtual_memory;
    const char *arch, *os, *file_system;
};

struct task_edge {
    const char *parent, *child; /* ids, which may be unknown */
    int32_t line;
};

struct workflow {
    const char *path, *name;
    int32_t number;     /* among those that are read together, from 0 */
    bool has_catalogue; /* its format leaves the inputs to a catalogue in another file */
    GPtrArray *tasks;
    GArray *edges;
    GPtrArray *remarks; /* of text: what was ignored or assumed */
    GStringChunk *strings;
};

struct workflow *workflow_create(const char *path);
void workflow_destroy(struct workflow *workflow);

/* A copy in valid UTF-8 that lasts as long as the workflow; NULL for NULL or "". */
const char *workflow_keep(struct workflow *workflow, const char *text);
/* The workflow owns the result. */
struct task *workflow_add_task(struct workflow *workflow, const char *id, int32_t line);
void workflow_add_edge(struct workflow *workflow, const char *parent, const char *child,
                       int32_t line);
/* A remark that was made before is not repeated, and only the first few are kept. */
void workflow_remark(struct workflow *workflow, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Puts "FILE:LINE: " before err's message, and returns -1. */
int workflow_blame(const struct workflow *workflow, int32_t line, struct error *err);

void task_add_file(struct task *task, bool output, struct task_file file);
/* Splits as a shell would, and expands nothing. */
int task_set_arguments(struct task *task, const char *text, struct error *err);

/* Each format fills an empty workflow, and names file and line when it fails. */
int wfformat_read(struct workflow *workflow, const char *text, size_t length, struct error *err);
int dax_read(struct workflow *workflow, xmlDoc *document, struct error *err);
int task_xml_read(struct workflow *workflow, xmlDoc *document, struct error *err);

/* ---- For the two XML formats ---- */

typedef int number_parser(const char *text, int64_t *value, struct error *err);

number_parser task_parse_cores, task_parse_gpus, task_parse_priority;

const char *workflow_attribute(struct workflow *workflow, const xmlNode *element, const char *name);
/* Leaves value alone if the element lacks the attribute. */
int workflow_number(const struct workflow *workflow, const xmlNode *element, const char *name,
                    number_parser *parse, int64_t *value, struct error *err);

static inline bool element_is(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && xmlStrEqual(node->name, (const xmlChar *)name);
}

#endif
