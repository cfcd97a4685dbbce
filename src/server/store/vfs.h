/* vfs.h - how SQLite reaches the store's files. A process has one store, and uses it from one
 * thread. */
#ifndef PBSGRID_STORE_VFS_H
#define PBSGRID_STORE_VFS_H

#include <stdbool.h>

/* Sets SQLite up, the first time, and gives the name to open a database with. A relative path stays
 * relative: SQLite would make it absolute, and then refuse one of over 512 bytes. */
const char *vfs_name(void);

/* SQLite adds each page to its log with two system calls. While this is on, neighbouring writes
 * wait for the log's sync, and go as one. So turn it on only for a commit that syncs. */
void vfs_gather_writes(bool on);

#endif
