/* copy.h - copies of files that are known to be right, and that cost no other file. */
#ifndef PBSGRID_MOM_COPY_H
#define PBSGRID_MOM_COPY_H

#include "lib/base/error.h"
#include "mom/ledger.h"
#include "mom/snapshot.h"

#include <stdbool.h>

struct copying {
    struct ledger *ledger; /* is told of all that is made; may be NULL */
    /* With this, a file that is in the way gets a numbered name, and a line here says so. With
     * NULL it fails the copy, unless it has the right content already. */
    GString *displaced;
    struct snapshot *inputs;        /* is told of each file that is then in place; may be NULL */
    const struct snapshot *earlier; /* a folder's earlier files are left out; may be NULL */
    bool consumes;                  /* the originals are spare copies, which may be moved */
};

/* Copies a file or a folder's tree to exactly that path, as cp -rp would, and compares each file's
 * SHA-256 with its source's. A new file gets its name only once it is whole. The message of a
 * failure is Torque's. */
int copy_checked(const char *from, const char *to, struct copying how, struct error *err);

/* Whether copy_checked made that folder as the top of a copy. */
bool is_copied_folder(const char *path);
void mark_copied_folder(const char *path);

/* Whether both are plain files with one SHA-256. */
bool has_same_content(const char *path, const char *other);

/* Renames, or copies to another disk and then removes. to must not exist. A link stays a link. */
int move_checked(const char *from, const char *to, struct error *err);

/* Gives what is at path a numbered name, and adds a line to notes. Failure leaves errno. */
bool displace(const char *path, GString *notes);

#endif
