#include "server/store/store.h"

#include "server/store/vfs.h"

#include <errno.h>
#include <glib.h>
#include <sqlite3.h>
#include <string.h>

static const char *const table_names[STORE_TABLE_COUNT] = { "server", "engine" };

struct store {
    sqlite3 *db;
    sqlite3_stmt *insert[STORE_TABLE_COUNT], *update[STORE_TABLE_COUNT], *delete[STORE_TABLE_COUNT];
    GArray *writes; /* struct write, since the last commit */
};

/* SQLite fixes whether a transaction syncs when it begins, so writes wait here until the commit. */
struct write {
    enum store_table table;
    const char *kind; /* interned */
    int64_t key;
    GBytes *value; /* NULL deletes the row */
};

static int fail(const struct store *store, const char *action, struct error *err)
{
    const int cause = errno;
    const int code = sqlite3_errcode(store->db);

    /* sqlite3_system_errno is not set when a commit fails. */
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause != 0)
        return error_set(err, ERR_SYSTEM, "cannot %s the store: %s", action, g_strerror(cause));
    return error_set(err, ERR_SYSTEM, "cannot %s the store: %s", action, sqlite3_errmsg(store->db));
}

static bool execute(const struct store *store, const char *sql)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK;
}

/* The format has one %s, for the table's name. */
static sqlite3_stmt *prepare(const struct store *store, const char *format, enum store_table table)
{
    char *sql = sqlite3_mprintf(format, table_names[table]);
    sqlite3_stmt *statement = NULL;

    sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL);
    sqlite3_free(sql);
    return statement;
}

static int read_format(const struct store *store, int oldest, struct error *err)
{
    sqlite3_stmt *query = NULL;

    sqlite3_prepare_v2(store->db, "PRAGMA user_version", -1, &query, NULL);
    const bool found = query && sqlite3_step(query) == SQLITE_ROW;
    const int format = found ? sqlite3_column_int(query, 0) : fail(store, "read", err);
    sqlite3_finalize(query);
    if (found && format > STORE_FORMAT)
        return error_set(
            err, ERR_STATE,
            "the store has format %d, from a newer pbsgrid; this one reads up to format %d", format,
            STORE_FORMAT);
    if (found && format != 0 && format < oldest)
        return error_set(err, ERR_STATE,
                         "the store has format %d, which no release of pbsgrid wrote", format);
    return format;
}

static bool create_tables(const struct store *store)
{
#define COLUMNS \
    "(kind TEXT NOT NULL, key INTEGER NOT NULL, value NOT NULL, PRIMARY KEY (kind, key))"
    return execute(store, "BEGIN; CREATE TABLE server " COLUMNS "; CREATE TABLE engine " COLUMNS
                          "; PRAGMA user_version = " G_STRINGIFY(STORE_FORMAT) "; COMMIT");
}

/* Returns the format that the file had, which is 0 for a new one, or -1. */
static int set_up(struct store *store, const char *path, int oldest, struct error *err)
{
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;

    if (sqlite3_open_v2(path, &store->db, flags, vfs_name()) != SQLITE_OK ||
        !execute(store, "PRAGMA locking_mode = EXCLUSIVE"))
        return fail(store, "open", err);

    /* Closing would otherwise fold a newer format's log into its file. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    const int format = read_format(store, oldest, err);
    if (format < 0)
        return -1;
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);

    /* A commit changes a dozen pages, so small ones and rare checkpoints write the least. */
    if (!execute(store, "PRAGMA page_size = 2048; PRAGMA cache_size = -16000; "
                        "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL; "
                        "PRAGMA wal_autocheckpoint = 4000") ||
        (format == 0 && !create_tables(store)))
        return fail(store, "set up", err);
    for (enum store_table table = 0; table < STORE_TABLE_COUNT; table++) {
        /* An upsert might have to be undone alone, so it would first copy each page it changes. */
        store->insert[table] =
            prepare(store, "INSERT OR IGNORE INTO %s VALUES (?1, ?2, ?3)", table);
        store->update[table] =
            prepare(store, "UPDATE OR FAIL %s SET value = ?3 WHERE kind = ?1 AND key = ?2", table);
        store->delete[table] = prepare(store, "DELETE FROM %s WHERE kind = ?1 AND key = ?2", table);
        if (!store->insert[table] || !store->update[table] || !store->delete[table])
            return fail(store, "read", err);
    }
    return format;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (enum store_table table = 0; table < STORE_TABLE_COUNT; table++) {
        sqlite3_finalize(store->insert[table]);
        sqlite3_finalize(store->update[table]);
        sqlite3_finalize(store->delete[table]);
    }
    sqlite3_close(store->db);
    g_array_unref(store->writes);
    g_free(store);
}

void store_put(struct store *store, enum store_table table, const struct store_row *row)
{
    const struct write write = { table, g_intern_string(row->kind), row->key,
                                 g_bytes_new(row->value, row->length) };

    g_array_append_val(store->writes, write);
}

void store_delete(struct store *store, enum store_table table, const char *kind, int64_t key)
{
    const struct write write = { table, g_intern_string(kind), key, NULL };

    g_array_append_val(store->writes, write);
}

static int run(const struct store *store, sqlite3_stmt *statement, const struct write *write,
               struct error *err)
{
    sqlite3_bind_text(statement, 1, write->kind, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 2, write->key);
    if (write->value) {
        gsize length;
        const char *bytes = g_bytes_get_data(write->value, &length);

        sqlite3_bind_blob64(statement, 3, length ? bytes : "", length, SQLITE_STATIC);
    }
    const int result = sqlite3_step(statement) == SQLITE_DONE ? 0 : fail(store, "write", err);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return result;
}

