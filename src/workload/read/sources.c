#include "workload/read/sources.h"

#include "text/byte_stream.h"
#include "workload/names.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define BLOCK_BYTES 4096

struct listing {
    GArray *sources;
    GHashTable *seen; /* of "device:inode" */
    struct error *err;
};

const char *source_name(const struct source *source)
{
    const char *slash = strrchr(source->path, '/');

    return slash ? slash + 1 : source->path;
}

/* ---- Folders ---- */

/* Its simulated accounting logs are no part of the workload beside which it was written. */
static bool is_result_folder(const char *path)
{
    g_autofree char *needs = g_build_filename(path, "needs.csv", NULL);
    g_autofree char *shares = g_build_filename(path, "shares.csv", NULL);

    return g_file_test(needs, G_FILE_TEST_EXISTS) && g_file_test(shares, G_FILE_TEST_EXISTS);
}

static int add_path(const struct listing *listing, const char *path, bool named);

static int add_folder(const struct listing *listing, const char *path)
{
    DIR *folder = opendir(path);
    int status = 0;

    if (!folder)
        return error_set(listing->err, ERR_SYSTEM, "%s: %s", path, g_strerror(errno));
    for (const struct dirent *entry; status == 0 && (entry = readdir(folder));) {
        g_autofree char *inner = g_build_filename(path, entry->d_name, NULL);

        if (entry->d_name[0] != '.')
            status = add_path(listing, inner, false);
    }
    closedir(folder);
    return status;
}

static int add_path(const struct listing *listing, const char *path, bool named)
{
    struct stat status = { 0 };

    if (strcmp(path, "-") != 0 && stat(path, &status) < 0)
        return !named && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
                   ? 0
                   : error_set(listing->err, ERR_INVALID, "%s: %s", path, g_strerror(errno));
    if (!named && S_ISDIR(status.st_mode) && is_result_folder(path))
        return 0;

    /* Links to one file are told apart later, as copies, so that the order of a folder's entries
     * does not choose among their names. */
    if ((named || S_ISDIR(status.st_mode)) &&
        !g_hash_table_add(listing->seen, g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev,
                                                         (uintmax_t)status.st_ino)))
        return 0;
    if (S_ISDIR(status.st_mode))
        return add_folder(listing, path);
    if (named || S_ISREG(status.st_mode))
        g_array_append_vals(listing->sources, &(struct source){ g_strdup(path), named, false }, 1);
    return 0;
}

/* ---- Copies ---- */

/* NULL for a pipe, which can be read only once, and for a damaged file, which its reader reports.
 */
static char *digest(const struct source *source, bool whole)
{
    struct byte_stream *stream =
        strcmp(source->path, "-") != 0 && g_file_test(source->path, G_FILE_TEST_IS_REGULAR)
            ? byte_stream_open(source->path, NULL)
            : NULL;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    char block[BLOCK_BYTES];
    ssize_t count = -1;

    while (stream && (count = byte_stream_read(stream, block, sizeof block, NULL)) > 0) {
        g_checksum_update(checksum, (const guchar *)block, count);
        if (!whole)
            break;
    }
    byte_stream_close(stream);
    return count < 0 ? NULL : g_strdup(g_checksum_get_string(checksum));
}

/* The original is one that the user named, and then the one with the shortest name. */
static bool is_more_original(const struct source *source, const struct source *other)
{
    if (source->named != other->named)
        return source->named;
    return strlen(source_name(source)) < strlen(source_name(other));
}

static void mark_if_copy(GHashTable *originals, struct source *source)
{
    char *content = digest(source, true);
    struct source *other = content ? g_hash_table_lookup(originals, content) : NULL;
    const bool original = !other || is_more_original(source, other);

    if (other)
        (original ? other : source)->copy = true;
    if (content)
        g_hash_table_insert(originals, content, original ? source : other);
}

/* Only files that begin alike are read to their ends. */
static void mark_copies(GArray *sources)
{
    g_autoptr(GHashTable) heads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) originals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; sources->len > 1 && i < sources->len; i++) {
        struct source *source = &g_array_index(sources, struct source, i);
        char *head = digest(source, false);
        struct source *unread = head ? g_hash_table_lookup(heads, head) : NULL;
        const bool known = head && g_hash_table_contains(heads, head);

        if (unread)
            mark_if_copy(originals, unread);
        if (known)
            mark_if_copy(originals, source);
        if (head)
            g_hash_table_insert(heads, head, known ? NULL : source);
    }
}

/* ---- The list ---- */

static void clear_source(gpointer source)
{
    g_free(((struct source *)source)->path);
}

static int compare_sources(const void *a, const void *b)
{
    const struct source *x = a;
    const struct source *y = b;
    const int order = names_compare(source_name(x), source_name(y));

    return order ? order : names_compare(x->path, y->path);
}

GArray *sources_list(const char *const *paths, struct error *err)
{
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct source));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct listing listing = { sources, seen, err };

    g_array_set_clear_func(sources, clear_source);
    for (const char *const *path = paths; *path; path++)
        if (add_path(&listing, *path, true) < 0)
            return NULL;
    g_array_sort(sources, compare_sources);
    mark_copies(sources);
    return g_steal_pointer(&sources);
}
