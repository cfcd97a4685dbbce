#include "mom/disk.h"

#include "live/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define RESERVE FOLDER_MOM_PRIVATE "/reserve"
#define RESERVE_SIZE (768 << 10)
#define A_LITTLE (64 << 10)

/* It tries, for the figures of statvfs know nothing of quotas. */
bool disk_is_full(const char *folder)
{
    const int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    const int cause = fd < 0 || fallocate(fd, 0, 0, A_LITTLE) < 0 ? errno : 0;
    struct statvfs disk;

    if (fd >= 0)
        close(fd);
    if (cause == EOPNOTSUPP)
        return statvfs(folder, &disk) == 0 && disk.f_blocks > 0 &&
               disk.f_bavail * disk.f_frsize < A_LITTLE;
    return cause == ENOSPC || cause == EDQUOT;
}

void disk_reserve(const struct setting *setting)
{
    g_autofree char *path = g_build_filename(setting->system, RESERVE, NULL);
    struct statvfs disk;

    if (statvfs(setting->system, &disk) < 0 || disk.f_bavail * disk.f_frsize / 2 < RESERVE_SIZE)
        return;

    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0) {
        posix_fallocate(fd, 0, RESERVE_SIZE);
        close(fd);
    }
}

void disk_relieve(const struct setting *setting)
{
    g_autofree char *path = g_build_filename(setting->system, RESERVE, NULL);

    unlink(path);
}
