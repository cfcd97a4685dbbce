/* rows.h - how the server's own structures are written in the store. A structure is an archive.
 * What users gave is kept as it came: attributes as a packed list, a script or a grid file as text.
 */
#ifndef PBSGRID_STORE_ROWS_H
#define PBSGRID_STORE_ROWS_H

#include "base/archive.h"
#include "batch/attributes/packed.h"
#include "server/store/store.h"

/* An int64_t member of a structure, stored under its own name. A table ends with a NULL name. */
struct row_field {
    const char *name;
    size_t offset;
    const char *const *words; /* an enumeration's names, ending in NULL; else NULL */
};

#define ROW_FIELD(type, member) \
    { \
        .name = #member, .offset = offsetof(struct type, member) \
    }

#define ROW_WORD(type, member, names) \
    { \
        .name = #member, .offset = offsetof(struct type, member), .words = (names) \
    }

/* Saves or loads the fields, of which no number may be absent. */
void row_archive_fields(struct archive archive, const struct row_field *fields, void *object);

/* For a row that has nothing else. Returns 0 or -1. */
int row_read_fields(const struct store_row *row, const struct row_field *fields, void *object,
                    struct error *err);

/* Says that the row makes no sense, and returns -1. */
int row_damaged(const struct store_row *row, struct error *err);

void row_put_fields(struct store *store, const char *kind, int64_t key,
                    const struct row_field *fields, const void *object);
void row_put(struct store *store, const char *kind, int64_t key, struct archive archive);
void row_put_bytes(struct store *store, const char *kind, int64_t key, GBytes *bytes);
void row_put_list(struct store *store, const char *kind, int64_t key,
                  const struct attribute_list *list);

/* Appends the entries of a row that row_put_list wrote. */
int row_read_list(const struct store_row *row, struct attribute_list *list, struct error *err);

#endif
