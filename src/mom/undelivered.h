/* undelivered.h - where what a job has made is kept when it cannot go where it should. */
#ifndef PBSGRID_MOM_UNDELIVERED_H
#define PBSGRID_MOM_UNDELIVERED_H

#include "mom/run.h"

/* Moves a file or folder to undelivered/ID.NAME in the system's folder, or failing that to the
 * home folder. It adds a line to failures that says where it now is. */
void undelivered_keep(const struct setting *setting, const char *id, const char *name,
                      const char *path, GString *failures);

#endif
