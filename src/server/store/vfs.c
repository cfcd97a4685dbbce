#include "server/store/vfs.h"

#include <glib.h>
#include <sqlite3.h>
#include <string.h>

static sqlite3_vfs *usual_vfs;
static const sqlite3_io_methods *usual_methods;

/* What has yet to be written to the log. SQLite's own layer takes under 128 KB at once. */
static struct {
    bool on;
    sqlite3_file *file;
    sqlite3_int64 offset;
    int length;
    char bytes[96 << 10];
} gathered;

static int flush(void)
{
    const int length = gathered.length;

    gathered.length = 0;
    return length > 0
               ? usual_methods->xWrite(gathered.file, gathered.bytes, length, gathered.offset)
               : SQLITE_OK;
}

void vfs_gather_writes(bool on)
{
    gathered.on = on;
    /* Anything that is left belongs to no commit. */
    flush();
}

static int write_log(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset)
{
    const bool gathers = gathered.on && length <= (int)sizeof gathered.bytes;
    const bool joins = gathers && offset == gathered.offset + gathered.length &&
                       length <= (int)sizeof gathered.bytes - gathered.length;
    const int status = joins ? SQLITE_OK : flush();

    if (status != SQLITE_OK)
        return status;
    if (!gathers)
        return usual_methods->xWrite(file, bytes, length, offset);
    gathered.file = file;
    gathered.offset = offset - gathered.length;
    memcpy(gathered.bytes + gathered.length, bytes, (size_t)length);
    gathered.length += length;
    return SQLITE_OK;
}

static int read_log(sqlite3_file *file, void *bytes, int length, sqlite3_int64 offset)
{
    const int status = flush();

    return status == SQLITE_OK ? usual_methods->xRead(file, bytes, length, offset) : status;
}

static int sync_log(sqlite3_file *file, int flags)
{
    const int status = flush();

    return status == SQLITE_OK ? usual_methods->xSync(file, flags) : status;
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags,
                     int *granted)
{
    static sqlite3_io_methods log_methods;
    const int status = usual_vfs->xOpen(vfs, path, file, flags, granted);

    if (status != SQLITE_OK || !(flags & SQLITE_OPEN_WAL))
        return status;
    usual_methods = file->pMethods;
    log_methods = *usual_methods;
    log_methods.xWrite = write_log;
    log_methods.xRead = read_log;
    log_methods.xSync = sync_log;
    file->pMethods = &log_methods;
    return SQLITE_OK;
}

static int keep_path(sqlite3_vfs *vfs, const char *path, int size, char *out)
{
    (void)vfs;
    return g_strlcpy(out, path, (gsize)size) < (gsize)size ? SQLITE_OK : SQLITE_CANTOPEN;
}

const char *vfs_name(void)
{
    static sqlite3_vfs vfs;

    if (vfs.zName)
        return vfs.zName;
    /* Otherwise each allocation takes a lock. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    usual_vfs = sqlite3_vfs_find(NULL);
    vfs = *usual_vfs;
    vfs.zName = "pbsgrid";
    vfs.xOpen = open_file;
    vfs.xFullPathname = keep_path;
    sqlite3_vfs_register(&vfs, 0);
    return vfs.zName;
}
