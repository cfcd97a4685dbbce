/* temporary_folder.h - a job's TMPDIR, which is made and removed with its run. It lies in the
 * machine's temporary folder, for programs make sockets there, and those need a short path. */
#ifndef PBSGRID_MOM_TEMPORARY_FOLDER_H
#define PBSGRID_MOM_TEMPORARY_FOLDER_H

#include "lib/base/error.h"
#include "mom/run.h"

/* Names it in run->temporary_folder, if the job is to have one. */
void temporary_folder_choose(struct run *run);
int temporary_folder_make(const struct run *run, struct error *err);

/* Removes that of the run with this folder, if it has one. */
void temporary_folder_remove(const char *run_folder);

/* Whether the path is some job's, and so of no use to a job that it submits. */
bool is_temporary_folder(const char *path);

#endif
