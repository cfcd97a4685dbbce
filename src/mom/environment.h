/* environment.h - the variables and files that tell a job where it is. */
#ifndef PBSGRID_MOM_ENVIRONMENT_H
#define PBSGRID_MOM_ENVIRONMENT_H

#include "lib/base/error.h"
#include "mom/run.h"

/* Writes the script, each part's node file and bash's start-up file in the run's folder. */
int environment_write_files(const struct run *run, struct error *err);

/* It has PATH only if the job was given one. */
GStrv environment_for(const struct run *run, u_int rank);

/* The variables that do not depend on where the job runs. */
GStrv environment_anywhere(const struct run *run);

/* That of -S, else the account's. If that is no shell, the one that SHELL named, else /bin/sh. */
const char *environment_shell(const struct run *run);

/* Where the job starts unless it has a private folder: that of -d, or the home folder. */
const char *environment_start_folder(const struct run *run);

/* The absolute path, with $NAME and ${NAME} replaced where there is such a variable, and a relative
 * path taken from folder. The names of folders that exist are left as they are. */
char *environment_path(GStrv environment, const char *path, const char *folder);

#endif
