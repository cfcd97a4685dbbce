/* text_table.h - columns of text for people, each as wide as its cells need. */
#ifndef PBSGRID_TEXT_TEXT_TABLE_H
#define PBSGRID_TEXT_TEXT_TABLE_H

#include <glib.h>
#include <stdint.h>

enum alignment { ALIGN_LEFT, ALIGN_RIGHT };

typedef struct text_table text_table_t;

/* Each line begins with indent, which is borrowed. */
struct text_table *text_table_create(const char *indent);
void text_table_destroy(struct text_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(text_table_t, text_table_destroy)

/* Add every column before the first cell. width is the least that it has. */
void text_table_add_column(struct text_table *table, const char *heading, enum alignment alignment,
                           int32_t width);

/* Cells fill the rows from the left. They may be users' text, and are made printable. */
void text_table_add(struct text_table *table, const char *text);
void text_table_add_number(struct text_table *table, int64_t number);
/* In place of the cells that the row still lacks, one text that widens no column. */
void text_table_end_row(struct text_table *table, const char *text);

/* Appends the headings and the rows, as lines with no space at their ends. */
void text_table_write(const struct text_table *table, GString *out);

#endif
