/* markup.c - nodes and jobs as XML from Torque, and nodes as JSON from PBS Pro. */
#include "import/formats.h"
#include "text/json_document.h"
#include "text/xml_document.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>

/* The file from the first line that starts with opening, so without a prompt or a title. The lines
 * before it stay as empty ones, to keep the numbers, except before an XML declaration. */
static GString *read_document(struct dump *dump, char opening, struct error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool begun = false;
    char *line;
    int status;

    while ((status = lines_next(dump->lines, &line, err)) > 0) {
        if (!begun) {
            begun = *g_strchug(line) == opening;
            if (!begun && *line)
                dump_stray(dump, lines_number(dump->lines));
            if (g_str_has_prefix(line, "<?xml"))
                g_string_truncate(text, 0);
        }
        g_string_append_c(g_string_append(text, begun ? line : ""), '\n');
        if (text->len > (size_t)XML_DOCUMENT_MAX_BYTES) {
            error_set(err, ERR_LIMIT, "%s: it is over the limit of %s", lines_name(dump->lines),
                      describe_size(XML_DOCUMENT_MAX_BYTES).text);
            return NULL;
        }
    }
    return status < 0 ? NULL : g_steal_pointer(&text);
}

/* ---- XML ---- */

static bool is_named(const xmlNode *element, const char *name)
{
    return g_ascii_strcasecmp((const char *)element->name, name) == 0;
}

static char *text_of(const xmlNode *element)
{
    xmlChar *content = xmlNodeGetContent(element);
    char *text = g_strstrip(g_strdup(content ? (const char *)content : ""));

    xmlFree(content);
    return text;
}

/* Empty when there is no such child. */
static char *child_text(xmlNode *element, const char *name)
{
    for (xmlNode *child = xmlFirstElementChild(element); child;
         child = xmlNextElementSibling(child))
        if (is_named(child, name))
            return text_of(child);
    return g_strdup("");
}

static int read_xml_node(struct inventory *inventory, xmlNode *element, struct error *err)
{
    g_autofree char *name = child_text(element, "name");
    struct host *host = inventory_host(inventory, name, err);

    for (xmlNode *child = xmlFirstElementChild(element); host && child;
         child = xmlNextElementSibling(child)) {
        g_autofree char *value = text_of(child);

        if (host_change(host, (const char *)child->name, HOST_SET, value, err) < 0)
            return -1;
    }
    return host ? 0 : -1;
}

static int read_xml_object(struct inventory *inventory, xmlNode *element, struct error *err)
{
    if (is_named(element, "Node"))
        return read_xml_node(inventory, element, err);
    if (!is_named(element, "Job"))
        return error_set(err, ERR_INVALID,
                         "<%s> is neither a <Node> of pbsnodes -x nor a <Job> of qstat -x",
                         element->name);

    g_autofree char *hosts = child_text(element, "exec_host");
    g_autofree char *state = child_text(element, "job_state");
    return *hosts ? inventory_add_job(inventory, hosts, *state == 'R', err) : 0;
}

int read_xml(struct dump *dump, struct error *err)
{
    const char *label = lines_name(dump->lines);
    g_autoptr(GString) text = read_document(dump, '<', err);

    if (!text)
        return -1;

    if (strstr(text->str, "<!DOCTYPE platform"))
        return error_set(err, ERR_INVALID, "%s:1: it is a SimGrid platform, which is not imported",
                         label);

    FILE *stream = fmemopen(text->str, text->len, "r");
    if (!stream)
        return error_set(err, ERR_SYSTEM, "%s: %s", label, g_strerror(errno));

    xmlDoc *document = xml_document_read(stream, label, err);
    int status = document ? 0 : -1;

    fclose(stream);
    for (xmlNode *element = document ? xmlFirstElementChild(xmlDocGetRootElement(document)) : NULL;
         element && status == 0; element = xmlNextElementSibling(element))
        if (read_xml_object(dump->inventory, element, err) < 0)
            status = error_prefix(err, "%s:%d: ", label, xml_line(element));
    xmlFreeDoc(document);
    return status;
}

/* ---- JSON ---- */

static int read_json_members(struct host *host, const char *prefix, json_t *object,
                             struct error *err)
{
    for (void *next = json_object_iter(object); next; next = json_object_iter_next(object, next)) {
        const json_t *value = json_object_iter_value(next);
        g_autofree char *key = g_strconcat(prefix, json_object_iter_key(next), NULL);
        g_autofree char *number = g_strdup_printf("%.17g", json_number_value(value));
        const char *text = json_is_number(value) ? number
                           : json_is_true(value) ? "True"
                                                 : json_string_value(value);

        if (text && host_change(host, key, HOST_SET, text, err) < 0)
            return -1;
    }
    return 0;
}

int read_json(struct dump *dump, struct error *err)
{
    const char *label = lines_name(dump->lines);
    g_autoptr(GString) text = read_document(dump, '{', err);

    if (!text)
        return -1;

    json_auto_t *document = json_document_read(text->str, text->len, 0, label, err);
    json_t *nodes = json_object_get(document, "nodes");
    if (!document)
        return -1;
    if (!json_is_object(nodes))
        return error_set(err, ERR_INVALID, "%s: it has no \"nodes\", as pbsnodes -F json writes",
                         label);
    for (void *next = json_object_iter(nodes); next; next = json_object_iter_next(nodes, next)) {
        struct host *host = inventory_host(dump->inventory, json_object_iter_key(next), err);
        json_t *node = json_object_iter_value(next);

        if (!host || read_json_members(host, "", node, err) < 0 ||
            read_json_members(host, "resources_available.",
                              json_object_get(node, "resources_available"), err) < 0)
            return error_prefix(err, "%s: ", label);
    }
    return 0;
}
