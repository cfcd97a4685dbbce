/* path_mark.h - writes the entry of PATH that lib/wire/surroundings.h reads. The caller frees each
 * result. */
#ifndef PBSGRID_LIVE_PATH_MARK_H
#define PBSGRID_LIVE_PATH_MARK_H

/* folder is absolute. */
char *path_mark(const char *folder);

/* A PATH that leads to no other system than the one in folder. */
char *path_without_other_marks(const char *path, const char *folder);

#endif
