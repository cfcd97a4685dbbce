#include "server/store/journal.h"

#include "live/folder.h"
#include "server/store/rows.h"
#include "text/accounting_log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* So many parts are written between two syncs of the files. */
#define SYNC_PARTS 256

static const char *const folders[LOG_KIND_COUNT] = { FOLDER_ACCOUNTING, FOLDER_LOGS };

/* What one turn adds to one file. */
struct log_part {
    int64_t key;
    char *path;
    int64_t offset;
    GString *text; /* NULL once it is in the file */
};

struct journal {
    GQueue fresh, unwritten, unsynced;     /* parts, oldest first */
    struct log_part *open[LOG_KIND_COUNT]; /* among the fresh */
    int64_t open_second[LOG_KIND_COUNT];
    int64_t next_key;
    struct unit_text date; /* the last that was asked for */
    int64_t date_second;
};

static void destroy_part(void *data)
{
    struct log_part *part = data;

    if (part->text)
        g_string_free(part->text, true);
    g_free(part->path);
    g_free(part);
}

void journal_destroy(struct journal *journal)
{
    if (!journal)
        return;
    g_queue_clear_full(&journal->fresh, destroy_part);
    g_queue_clear_full(&journal->unwritten, destroy_part);
    g_queue_clear_full(&journal->unsynced, destroy_part);
    g_free(journal);
}

GString *journal_lines(struct journal *journal, enum daily_log kind, int64_t time)
{
    struct log_part *part = journal->open[kind];

    if (part && journal->open_second[kind] == time / SECOND)
        return part->text;

    g_autofree char *path = g_build_filename(folders[kind], log_file_name(time).text, NULL);
    if (!part || strcmp(part->path, path) != 0) {
        part = journal->open[kind] = g_new(struct log_part, 1);
        *part =
            (struct log_part){ journal->next_key++, g_steal_pointer(&path), 0, g_string_new(NULL) };
        g_queue_push_tail(&journal->fresh, part);
    }
    journal->open_second[kind] = time / SECOND;
    return part->text;
}

const char *journal_date(struct journal *journal, int64_t time)
{
    if (!*journal->date.text || journal->date_second != time / SECOND)
        journal->date = log_date(time);
    journal->date_second = time / SECOND;
    return journal->date.text;
}

static int64_t file_size(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? status.st_size : 0;
}

static void note_end(GHashTable *last, struct log_part *part)
{
    g_hash_table_insert(last, part->path, part);
}

static void save_fresh(struct journal *journal, struct store *store)
{
    g_autoptr(GHashTable) last = g_hash_table_new(g_str_hash, g_str_equal);

    for (const GList *link = journal->unwritten.head; link; link = link->next)
        note_end(last, link->data);
    for (struct log_part *part; (part = g_queue_pop_head(&journal->fresh));) {
        const struct log_part *before = g_hash_table_lookup(last, part->path);
        g_auto(attribute_list_t) row = { 0 };

        part->offset = before ? before->offset + (int64_t)before->text->len : file_size(part->path);
        list_add(&row, "path", NULL, part->path);
        list_add_number(&row, "offset", NULL, part->offset);
        list_add(&row, "text", NULL, part->text->str);
        row_put_list(store, "log", part->key, &row);
        g_queue_push_tail(&journal->unwritten, part);
        note_end(last, part);
    }
    memset(journal->open, 0, sizeof journal->open);
}

/* A file that is gone has been taken away by its owner. */
static bool sync_entry(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return errno == ENOENT;

    const bool synced = fdatasync(fd) == 0;
    close(fd);
    return synced;
}

/* A new file lasts only once its folder is synced too. */
static bool sync_file(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);

    return sync_entry(path) && sync_entry(folder);
}

static void drop_written(struct journal *journal, struct store *store)
{
    g_autoptr(GHashTable) synced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (struct log_part *part; (part = g_queue_peek_head(&journal->unsynced));) {
        if (g_hash_table_add(synced, g_strdup(part->path)) && !sync_file(part->path))
            return;
        store_delete(store, STORE_SERVER, "log", part->key);
        destroy_part(g_queue_pop_head(&journal->unsynced));
    }
}

void journal_save(struct journal *journal, struct store *store, bool closing)
{
    if (journal->fresh.length > 0)
        save_fresh(journal, store);
    if (closing || journal->unsynced.length >= SYNC_PARTS)
        drop_written(journal, store);
}

static int open_to_append(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE);
}

static int open_in_new_folder(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);

    return g_mkdir_with_parents(folder, S_IRWXU) == 0 ? open_to_append(path) : -1;
}

static bool append(const char *path, const char *bytes, size_t length)
{
    const int existing = open_to_append(path);
    const int fd = existing >= 0 ? existing : open_in_new_folder(path);

    if (fd < 0)
        return false;

    const bool written = write(fd, bytes, length) == (ssize_t)length;
    return close(fd) == 0 && written;
}

/* A file that is shorter than the part's place has been emptied, and gets all of the part. */
static bool complete(const struct log_part *part)
{
    const size_t present = (size_t)MAX(file_size(part->path) - part->offset, 0);

    return present >= part->text->len ||
           append(part->path, part->text->str + present, part->text->len - present);
}

void journal_write(struct journal *journal)
{
    for (struct log_part *part;
         (part = g_queue_peek_head(&journal->unwritten)) && complete(part);) {
        g_string_free(g_steal_pointer(&part->text), true);
        g_queue_push_tail(&journal->unsynced, g_queue_pop_head(&journal->unwritten));
    }
}

static int load_part(const struct store_row *row, void *context, struct error *err)
{
    struct journal *journal = context;
    g_auto(attribute_list_t) list = { 0 };

    if (row_read_list(row, &list, err) < 0 || list.count != 3)
        return row_damaged(row, err);

    struct log_part *part = g_new(struct log_part, 1);
    *part = (struct log_part){ row->key, g_strdup(list.items[0].value),
                               list_number(&list, "offset", 0), g_string_new(list.items[2].value) };
    g_queue_push_tail(&journal->unwritten, part);
    journal->next_key = row->key + 1;
    return 0;
}

struct journal *journal_load(struct store *store, struct error *err)
{
    struct journal *journal = g_new0(struct journal, 1);

    if (store_each(store, STORE_SERVER, "log", load_part, journal, err) < 0)
        g_clear_pointer(&journal, journal_destroy);
    else
        journal_write(journal);
    return journal;
}
