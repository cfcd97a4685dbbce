/* table.h - reads a CSV file of the result folder, by the names of its columns. */
#ifndef PBSGRID_AUDIT_TABLE_H
#define PBSGRID_AUDIT_TABLE_H

#include "lib/base/error.h"

#include <stdbool.h>

#define TABLE_MAX_COLUMNS 18

struct origin {
    const char *path;
    int64_t line; /* 0 for the file as a whole */
};

struct row {
    struct origin origin;
    const char *const *columns;
    const char *cells[TABLE_MAX_COLUMNS]; /* in the order of columns */
    bool refused;
    struct error *err;
};

/* Calls take for each row, until one is refused. columns ends in NULL; the file may have others.
 * path must outlive the origins. */
int table_read(const char *path, const char *const *columns,
               void (*take)(struct row *row, void *context), void *context, struct error *err);

/* The same, but the file may lack the columns from that index on, whose cells are then empty. */
int table_read_optional(const char *path, const char *const *columns, int32_t first_optional,
                        void (*take)(struct row *row, void *context), void *context,
                        struct error *err);

/* Ends the reading with the first cause given: COLUMN "CELL" CAUSE. */
void cell_refuse(struct row *row, int32_t column, const char *cause);

/* Each refuses the row, and returns 0, for a cell that it cannot read. */
int64_t cell_time(struct row *row, int32_t column);
int64_t cell_signed_time(struct row *row, int32_t column);
int64_t cell_number(struct row *row, int32_t column);
/* The index of the cell among words, which ends in NULL. */
int32_t cell_word(struct row *row, int32_t column, const char *const *words);

static inline bool cell_is_set(const struct row *row, int32_t column)
{
    return *row->cells[column] != '\0';
}

#endif
