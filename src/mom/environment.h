/* environment.h - the variables and files that tell a job where it is. */
#ifndef PBSGRID_MOM_ENVIRONMENT_H
#define PBSGRID_MOM_ENVIRONMENT_H

#include "lib/base/error.h"
#include "mom/run.h"

/* Writes the script, and each part's node file, in the run's folder. */
int environment_write_files(const struct run *run, struct error *err);

/* It has PATH only if the job was given one. */
GStrv environment_for(const struct run *run, u_int rank);

/* The absolute path, with $NAME and ${NAME} replaced where the job has such a variable, and a
 * relative path taken from the home folder. */
char *environment_path(const struct run *run, const char *path);

#endif
