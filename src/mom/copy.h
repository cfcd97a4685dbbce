/* copy.h - copies of files that are known to be right. */
#ifndef PBSGRID_MOM_COPY_H
#define PBSGRID_MOM_COPY_H

#include "lib/base/error.h"

#include <stdbool.h>

/* Copies a file or a folder's tree to exactly that path, as cp -rp would, and compares each file's
 * SHA-256 with its source's. A new file gets its name only once it is whole. The message of a
 * failure is Torque's. */
int copy_checked(const char *from, const char *to, struct error *err);

/* Whether both name one thing, as they may where every host has the same disk. */
bool is_same_file(const char *first, const char *second);

#endif
