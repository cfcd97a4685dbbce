/* store.h - a live system's durable rows, in SQLite. Writes gather in one transaction. */
#ifndef PBSGRID_STORE_STORE_H
#define PBSGRID_STORE_STORE_H

#include "lib/base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Raise it when the tables, or the meaning of any row, first change after a release, and add the
 * steps to migrations.c. */
#define STORE_FORMAT 4

enum store_table { STORE_SERVER, STORE_ENGINE, STORE_TABLE_COUNT };

struct store_row {
    const char *kind;
    int64_t key;
    const char *value; /* any bytes; when read, a NUL follows them */
    size_t length;
};

struct store;

/* One step from a format to the next. It reads and writes with the calls below, but does not
 * commit. It sees what earlier steps wrote, and not what it writes itself. */
struct store_migration {
    int from;
    int (*run)(struct store *store, struct error *err);
};

/* Creates the file if need be. migrations are in order, and end with a NULL step. They bring an
 * older store to STORE_FORMAT in the transaction of the first commit, so until that succeeds the
 * file is as it was. Any other format is refused, and left as it is. A relative path stays
 * relative, so the working folder must not change afterwards. NULL on failure. */
struct store *store_open(const char *path, const struct store_migration *migrations,
                         struct error *err);
void store_close(struct store *store); /* may be NULL; drops what is not committed */

/* A failure of these is reported by the next store_commit. */
void store_put(struct store *store, enum store_table table, const struct store_row *row);
void store_delete(struct store *store, enum store_table table, const char *kind, int64_t key);

/* All the writes since the last commit, or (-1) none of them. With sync they survive a loss of
 * power, and without it the death of the process. */
int store_commit(struct store *store, bool sync, struct error *err);

/* Visits the rows of one kind (NULL: of all) in order of key, until visit returns -1. */
typedef int store_visitor(const struct store_row *row, void *context, struct error *err);
int store_each(struct store *store, enum store_table table, const char *kind, store_visitor *visit,
               void *context, struct error *err);
/* The same for one row of the server's table, if it is there. */
int store_find(struct store *store, const char *kind, int64_t key, store_visitor *visit,
               void *context, struct error *err);

#endif
