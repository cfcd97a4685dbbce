#include "text/xml_document.h"

#include "lib/base/plain_text.h"
#include "lib/base/units.h"

#include <errno.h>
#include <glib.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/xmlschemas.h>
#include <libxml/xpath.h>
#include <stdbool.h>
#include <string.h>

/* libxml2's own limit is one more, and its message names an option that users do not have. */
#define MAX_DEPTH 256

/* One reading or one validation. Only its first failure is kept: the others follow from it. */
struct attempt {
    const char *label;
    struct error *err;
    bool failed;

    const GString *text; /* these two while reading */
    size_t given;
    xmlDoc *schema; /* while validating */
};

static void fail(struct attempt *attempt, enum error_code code, int32_t line, const char *cause)
{
    if (!attempt->failed && line > 0)
        error_set(attempt->err, code, "%s:%d: %s", attempt->label, line, cause);
    else if (!attempt->failed)
        error_set(attempt->err, code, "%s: %s", attempt->label, cause);
    attempt->failed = true;
}

static char *first_line_of(const xmlError *error)
{
    const char *message = error->message ? error->message : "bad XML";

    return g_strndup(message, strcspn(message, "\n"));
}

/* For the slips that libxml2 names only by its own functions. NULL for the rest. Some are known by
 * its message, for their codes differ between its versions. */
static const char *explain_syntax(int code, const char *message, const GString *text)
{
    if (strstr(message, "XML_PARSE_HUGE"))
        return "a text or a value is over the limit of 10 MB";
    if (code == XML_ERR_INVALID_ENCODING || code == XML_I18N_CONV_FAILED ||
        strstr(message, "not proper UTF-8"))
        return "the text is not in the file's encoding; save it as UTF-8, or name the right one in "
               "<?xml version=\"1.0\" encoding=\"...\"?>";
    switch (code) {
    case XML_ERR_DOCUMENT_EMPTY:
        return strlen(text->str) < text->len ? "it is " NOT_TEXT
                                             : "the file is empty, or is not XML";
    case XML_ERR_ATTRIBUTE_NOT_STARTED:
        return "an attribute's value must be in straight quotes";
    case XML_ERR_SPACE_REQUIRED:
        return "expected a space, or the end of the tag";
    case XML_ERR_NAME_REQUIRED:
    case XML_ERR_ENTITYREF_SEMICOL_MISSING:
        return "expected a name; in a value or a text, write \"&\" as &amp; and \"<\" as &lt;";
    case XML_ERR_ATTRIBUTE_NOT_FINISHED:
    case XML_ERR_LT_IN_ATTRIBUTE:
        return "an attribute's value lacks its closing quote, has a \"<\" (write &lt;), or is over "
               "the limit of 10 MB";
    case XML_ERR_NO_MEMORY:
        return "there is not enough memory for this document, or a text is over the limit of 10 MB";
    default:
        return NULL;
    }
}

static void on_syntax_error(void *context, const xmlError *error)
{
    struct attempt *attempt = context;

    if (error->level < XML_ERR_ERROR || attempt->failed)
        return;

    g_autofree char *theirs = first_line_of(error);
    const char *ours = explain_syntax(error->code, theirs, attempt->text);

    fail(attempt, error->code == XML_ERR_NO_MEMORY ? ERR_SYSTEM : ERR_INVALID, error->line,
         ours ? ours : theirs);
}

/* All of it first, for a tree takes many times the memory of its text. */
static void read_stream(struct attempt *attempt, FILE *stream, GString *text)
{
    char block[BUFSIZ];

    while (!feof(stream) && !ferror(stream) && text->len <= XML_DOCUMENT_MAX_BYTES)
        g_string_append_len(text, block, (gssize)fread(block, 1, sizeof block, stream));

    if (ferror(stream)) {
        fail(attempt, ERR_SYSTEM, 0, g_strerror(errno));
    } else if (text->len > XML_DOCUMENT_MAX_BYTES) {
        g_autofree char *cause = g_strdup_printf("the file is over the limit of %s",
                                                 format_size(XML_DOCUMENT_MAX_BYTES).text);

        fail(attempt, ERR_LIMIT, 0, cause);
    }
}

/* libxml2 goes on after an error unless its input ends. */
static int read_bytes(void *context, char *buffer, int size)
{
    struct attempt *attempt = context;
    const size_t count =
        attempt->failed ? 0 : MIN((size_t)size, attempt->text->len - attempt->given);

    memcpy(buffer, attempt->text->str + attempt->given, count);
    attempt->given += count;
    return (int)count;
}

static int depth_of(const xmlNode *element)
{
    int depth = 0;

    for (; element && element->type == XML_ELEMENT_NODE; element = element->parent)
        depth++;
    return depth;
}

/* libxml2 itself keeps the line on which a tag ends, and only up to 65535. */
static void on_element(void *context, const xmlChar *name, const xmlChar *prefix,
                       const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                       int attribute_count, int defaulted_count, const xmlChar **attributes)
{
    xmlParserCtxt *parser = context;
    int32_t line = parser->input->line;
    const xmlNode *parent = parser->node;

    for (const xmlChar *p = parser->input->cur; p > parser->input->base && p[-1] != '<'; p--)
        line -= p[-1] == '\n';
    if (depth_of(parent) >= MAX_DEPTH) {
        fail(parser->_private, ERR_LIMIT, line,
             "elements are nested over the limit of " G_STRINGIFY(MAX_DEPTH) " deep");
        xmlStopParser(parser);
        return;
    }
    xmlSAX2StartElementNs(context, name, prefix, uri, namespace_count, namespaces, attribute_count,
                          defaulted_count, attributes);
    if (parser->node && parser->node != parent)
        parser->node->_private = GINT_TO_POINTER(line);
}

