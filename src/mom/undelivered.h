/* undelivered.h - where what a job has made is kept when it cannot go where it should. */
#ifndef PBSGRID_MOM_UNDELIVERED_H
#define PBSGRID_MOM_UNDELIVERED_H

#include "mom/run.h"

#define UNDELIVERED_KEPT "What was not delivered is kept in "

/* Moves a file or folder to undelivered/ID.NAME in the system's folder, or failing that to the
 * home folder. Another user's goes home, or else stays in the lodging. It adds a line to failures
 * that says where it now is. */
void undelivered_keep(const struct setting *setting, const char *id, const char *name,
                      const char *path, GString *failures);

#endif
