/* files.h - naming, comparing and renaming files, with nothing overwritten. Failure leaves errno.
 */
#ifndef PBSGRID_MOM_FILES_H
#define PBSGRID_MOM_FILES_H

#include <stdbool.h>

/* Begins every name that is staging's own, which no other job's staging takes along. */
#define STAGING_PREFIX ".pbsgrid-"
/* Begins the name of a job's private folder. */
#define JOB_FOLDER_PREFIX STAGING_PREFIX "job-"

/* A link that leads nowhere exists too. */
bool file_exists(const char *path);
/* A link to one is not. */
bool is_real_folder(const char *path);
/* Whether both name one thing, as they may where every host has the same disk. */
bool is_same_file(const char *first, const char *second);
/* By their spelling. A folder is within itself. */
bool is_within(const char *path, const char *folder);

/* The one spelling of an absolute path that need not exist. Its last name is not followed. */
char *settled_path(const char *path);

/* path if nothing has that name, else the first free one of PATH.~1~, PATH.~2~ and so on. */
char *free_name(const char *path);

/* Fails with EEXIST if the new name is taken. */
bool rename_to_new(const char *from, const char *to);

#endif
