/* files_in_use.h - which of a user's unfinished jobs read or write each logical file. */
#ifndef PBSGRID_REQUESTS_FILES_IN_USE_H
#define PBSGRID_REQUESTS_FILES_IN_USE_H

#include "batch/rules/caller.h"

struct file_users {
    LIST_OF(struct live_job *) readers, writers;
};

/* From a logical name to its struct file_users. Arrays are left out. The caller frees the table,
 * which holds for the request at hand. */
GHashTable *files_in_use(const struct batch *batch, const char *user);

#endif
