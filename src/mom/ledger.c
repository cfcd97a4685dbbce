#include "mom/ledger.h"

#include "lib/base/descriptors.h"
#include "mom/files.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOURNAL "staged"

/* The journal holds these as they are in memory, each with the 0 that ends its path. */
struct entry {
    struct stamp {
        uint64_t inode, type, born, size, changed, names;
    } stamp;
    uint64_t is_link;
    char path[];
};

struct ledger {
    GPtrArray *entries; /* a folder comes before what is in it */
    GHashTable *links;  /* those that are links, by path */
    int journal;
};

static uint64_t nanoseconds(struct statx_timestamp time)
{
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

/* An inode's number is used again at once, so the time of birth tells two files apart. */
static bool read_stamp(const char *path, struct stamp *stamp)
{
    struct statx status;

    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status) < 0)
        return false;
    *stamp = (struct stamp){ status.stx_ino,
                             status.stx_mode & S_IFMT,
                             status.stx_mask & STATX_BTIME ? nanoseconds(status.stx_btime) : 0,
                             status.stx_size,
                             nanoseconds(status.stx_mtime),
                             status.stx_nlink };
    return true;
}

static bool is_still(const char *path, const struct stamp *then, struct stamp *now)
{
    return read_stamp(path, now) && now->inode == then->inode && now->type == then->type &&
           now->born == then->born;
}

static size_t size_for(const char *path)
{
    return sizeof(struct entry) + strlen(path) + 1;
}

static void add(struct ledger *ledger, struct entry *entry)
{
    g_ptr_array_add(ledger->entries, entry);
    if (entry->is_link)
        g_hash_table_replace(ledger->links, entry->path, entry);
}

struct ledger *ledger_open(const char *run_folder)
{
    g_autofree char *path = g_build_filename(run_folder, JOURNAL, NULL);
    struct ledger *ledger = g_new(struct ledger, 1);
    g_autofree char *text = NULL;
    gsize length = 0;

    g_file_get_contents(path, &text, &length, NULL);
    *ledger = (struct ledger){ g_ptr_array_new_with_free_func(g_free),
                               g_hash_table_new(g_str_hash, g_str_equal),
                               open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) };
    for (size_t at = 0; at + sizeof(struct entry) < length;) {
        const size_t size = size_for(text + at + sizeof(struct entry));

        if (at + size <= length)
            add(ledger, g_memdup2(text + at, size));
        at += size;
    }
    return ledger;
}

void ledger_close(struct ledger *ledger)
{
    if (!ledger)
        return;
    if (ledger->journal >= 0)
        close(ledger->journal);
    g_hash_table_destroy(ledger->links);
    g_ptr_array_unref(ledger->entries);
    g_free(ledger);
}

static void note(struct ledger *ledger, const char *path, bool is_link)
{
    struct stamp stamp;

    if (!ledger || !read_stamp(path, &stamp))
        return;

    struct entry *entry = g_malloc(size_for(path));
    entry->stamp = stamp;
    entry->is_link = is_link;
    memcpy(entry->path, path, strlen(path) + 1);
    add(ledger, entry);
    write_fully(ledger->journal, entry, size_for(path));
}

void ledger_note(struct ledger *ledger, const char *path)
{
    note(ledger, path, false);
}

void ledger_note_link(struct ledger *ledger, const char *path)
{
    note(ledger, path, true);
}

void ledger_forget_link(struct ledger *ledger, const char *path)
{
    g_hash_table_remove(ledger->links, path);
}

bool ledger_is_linked(const struct ledger *ledger, const char *link, const char *path)
{
    const struct entry *entry = g_hash_table_lookup(ledger->links, link);
    struct stamp now;

    return entry && is_still(path, &entry->stamp, &now);
}

void ledger_drop_copies(const struct ledger *ledger, const char *folder)
{
    for (guint i = 0; i < ledger->entries->len; i++) {
        const struct entry *entry = ledger->entries->pdata[i];
        g_autofree char *path =
            !entry->is_link && entry->stamp.type == S_IFREG ? settled_path(entry->path) : NULL;

        if (path && is_within(path, folder))
            unlink(path);
    }
}

GPtrArray *ledger_undo(const struct ledger *ledger)
{
    GPtrArray *changed = g_ptr_array_new_with_free_func(g_free);
    struct stamp now;

    for (guint i = ledger->entries->len; i-- > 0;) {
        const struct entry *entry = ledger->entries->pdata[i];
        const struct stamp *then = &entry->stamp;

        if (!is_still(entry->path, then, &now))
            continue;
        if (now.type == S_IFDIR || (now.size == then->size && now.changed == then->changed) ||
            (entry->is_link && now.names > 1))
            remove(entry->path);
        else if (now.type == S_IFREG && !entry->is_link)
            g_ptr_array_add(changed, g_strdup(entry->path));
    }
    return changed;
}
