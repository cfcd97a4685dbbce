/* fields.h - what the rows of rows.h are made of. The macros use the archive and the grid that are
 * in scope. */
#ifndef PBSGRID_SAVED_FIELDS_H
#define PBSGRID_SAVED_FIELDS_H

#include "engine/saved/rows.h"

/* Most fields are saved under their own names. */
#define NUMBER(owner, field, usual) archive_number(archive, #field, &(owner)->field, usual)
#define INT32(owner, field) archive_int32(archive, #field, &(owner)->field, 0)
#define FLAG(owner, field) archive_flag(archive, #field, &(owner)->field)
#define TEXT(owner, field) archive_text(archive, #field, &(owner)->field, grid->strings)
#define INDEX(owner, field, first, limit) \
    archive_index(archive, #field, &(owner)->field, first, limit)
#define WORD(owner, field, names) \
    (owner)->field = \
        (__typeof__((owner)->field))archive_word(archive, #field, (int32_t)(owner)->field, names)

/* Loading makes an array of that many zeroed items. Then row is called for each. */
#define ARRAY(name, items, count, row) \
    do { \
        const int32_t listed_ = archive_list(archive, name, count); \
        if (archive.loading) { \
            (count) = listed_; \
            (items) = g_malloc0_n((gsize)(count), sizeof *(items)); \
        } \
        for (int32_t i_ = 0; i_ < (count); i_++) \
            row(archive_item(archive, name, i_), grid, &(items)[i_]); \
    } while (0)

#define LIST(owner, field, row) \
    do { \
        ARRAY(#field, (owner)->field.items, (owner)->field.count, row); \
        if (archive.loading) \
            (owner)->field.capacity = (owner)->field.count; \
    } while (0)

extern const char *const row_scopes[]; /* by enum limit_scope */

/* A structure that may be absent is a list of at most one. */
struct archive row_only_item(struct archive archive, const char *name);
void row_fine(struct archive archive, fine_t *amount);

/* What these refer to must have been loaded. */
void row_refer_to_node(struct archive archive, struct grid *grid, int32_t *node, bool optional);
void row_refer_to_file(struct archive archive, const struct grid *grid, struct file **file);
void row_refer_to_replica(struct archive archive, const struct file *file,
                          struct replica **replica);
void row_refer_to_transfer(struct archive archive, const struct grid *grid,
                           struct transfer **transfer);

#endif
