/* disk.h - what lets a system go on when a job has filled its disk. */
#ifndef PBSGRID_MOM_DISK_H
#define PBSGRID_MOM_DISK_H

#include "mom/run.h"

/* Whether a little more cannot be written in that folder. */
bool disk_is_full(const char *folder);

/* Sets some room aside in the system's folder, if that is not done and there is plenty. */
void disk_reserve(const struct setting *setting);

/* Frees it on a full disk, so that the server can record a job's end. */
void disk_relieve(const struct setting *setting);

#endif
