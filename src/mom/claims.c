#include "mom/claims.h"

#include "live/folder.h"
#include "mom/files.h"
#include "mom/lodging.h"

#include <errno.h>
#include <fcntl.h>

#define CLAIMS_FILE FOLDER_MOM_PRIVATE "/staging.lock"

/* Each path has a byte of the file for each of these. */
enum purpose { ALONE, INTEREST, PURPOSE_COUNT };

static struct flock lock_for(const char *path, enum purpose purpose, short type)
{
    g_autofree char *settled = settled_path(path);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, settled, -1);

    hash[2 * sizeof(off_t) - 1] = '\0';
    return (struct flock){ .l_type = type,
                           .l_start =
                               (off_t)g_ascii_strtoll(hash, NULL, 16) * PURPOSE_COUNT + purpose,
                           .l_len = 1 };
}

int claims_open(const struct setting *setting)
{
    g_autofree char *path = g_build_filename(setting->system, CLAIMS_FILE, NULL);

    if (setting->lodging)
        return setting->lodging->claims;
    return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

bool claim_alone(int claims, const char *path)
{
    struct flock lock = lock_for(path, ALONE, F_WRLCK);

    return fcntl(claims, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

void claim_interest(int claims, const char *path)
{
    struct flock lock = lock_for(path, INTEREST, F_RDLCK);

    fcntl(claims, F_OFD_SETLK, &lock);
}

bool claim_has_rival(int claims, const char *path)
{
    struct flock lock = lock_for(path, INTEREST, F_WRLCK);

    return fcntl(claims, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void claims_release(int claims)
{
    fcntl(claims, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
}
