#include "text/xml_document.h"

#include "lib/base/file_kind.h"
#include "lib/base/units.h"

#include <errno.h>
#include <glib.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/xmlschemas.h>
#include <libxml/xpath.h>
#include <stdbool.h>
#include <string.h>

/* One reading or one validation. Only its first failure is kept: the others follow from it. */
struct attempt {
    const char *label;
    struct error *err;
    bool failed;

    const GString *text; /* these two while reading */
    size_t given;
    xmlDoc *schema; /* while validating */
};

/* libxml2's messages, and ours for them. The first match counts. */
static const struct {
    const char *pattern, *replacement;
} plain_words[] = {
    { "^Element '(.+?)', attribute '(.+?)': The attribute .* is not allowed",
      "<\\1> has no attribute \"\\2\"" },
    { "^Element '(.+?)': The attribute '(.+?)' is required", "<\\1> needs the attribute \"\\2\"" },
    { "^Element '(.+?)': This element is not expected. Expected is (?:one of )?\\( (.*) \\)",
      "<\\1> does not belong here; expected: \\2" },
    { "^Element '(.+?)': This element is not expected", "<\\1> does not belong here" },
    { "^Element '(.+?)': Element content is not allowed", "<\\1> cannot hold other elements" },
    { "^Element '(.+?)': (?:Character content|\\[facet 'length')", "<\\1> cannot hold text" },
    { "^Opening and ending tag mismatch: (\\S+) line (\\d+) and (\\S+)",
      "found </\\3>, but <\\1> of line \\2 is still open" },
    { "^Premature end of data in tag (\\S+) line (\\d+)",
      "the file ends, but <\\1> of line \\2 is still open" },
    { "^Document is empty", "the file is empty, or is not XML" },
    { "^Start tag expected", "expected an XML element, which starts with \"<\"" },
    { "^Input is not proper UTF-8",
      "the text is not UTF-8; save it so, or declare its encoding in <?xml ...?>" },
    { "^Document labelled UTF-16",
      "<?xml ...?> declares UTF-16, but the text is not: declare UTF-8" },
    { "^AttValue: \" or ' expected", "an attribute's value must be in straight quotes" },
    { "^Unescaped '<'|^AttValue: ' expected",
      "an attribute's value lacks its closing quote, or has a \"<\" (write &lt;)" },
    { "^attributes construct error", "expected a space and an attribute, \">\" or \"/>\"" },
    { "^error parsing attribute name", "expected an attribute, \">\" or \"/>\"" },
    { "^Specification mandates value for attribute (\\S+)", "\"\\1\" needs a value: \\1=\"...\"" },
    { "^Attribute (\\S+) redefined", "the attribute \"\\1\" is given twice" },
    { "^xmlParseEntityRef|^EntityRef", "write \"&\" as &amp;" },
    { "^StartTag: invalid element name", "expected an element's name after \"<\"" },
    { "^Excessive depth in document: (\\d+)", "elements are nested over the limit of \\1 deep" },
    { "^AttValue length too long|huge text node|Huge input lookup|too big found",
      "a tag, a text or a comment is over the limit of 10 MB" },
    { "^Entity 'nbsp' not defined", "write a plain space for &nbsp;" },
    { "^Extra content at the end", "there is more after the end of the outermost element" },
    { "^XML or text declaration not at start|^XML declaration allowed only",
      "nothing may come before <?xml ...?>, not even an empty line" },
};

static char *in_plain_words(const char *message)
{
    for (size_t i = 0; i < G_N_ELEMENTS(plain_words); i++) {
        g_autoptr(GRegex) regex = g_regex_new(plain_words[i].pattern, G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;

        if (g_regex_match(regex, message, 0, &match))
            return g_match_info_expand_references(match, plain_words[i].replacement, NULL);
    }
    return g_strndup(message, strcspn(message, "\n"));
}

static void fail(struct attempt *attempt, enum error_code code, int32_t line, const char *cause)
{
    if (!attempt->failed && line > 0)
        error_set(attempt->err, code, "%s:%d: %s", attempt->label, line, cause);
    else if (!attempt->failed)
        error_set(attempt->err, code, "%s: %s", attempt->label, cause);
    attempt->failed = true;
}

static void on_syntax_error(void *context, const xmlError *error)
{
    struct attempt *attempt = context;

    if (error->level < XML_ERR_ERROR || attempt->failed)
        return;
    if (error->code == XML_ERR_NO_MEMORY && !(error->message && strstr(error->message, "huge"))) {
        fail(attempt, ERR_SYSTEM, 0, "there is not enough memory for this document");
        return;
    }

    g_autofree char *cause = in_plain_words(error->message ? error->message : "bad XML");

    fail(attempt, ERR_INVALID, error->line, cause);
}

/* All of it first, for a tree takes many times the memory of its text. */
static void read_stream(struct attempt *attempt, FILE *stream, GString *text)
{
    char block[BUFSIZ];

    while (!feof(stream) && !ferror(stream) && text->len <= XML_DOCUMENT_MAX_BYTES)
        g_string_append_len(text, block, (gssize)fread(block, 1, sizeof block, stream));

    /* libxml2 reads UTF-16 itself. */
    const char *kind = file_kind(text->str, text->len);
    g_autofree char *cause = NULL;

    if (ferror(stream)) {
        fail(attempt, ERR_SYSTEM, 0, g_strerror(errno));
    } else if (kind && !g_str_has_prefix(kind, "UTF-16")) {
        cause = g_strconcat("it is ", kind, NULL);
        fail(attempt, ERR_INVALID, 0, cause);
    } else if (text->len > XML_DOCUMENT_MAX_BYTES) {
        cause = g_strdup_printf("the file is over the limit of %s",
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

    g_autofree char *words = in_plain_words(error->message ? error->message : "bad XML");
    g_autoptr(GString) cause = g_string_new(words);

    while (element && element->type != XML_ELEMENT_NODE)
        element = element->parent;
    if (element && (error->code == XML_SCHEMAV_CVC_COMPLEX_TYPE_3_2_1 ||
                    error->code == XML_SCHEMAV_CVC_COMPLEX_TYPE_3_2_2))
        append_attribute_names(cause, attempt->schema, element);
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