static int apply(const struct store *store, const struct write *write, struct error *err)
{
    if (!write->value)
        return run(store, store->delete[write->table], write, err);
    if (run(store, store->insert[write->table], write, err) < 0)
        return -1;
    return sqlite3_changes(store->db) > 0 ? 0 : run(store, store->update[write->table], write, err);
}

static bool are_of_one_row(const struct write *a, const struct write *b)
{
    return a->table == b->table && a->kind == b->kind && a->key == b->key;
}

/* Into the open transaction. */
static int apply_writes(struct store *store, struct error *err)
{
    for (guint i = 0; i < store->writes->len; i++) {
        const struct write *write = &g_array_index(store->writes, struct write, i);
        const bool superseded = i + 1 < store->writes->len && are_of_one_row(write, write + 1);

        if (!superseded && apply(store, write, err) < 0)
            return -1;
    }
    g_array_set_size(store->writes, 0);
    return 0;
}

static bool in_transaction(const struct store *store)
{
    return !sqlite3_get_autocommit(store->db);
}

static bool begin(const struct store *store, bool sync)
{
    return execute(store, sync ? "PRAGMA synchronous = FULL; BEGIN"
                               : "PRAGMA synchronous = NORMAL; BEGIN");
}

static int transact(struct store *store, bool sync, struct error *err)
{
    errno = 0;
    if (!in_transaction(store) && !begin(store, sync))
        return fail(store, "write", err);
    if (apply_writes(store, err) < 0)
        return -1;
    vfs_gather_writes(sync);

    const int result = execute(store, "COMMIT") ? 0 : fail(store, "write", err);
    vfs_gather_writes(false);
    return result;
}

int store_commit(struct store *store, bool sync, struct error *err)
{
    const int result = store->writes->len || in_transaction(store) ? transact(store, sync, err) : 0;

    g_array_set_size(store->writes, 0);
    if (result < 0) {
        execute(store, "ROLLBACK");
        /* Emptying the log may make room for the next commit. */
        execute(store, "PRAGMA wal_checkpoint(TRUNCATE)");
    }
    return result;
}

/* Leaves its transaction open. */
static int migrate(struct store *store, int format, const struct store_migration *migrations,
                   struct error *err)
{
    errno = 0;
    if (!begin(store, true) || !execute(store, "PRAGMA user_version = " G_STRINGIFY(STORE_FORMAT)))
        return fail(store, "upgrade", err);
    for (const struct store_migration *step = migrations; step->run; step++)
        if (step->from >= format && (step->run(store, err) < 0 || apply_writes(store, err) < 0))
            return error_prefix(err, "the store keeps format %d: ", format);
    return 0;
}

static void clear_write(void *write)
{
    g_bytes_unref(((struct write *)write)->value);
}

struct store *store_open(const char *path, const struct store_migration *migrations,
                         struct error *err)
{
    struct store *store = g_new0(struct store, 1);

    store->writes = g_array_new(false, false, sizeof(struct write));
    g_array_set_clear_func(store->writes, clear_write);

    const int format = set_up(store, path, migrations->run ? migrations->from : STORE_FORMAT, err);

    if (format == 0 || format == STORE_FORMAT ||
        (format > 0 && migrate(store, format, migrations, err) == 0))
        return store;
    store_close(store);
    return NULL;
}

/* Takes the query. */
static int visit_rows(const struct store *store, sqlite3_stmt *query, store_visitor *visit,
                      void *context, struct error *err)
{
    int result = 0;
    int step = SQLITE_DONE;

    while (result == 0 && (step = sqlite3_step(query)) == SQLITE_ROW) {
        struct store_row row = { .kind = (const char *)sqlite3_column_text(query, 0),
                                 .key = sqlite3_column_int64(query, 1),
                                 .value = (const char *)sqlite3_column_text(query, 2) };

        row.length = (size_t)sqlite3_column_bytes(query, 2);
        result = row.kind && row.value ? visit(&row, context, err) : fail(store, "read", err);
    }
    if (result == 0 && step != SQLITE_DONE)
        result = fail(store, "read", err);
    sqlite3_finalize(query);
    return result;
}

int store_each(struct store *store, enum store_table table, const char *kind, store_visitor *visit,
               void *context, struct error *err)
{
    sqlite3_stmt *query =
        prepare(store,
                kind ? "SELECT kind, key, value FROM %s WHERE kind = ?1 ORDER BY key"
                     : "SELECT kind, key, value FROM %s ORDER BY kind, key",
                table);

    if (!query)
        return fail(store, "read", err);
    if (kind)
        sqlite3_bind_text(query, 1, kind, -1, SQLITE_STATIC);
    return visit_rows(store, query, visit, context, err);
}

int store_find(struct store *store, const char *kind, int64_t key, store_visitor *visit,
               void *context, struct error *err)
{
    sqlite3_stmt *query = prepare(
        store, "SELECT kind, key, value FROM %s WHERE kind = ?1 AND key = ?2", STORE_SERVER);

    if (!query)
        return fail(store, "read", err);
    sqlite3_bind_text(query, 1, kind, -1, SQLITE_STATIC);
    sqlite3_bind_int64(query, 2, key);
    return visit_rows(store, query, visit, context, err);
}
