/* job_folder.h - a run's private folder, in which the names that it stages are its own.
 *
 * With sandbox=PRIVATE it starts empty, and is removed whole. Otherwise it stands in for the folder
 * where the job would have started: it has links to all that is there, and what the job
 * adds is moved there at the end. */
#ifndef PBSGRID_MOM_JOB_FOLDER_H
#define PBSGRID_MOM_JOB_FOLDER_H

#include "lib/base/error.h"
#include "mom/ledger.h"
#include "mom/run.h"

/* Sets run->job_folder. It is in the home folder, for the system's may be small or noexec, or in
 * the start folder if links could not reach that. */
int job_folder_make(struct run *run, struct error *err);

/* The one that was made for the run of that folder, or NULL. */
char *job_folder_of(const char *run_folder);

/* For a name within it: makes that folder and those above it. */
void job_folder_make_way(const struct run *run, struct ledger *ledger, const char *name);

/* Moves what is in it to the start folder, and removes it. failures gets a line for each file that
 * has to take another name. */
int job_folder_hand_back(const struct run *run, GString *failures, struct error *err);

#endif
