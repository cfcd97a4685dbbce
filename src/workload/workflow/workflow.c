#include "workload/workflow/workflow.h"

#include "base/array.h"
#include "text/xml_document.h"

#include <string.h>

#define REMARKS_MAX 20

static void free_task(gpointer data)
{
    struct task *task = data;

    g_strfreev(task->arguments);
    LIST_FREE(task->inputs);
    LIST_FREE(task->outputs);
    g_free(task);
}

struct workflow *workflow_create(const char *path)
{
    struct workflow *workflow = g_new(struct workflow, 1);

    *workflow = (struct workflow){ .tasks = g_ptr_array_new_with_free_func(free_task),
                                   .edges = g_array_new(FALSE, FALSE, sizeof(struct task_edge)),
                                   .remarks = g_ptr_array_new_with_free_func(g_free),
                                   .strings = g_string_chunk_new(4096) };
    workflow->path = workflow_keep(workflow, path);
    return workflow;
}

void workflow_destroy(struct workflow *workflow)
{
    g_ptr_array_unref(workflow->tasks);
    g_array_unref(workflow->edges);
    g_ptr_array_unref(workflow->remarks);
    g_string_chunk_free(workflow->strings);
    g_free(workflow);
}

const char *workflow_keep(struct workflow *workflow, const char *text)
{
    g_autofree char *valid = text && *text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? g_string_chunk_insert(workflow->strings, valid) : NULL;
}

struct task *workflow_add_task(struct workflow *workflow, const char *id, int32_t line)
{
    struct task *task = g_new(struct task, 1);

    *task = (struct task){ .workflow = workflow,
                           .id = workflow_keep(workflow, id),
                           .line = line,
                           .runtime = NEVER,
                           .walltime = NEVER,
                           .cores = 1 };
    g_ptr_array_add(workflow->tasks, task);
    return task;
}

void workflow_add_edge(struct workflow *workflow, const char *parent, const char *child,
                       int32_t line)
{
    const struct task_edge edge = { g_string_chunk_insert(workflow->strings, parent ? parent : ""),
                                    g_string_chunk_insert(workflow->strings, child ? child : ""),
                                    line };

    g_array_append_val(workflow->edges, edge);
}

void workflow_remark(struct workflow *workflow, const char *format, ...)
{
    GPtrArray *remarks = workflow->remarks;
    va_list arguments;

    if (remarks->len > REMARKS_MAX)
        return;
    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(remarks, text, g_str_equal, NULL))
        g_ptr_array_add(remarks,
                        g_strdup(remarks->len < REMARKS_MAX ? text : "further notes are left out"));
}

int workflow_blame(const struct workflow *workflow, int32_t line, struct error *err)
{
    return line ? error_prefix(err, "%s:%d: ", workflow->path, line)
                : error_prefix(err, "%s: ", workflow->path);
}

void task_add_file(struct task *task, bool output, struct task_file file)
{
    if (output)
        LIST_APPEND(task->outputs, file);
    else
        LIST_APPEND(task->inputs, file);
}

int task_set_arguments(struct task *task, const char *text, struct error *err)
{
    g_autoptr(GError) failure = NULL;

    g_clear_pointer(&task->arguments, g_strfreev);
    if (!text || g_shell_parse_argv(text, NULL, &task->arguments, &failure) ||
        failure->code == G_SHELL_ERROR_EMPTY_STRING)
        return 0;
    error_set(err, ERR_INVALID, "the arguments have a quote that is never closed");
    return workflow_blame(task->workflow, task->line, err);
}

int task_parse_cores(const char *text, int64_t *value, struct error *err)
{
    return parse_integer(text, 1, SHAPE_MAX_CORES, value, err);
}

int task_parse_gpus(const char *text, int64_t *value, struct error *err)
{
    return parse_integer(text, 0, INT16_MAX, value, err);
}

int task_parse_priority(const char *text, int64_t *value, struct error *err)
{
    return parse_integer(text, INT32_MIN, INT32_MAX, value, err);
}

const char *workflow_attribute(struct workflow *workflow, const xmlNode *element, const char *name)
{
    g_autofree char *value = xml_attribute(element, name);

    return workflow_keep(workflow, value);
}

int workflow_number(const struct workflow *workflow, const xmlNode *element, const char *name,
                    number_parser *parse, int64_t *value, struct error *err)
{
    g_autofree char *text = xml_attribute(element, name);

    if (!text || parse(text, value, err) == 0)
        return 0;
    error_prefix(err, "%s: ", name);
    return workflow_blame(workflow, xml_line(element), err);
}
