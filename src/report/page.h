/* page.h - builds an HTML page with inline SVG as a tree, so that no text can become markup. */
#ifndef PBSGRID_PAGE_H
#define PBSGRID_PAGE_H

#include "lib/base/units.h"

#include <glib.h>
#include <jansson.h>
#include <libxml/tree.h>

/* Every page begins so, which marks it as one that may be replaced. */

/* Returns the element that takes the content. */
xmlNodePtr page_begin(const char *title, const char *subtitle);
/* Frees the tree, and returns its text, to be freed with g_free. */
char *page_end(xmlNodePtr content);

/* Each appends an element and returns it. style is its class, or NULL. Long text is cut short. */
xmlNodePtr page_add(xmlNodePtr parent, const char *tag, const char *style);
xmlNodePtr page_say(xmlNodePtr parent, const char *tag, const char *style, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* For the program's own values. What users wrote belongs in text. */
void page_set(xmlNodePtr node, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
void page_set_share(xmlNodePtr node, const char *name, double share); /* as a percentage */

/* note may be NULL. */
xmlNodePtr page_section(xmlNodePtr content, const char *id, const char *heading, const char *note);
void page_tile(xmlNodePtr tiles, const char *label, const char *value);
/* A heading that begins with '>' is over numbers. Returns the table's body. */
xmlNodePtr page_table(xmlNodePtr parent, const char *const *headings);
void page_number(xmlNodePtr row, struct unit_text value);
void page_bar(xmlNodePtr parent, const char *style, double share, const char *label);
/* An item for each text in a JSON array or object. */
void page_items(xmlNodePtr list, const char *prefix, json_t *texts);

/* Of a summary, by keys that end in NULL: NAN or "" where there is no such value. */
double number_at(const json_t *json, ...) G_GNUC_NULL_TERMINATED;
const char *text_at(const json_t *json, ...) G_GNUC_NULL_TERMINATED;

#endif
