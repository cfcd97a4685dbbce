/* warden.h - the process that keeps root for a run of another user's job. Its shepherd has given
 * root up before it looks at anything that the job names. The warden opens beforehand what that
 * needs of the system's, and afterwards ends whatever is left and has the owner clear up. */
#ifndef PBSGRID_MOM_WARDEN_H
#define PBSGRID_MOM_WARDEN_H

#include "mom/run.h"

/* As shepherd_run. An end that the shepherd could not tell is only left in the folder. */
G_NORETURN void warden_run(struct setting *setting, const mom_message *start, const char *folder,
                           int channel, int hatch);

/* The owner's folder for the run that has that one, or NULL if there is none. The caller frees it.
 */
char *warden_work_folder(const char *folder);

#endif
