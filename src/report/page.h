/* page.h - builds an HTML page with inline SVG as a tree, so that no text can become markup. */
#ifndef PBSGRID_PAGE_H
#define PBSGRID_PAGE_H

#include "lib/base/units.h"
#include "text/json_values.h"

#include <glib.h>
#include <jansson.h>
#include <libxml/tree.h>
#include <stdbool.h>

/* A Content-Security-Policy under which a browser runs that script alone, and fetches nothing. Free
 * it with g_free. */
char *page_policy(const char *code);

/* Returns the element that takes the content. */
xmlNodePtr page_begin(const char *title, const char *subtitle);
/* The bytes that the page has so far. */
size_t page_size(xmlNodePtr content);
/* Adds the scripts, frees the tree, and returns its text, to be freed with g_free. */
char *page_end(xmlNodePtr content);

/* Compressed, in base 64, as the scripts' unpack reads it. Free it with g_free. */
char *page_pack(const GString *json);
/* For the scripts: JSON without a "<", or what page_pack made of it. */
void page_data(xmlNodePtr content, const char *id, const char *text, bool packed);

/* Each appends an element and returns it. style is its class, or NULL. Long text is cut short. */
xmlNodePtr page_add(xmlNodePtr parent, const char *tag, const char *style);
xmlNodePtr page_say(xmlNodePtr parent, const char *tag, const char *style, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* For the program's own values. What users wrote belongs in text. */
void page_set(xmlNodePtr node, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
void page_set_share(xmlNodePtr node, const char *name, double share); /* as a percentage */

/* note may be NULL. */
xmlNodePtr page_section(xmlNodePtr content, const char *id, const char *heading, const char *note);
/* A part that opens on demand. */
xmlNodePtr page_details(xmlNodePtr parent, bool open, const char *summary);
void page_tile(xmlNodePtr tiles, const char *label, const char *value);
/* A heading that begins with '>' is over numbers. Returns the table's body. */
xmlNodePtr page_table(xmlNodePtr parent, const char *const *headings);
/* Past its first rows a table goes on in a part that opens on demand, and then ends in a note.
 * Fill in the first three members. */
struct long_table {
    xmlNodePtr parent;
    const char *const *headings;
    int64_t count;
    int64_t added;
    xmlNodePtr body;
};
#define LONG_TABLE_ROWS 300
/* The next row, or NULL once there are LONG_TABLE_ROWS. */
xmlNodePtr page_row(struct long_table *table);
/* A cell with a job's id, which leads to its card. */
void page_job(xmlNodePtr row, const char *id);
void page_number(xmlNodePtr row, struct unit_text value);
void page_bar(xmlNodePtr parent, const char *style, double share, const char *label);
/* An item for each text in a JSON array or object. */
void page_items(xmlNodePtr list, const char *prefix, json_t *texts);

#endif
