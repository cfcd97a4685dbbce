#include "mom/snapshot.h"

#include "mom/files.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>

struct snapshot {
    GHashTable *files; /* from a key_of to a struct noted */
};

struct noted {
    enum origin origin;
    /* The time of the last change of status shows a rewrite that keeps the date, as by cp -p. It
     * says nothing of a file that another job may link into its private folder. */
    bool linkable;
    struct statx_timestamp status_changed;
};

typedef void visitor(const char *path, const struct statx *status, void *context);

static bool examine(const char *path, bool follow, struct statx *status)
{
    return statx(AT_FDCWD, path, follow ? 0 : AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME,
                 status) == 0;
}

static void walk(const char *path, bool top, visitor *visit, void *context)
{
    struct statx status;

    if (!examine(path, top, &status))
        return;
    if (!S_ISDIR(status.stx_mode)) {
        visit(path, &status, context);
        return;
    }

    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);

        if (!g_str_has_prefix(name, STAGING_PREFIX))
            walk(entry, false, visit, context);
    }
}

static char *key_of(const struct statx *status)
{
    return g_strdup_printf("%u %u %llu %llu %lld.%u %lld.%u", status->stx_dev_major,
                           status->stx_dev_minor, status->stx_ino, status->stx_size,
                           status->stx_btime.tv_sec, status->stx_btime.tv_nsec,
                           status->stx_mtime.tv_sec, status->stx_mtime.tv_nsec);
}

static enum origin origin_of(const struct snapshot *snapshot, const struct statx *status)
{
    g_autofree char *key = key_of(status);
    const struct noted *noted = g_hash_table_lookup(snapshot->files, key);

    return noted &&
                   (noted->linkable || (noted->status_changed.tv_sec == status->stx_ctime.tv_sec &&
                                        noted->status_changed.tv_nsec == status->stx_ctime.tv_nsec))
               ? noted->origin
               : ORIGIN_JOB;
}

struct snapshot *snapshot_create(void)
{
    struct snapshot *snapshot = g_new(struct snapshot, 1);

    snapshot->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return snapshot;
}

void snapshot_destroy(struct snapshot *snapshot)
{
    g_hash_table_destroy(snapshot->files);
    g_free(snapshot);
}

struct adding {
    struct snapshot *snapshot;
    enum origin origin;
};

static void add(const char *path, const struct statx *status, void *context)
{
    const struct adding *adding = context;
    const struct noted noted = { adding->origin, !strstr(path, "/" JOB_FOLDER_PREFIX),
                                 status->stx_ctime };

    if (origin_of(adding->snapshot, status) != ORIGIN_INPUT)
        g_hash_table_insert(adding->snapshot->files, key_of(status),
                            g_memdup2(&noted, sizeof noted));
}

void snapshot_add(struct snapshot *snapshot, const char *path, enum origin origin)
{
    if (snapshot)
        walk(path, true, add, &(struct adding){ snapshot, origin });
}

struct counting {
    const struct snapshot *snapshot;
    struct tally tally;
};

static void count(const char *path, const struct statx *status, void *context)
{
    struct counting *counting = context;

    (void)path;
    counting->tally.of[origin_of(counting->snapshot, status)]++;
}

struct tally snapshot_tally(const struct snapshot *snapshot, const char *path)
{
    struct counting counting = { .snapshot = snapshot };

    walk(path, true, count, &counting);
    return counting.tally;
}

bool snapshot_is_earlier(const struct snapshot *snapshot, const char *path)
{
    struct statx status;

    return examine(path, false, &status) && origin_of(snapshot, &status) == ORIGIN_EARLIER;
}
