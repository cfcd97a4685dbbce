/* reader.c - tells the workflow formats apart, and reads a file in the one that it has. */
#include "workload/format/reader.h"

#include "text/xml_document.h"
#include "workload/workflow/rows.h"

#include <errno.h>
#include <string.h>

#define BLANKS " \t\r\n"

struct reading {
    struct workload *workload;
    const struct topology *grid;
};

/* By what only a workflow has, for a folder may also hold a grid file or a summary. */
static bool recognises(const char *line)
{
    const char first = line[strspn(line, BLANKS)];

    if (first == '<')
        return g_regex_match_simple("<(\\w+:)?(adag|workflow)(\\s|/?>|$)", line, G_REGEX_RAW, 0);
    return (first == '{' || first == '"') &&
           g_regex_match_simple("\"(schemaVersion|workflow)\"\\s*:", line, G_REGEX_RAW, 0);
}

static void destroy_workflow(gpointer workflow)
{
    workflow_destroy(workflow);
}

static void *create(struct workload *workload, const struct topology *grid)
{
    workload->workflows = g_ptr_array_new_with_free_func(destroy_workflow);
    return g_memdup2(&(struct reading){ workload, grid }, sizeof(struct reading));
}

static int read_text(struct lines *lines, GString *text, struct error *err)
{
    char *line;
    int status;

    while ((status = lines_next(lines, &line, err)) > 0) {
        g_string_append_c(g_string_append(text, line), '\n');
        if (lines_cut(lines))
            status = error_set(err, ERR_INVALID, "the line holds a NUL byte");
        else if (text->len > XML_DOCUMENT_MAX_BYTES)
            status = error_set(err, ERR_LIMIT, "the file is over the limit of %s",
                               format_size(XML_DOCUMENT_MAX_BYTES).text);
        if (status < 0)
            return lines_blame(lines, err);
    }
    return status;
}

static int read_xml(struct workflow *workflow, GString *text, struct error *err)
{
    FILE *stream = fmemopen(text->str, text->len, "r");

    if (!stream)
        return error_set(err, ERR_SYSTEM, "%s: %s", workflow->path, g_strerror(errno));

    xmlDoc *document = xml_document_read(stream, workflow->path, err);

    fclose(stream);
    if (!document)
        return -1;

    const bool is_dax = element_is(xmlDocGetRootElement(document), "adag");
    const int status = (is_dax ? dax_read : task_xml_read)(workflow, document, err);

    xmlFreeDoc(document);
    return status;
}

static int read_workflow(void *state, struct lines *lines, struct error *err)
{
    GPtrArray *workflows = ((struct reading *)state)->workload->workflows;
    struct workflow *workflow = workflow_create(lines_name(lines));
    g_autoptr(GString) text = g_string_new(NULL);

    workflow->number = (int32_t)workflows->len;
    g_ptr_array_add(workflows, workflow);
    if (read_text(lines, text, err) < 0)
        return -1;
    if (text->str[strspn(text->str, BLANKS)] == '<')
        return read_xml(workflow, text, err);
    return wfformat_read(workflow, text->str, text->len, err);
}

static int finish(void *state, struct error *err)
{
    const struct reading *reading = state;

    return workflow_rows_add(reading->workload, reading->grid, err);
}

const struct workload_reader workflow_reader = {
    .format = WORKLOAD_WORKFLOW,
    .title = "a workflow",
    .recognises = recognises,
    .create = create,
    .read = read_workflow,
    .finish = finish,
    .destroy = g_free,
};
