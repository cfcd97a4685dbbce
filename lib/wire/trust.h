/* trust.h - whose files and sockets count in a system's folder, which others may be able to write.
 * Those of this user and of root do. Root may also use the system of whoever owns the folder. */
#ifndef PBSGRID_WIRE_TRUST_H
#define PBSGRID_WIRE_TRUST_H

#include "lib/base/error.h"

#include <stdbool.h>
#include <sys/types.h>

enum trust {
    TRUST_TO_SERVE, /* a system's own processes have no use for a third user's files */
    TRUST_TO_USE,
    TRUST_TO_READ, /* anyone may read the logs of whoever owns the folder */
};

bool trust_user(uid_t uid, const char *folder, enum trust purpose);

/* Examines each step of name, a path within folder, and where its links lead. Returns 1 if all can
 * be trusted, 0 (with errno) if it is missing or out of reach, or -1 for another user's. */
int trust_path(const char *folder, const char *name, enum trust purpose, struct error *err);

#endif
