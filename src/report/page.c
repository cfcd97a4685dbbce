#include "report/page.h"

#include "results/earlier_result.h"
#include "text/embedded.h"
#include "text/wording.h"

#include <libxml/HTMLtree.h>
#include <math.h>
#include <zlib.h>

#define MAX_TEXT 600
#define FIRST_ROWS 12

#define XML(text) ((const xmlChar *)(text))

xmlNodePtr page_add(xmlNodePtr parent, const char *tag, const char *style)
{
    xmlNodePtr node = xmlNewChild(parent, NULL, XML(tag), NULL);

    if (style)
        xmlNewProp(node, XML("class"), XML(style));
    return node;
}

xmlNodePtr page_say(xmlNodePtr parent, const char *tag, const char *style, const char *format, ...)
{
    char text[MAX_TEXT + sizeof "…"];
    va_list arguments;

    va_start(arguments, format);
    if (g_vsnprintf(text, MAX_TEXT, format, arguments) >= MAX_TEXT)
        g_strlcat(text, "…", sizeof text);
    va_end(arguments);
    for (char *p = text; *p; p++)
        if (g_ascii_iscntrl(*p))
            *p = ' ';

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    xmlNodePtr node = page_add(parent, tag, style);

    xmlNodeAddContent(node, XML(valid));
    return node;
}

void page_set(xmlNodePtr node, const char *name, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *value = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    xmlSetProp(node, XML(name), XML(value));
}

static double percentage(double share)
{
    return isnan(share) ? 0 : 100 * CLAMP(share, 0, 1);
}

void page_set_share(xmlNodePtr node, const char *name, double share)
{
    page_set(node, name, "%.2f%%", percentage(share));
}

static void add_meta(xmlNodePtr head, const char *kind, const char *name, const char *content)
{
    xmlNodePtr meta = page_add(head, "meta", NULL);

    page_set(meta, kind, "%s", name);
    if (content)
        page_set(meta, "content", "%s", content);
}

static char *scripts(void)
{
    return g_strconcat(embedded_common_js, embedded_report_save_js, embedded_report_zoom_js,
                       embedded_report_jobs_js, embedded_report_gantt_js, embedded_report_js, NULL);
}

char *page_policy(const char *code)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize length = sizeof digest;

    g_checksum_update(checksum, XML(code), -1);
    g_checksum_get_digest(checksum, digest, &length);

    g_autofree char *hash = g_base64_encode(digest, length);

    return g_strdup_printf(
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-%s'",
        hash);
}

xmlNodePtr page_begin(const char *title, const char *subtitle)
{
    xmlDocPtr document = htmlNewDocNoDtD(NULL, NULL);
    xmlNodePtr html = xmlNewDocNode(document, NULL, XML("html"), NULL);
    xmlNodePtr head = page_add(html, "head", NULL);
    xmlNodePtr content = page_add(page_add(html, "body", NULL), "main", NULL);
    g_autofree char *code = scripts();
    g_autofree char *policy = page_policy(code);
    g_autofree char *style = g_strconcat(embedded_common_css, embedded_report_css, NULL);

    xmlDocSetRootElement(document, html);
    page_set(html, "lang", "en");
    add_meta(head, "charset", "utf-8", NULL);
    add_meta(head, "name", "viewport", "width=device-width, initial-scale=1");
    add_meta(head, "http-equiv", "Content-Security-Policy", policy);
    page_say(head, "title", NULL, "%s", title);

    /* Without one, a browser asks the server for an icon. */
    xmlNodePtr icon = page_add(head, "link", NULL);

    page_set(icon, "rel", "icon");
    page_set(icon, "href", "data:,");
    xmlNodeAddContent(page_add(head, "style", NULL), XML(style));
    page_say(content, "h1", NULL, "%s", title);
    page_say(content, "p", "note", "%s", subtitle);
    return content;
}

static int append(void *out, const char *piece, int length)
{
    g_string_append_len(out, piece, length);
    return length;
}

static GString *text_of_page(xmlDocPtr document)
{
    GString *out = g_string_new(PAGE_OPENING);
    xmlOutputBufferPtr buffer = xmlOutputBufferCreateIO(append, NULL, out, NULL);

    htmlNodeDumpFormatOutput(buffer, document, xmlDocGetRootElement(document), "UTF-8", 0);
    xmlOutputBufferClose(buffer);
    return g_string_append_c(out, '\n');
}

size_t page_size(xmlNodePtr content)
{
    g_autoptr(GString) text = text_of_page(content->doc);
    g_autofree char *code = scripts();

    return text->len + strlen(code);
}