/* Entities can be declared only there, so this shuts them all out. */
static void on_doctype(void *context, G_GNUC_UNUSED const xmlChar *name,
                       G_GNUC_UNUSED const xmlChar *public_id,
                       G_GNUC_UNUSED const xmlChar *system_id)
{
    xmlParserCtxt *parser = context;

    fail(parser->_private, ERR_INVALID, parser->input->line, "<!DOCTYPE> is not allowed");
    xmlStopParser(parser);
}

xmlDoc *xml_document_read(FILE *stream, const char *label, struct error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct attempt attempt = { .label = label, .err = err, .text = text };

    read_stream(&attempt, stream, text);
    if (attempt.failed)
        return NULL;

    xmlParserCtxt *parser = xmlNewParserCtxt();

    if (!parser) {
        fail(&attempt, ERR_SYSTEM, 0, g_strerror(ENOMEM));
        return NULL;
    }
    parser->_private = &attempt;
    parser->sax->startElementNs = on_element;
    parser->sax->internalSubset = on_doctype;
    /* The thread's handler, for errors of encoding bypass the parser's. The cast is for versions
     * of libxml2 whose handlers lack the const. */
    xmlSetStructuredErrorFunc(&attempt, (xmlStructuredErrorFunc)on_syntax_error);

    xmlDoc *document = xmlCtxtReadIO(parser, read_bytes, NULL, &attempt, NULL, NULL,
                                     XML_PARSE_NONET | XML_PARSE_NOBLANKS | XML_PARSE_COMPACT);

    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(parser);
    if (document && !attempt.failed)
        return document;
    fail(&attempt, ERR_INVALID, 0, "the file is not XML");
    xmlFreeDoc(document);
    return NULL;
}

static void append_attribute_names(GString *text, xmlDoc *schema, const xmlNode *element)
{
    g_autofree char *query =
        g_strdup_printf("/*/*[@name='%s']//*[local-name()='attribute']/@name", element->name);
    xmlXPathContext *context = xmlXPathNewContext(schema);
    xmlXPathObject *found = xmlXPathEval((const xmlChar *)query, context);

    for (int i = 0; found && found->nodesetval && i < found->nodesetval->nodeNr; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "; it takes ",
                               found->nodesetval->nodeTab[i]->children->content);
    xmlXPathFreeObject(found);
    xmlXPathFreeContext(context);
}

static void on_schema_error(void *context, const xmlError *error)
{
    struct attempt *attempt = context;
    const xmlNode *element = error->node;

    if (error->level < XML_ERR_ERROR || attempt->failed)
        return;

    g_autoptr(GString) cause = g_string_new(NULL);
    g_autofree char *theirs = first_line_of(error);

    while (element && element->type != XML_ELEMENT_NODE)
        element = element->parent;
    if (element && (error->code == XML_SCHEMAV_CVC_COMPLEX_TYPE_3_2_1 ||
                    error->code == XML_SCHEMAV_CVC_COMPLEX_TYPE_3_2_2)) {
        g_string_printf(cause, "<%s> has no attribute \"%s\"", element->name, error->str1);
        append_attribute_names(cause, attempt->schema, element);
    } else if (element && (error->code == XML_SCHEMAV_CVC_COMPLEX_TYPE_2_3 ||
                           error->code == XML_SCHEMAV_CVC_LENGTH_VALID)) {
        g_string_printf(cause, "<%s> cannot hold text", element->name);
    } else {
        g_string_assign(cause, theirs);
    }
    fail(attempt, ERR_INVALID, element ? xml_line(element) : 0, cause->str);
}

int xml_document_validate(xmlDoc *document, const char *schema_text, const char *label,
                          struct error *err)
{
    struct attempt attempt = {
        .label = label,
        .err = err,
        .schema = xmlReadDoc((const xmlChar *)schema_text, NULL, NULL, XML_PARSE_NONET),
    };
    xmlSchemaParserCtxt *parser = xmlSchemaNewDocParserCtxt(attempt.schema);
    xmlSchema *schema = xmlSchemaParse(parser);
    xmlSchemaValidCtxt *validator = schema ? xmlSchemaNewValidCtxt(schema) : NULL;

    xmlSchemaSetValidStructuredErrors(validator, (xmlStructuredErrorFunc)on_schema_error, &attempt);
    if (xmlSchemaValidateDoc(validator, document) != 0)
        fail(&attempt, ERR_SYSTEM, 0, "the file could not be checked against its schema");
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
    xmlFreeDoc(attempt.schema);
    return attempt.failed ? -1 : 0;
}

int32_t xml_line(const xmlNode *element)
{
    return GPOINTER_TO_INT(element->_private);
}

char *xml_attribute(const xmlNode *element, const char *name)
{
    xmlChar *value = xmlGetNoNsProp(element, (const xmlChar *)name);
    char *copy = g_strdup((const char *)value);

    xmlFree(value);
    return copy ? g_strstrip(copy) : NULL;
}
