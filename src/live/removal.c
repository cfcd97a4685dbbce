#include "live/removal.h"

#include <errno.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

static int refuse(const char *path, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "cannot remove %s: %s", path, g_strerror(errno));
}

int remove_tree(const char *path, const char *spared, struct error *err)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        return errno == ENOENT ? 0 : refuse(path, err);
    if (!S_ISDIR(status.st_mode))
        return unlink(path) < 0 ? refuse(path, err) : 0;
    chmod(path, S_IRWXU); /* a job may have left it read-only */

    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);

        if (g_strcmp0(name, spared) != 0 && remove_tree(entry, NULL, err) < 0)
            return -1;
    }
    return !spared && rmdir(path) < 0 ? refuse(path, err) : 0;
}