char *page_end(xmlNodePtr content)
{
    g_autofree char *code = scripts();

    xmlNodeAddContent(page_add(content->parent, "script", NULL), XML(code));

    GString *text = text_of_page(content->doc);

    xmlFreeDoc(content->doc);
    return g_string_free(text, FALSE);
}

char *page_pack(const GString *json)
{
    uLongf length = compressBound(json->len);
    g_autofree Bytef *packed = g_malloc(length);

    compress(packed, &length, XML(json->str), json->len);
    return g_base64_encode(packed, length);
}

void page_data(xmlNodePtr content, const char *id, const char *text, bool packed)
{
    xmlNodePtr script = page_add(content->parent, "script", NULL);

    page_set(script, "id", "%s", id);
    page_set(script, "type", "application/%s", packed ? "zlib" : "json");
    xmlNodeAddContent(script, XML(text));
}

xmlNodePtr page_details(xmlNodePtr parent, bool open, const char *summary)
{
    xmlNodePtr details = page_add(parent, "details", NULL);

    if (open)
        page_set(details, "open", "open");
    page_say(details, "summary", NULL, "%s", summary);
    return details;
}

xmlNodePtr page_section(xmlNodePtr content, const char *id, const char *heading, const char *note)
{
    xmlNodePtr section = page_add(content, "section", NULL);

    page_set(section, "id", "%s", id);
    page_say(section, "h2", NULL, "%s", heading);
    if (note)
        page_say(section, "p", "note", "%s", note);
    return section;
}

void page_tile(xmlNodePtr tiles, const char *label, const char *value)
{
    xmlNodePtr tile = page_add(tiles, "div", NULL);

    page_say(tile, "dt", NULL, "%s", label);
    page_say(tile, "dd", NULL, "%s", value);
}

xmlNodePtr page_table(xmlNodePtr parent, const char *const *headings)
{
    xmlNodePtr table = page_add(page_add(parent, "div", "scrolls"), "table", NULL);
    xmlNodePtr row = page_add(page_add(table, "thead", NULL), "tr", NULL);

    page_set(table->parent, "tabindex", "0"); /* so that the keys scroll it */
    for (; *headings; headings++)
        page_say(row, "th", **headings == '>' ? "number" : NULL, "%s",
                 *headings + (**headings == '>'));
    return page_add(table, "tbody", NULL);
}

xmlNodePtr page_row(struct long_table *table)
{
    if (table->added == 0)
        table->body = page_table(table->parent, table->headings);
    if (table->added == FIRST_ROWS) {
        g_autofree char *more =
            g_strdup_printf("%s more", count_of(table->count - FIRST_ROWS).text);

        table->parent = page_details(table->parent, false, more);
        table->body = page_table(table->parent, table->headings);
    }
    if (table->added == LONG_TABLE_ROWS)
        page_say(table->parent, "p", "note", "The last %s are left out.",
                 count_of(table->count - LONG_TABLE_ROWS).text);
    return table->added++ < LONG_TABLE_ROWS ? page_add(table->body, "tr", NULL) : NULL;
}

void page_job(xmlNodePtr row, const char *id)
{
    g_autofree char *valid = g_utf8_make_valid(id, (gssize)strnlen(id, MAX_TEXT));
    g_autofree char *escaped = g_uri_escape_string(valid, NULL, FALSE);

    page_set(page_say(page_add(row, "td", "long"), "a", NULL, "%s", id), "href", "#job=%s",
             escaped);
}

void page_number(xmlNodePtr row, struct unit_text value)
{
    page_say(row, "td", "number", "%s", value.text);
}

void page_bar(xmlNodePtr parent, const char *style, double share, const char *label)
{
    xmlNodePtr bar = page_add(parent, "div", "bar");

    /* The rest of the width is the label's. */
    if (share > 0)
        page_set(page_add(bar, "i", style), "style", "width:calc((100%% - 4.5em)*%.4f)",
                 percentage(share) / 100);
    page_say(bar, "span", NULL, "%s", label);
}

void page_items(xmlNodePtr list, const char *prefix, json_t *texts)
{
    const char *key;
    json_t *text;
    size_t index;

    json_array_foreach(texts, index, text)
        page_say(list, "li", NULL, "%s%s", prefix, text_at(text, NULL));
    json_object_foreach(texts, key, text)
        page_say(list, "li", NULL, "%s%s: %s", prefix, key, text_at(text, NULL));
}
