/* interactive.h - qsub -I: gives the job a new terminal, and joins that to qsub's own. */
#ifndef PBSGRID_QSUB_INTERACTIVE_H
#define PBSGRID_QSUB_INTERACTIVE_H

#include "cmd/common/command.h"
#include "lib/script/job_request.h"

/* Makes the request that of an interactive job, which runs the operand if -x was given. Returns the
 * socket to which the job will come, or -1. */
int interactive_prepare(struct job_request *request, struct error *err);

/* Returns when the job's shell has ended. A job that is interrupted before it starts is deleted. */
void interactive_attend(struct command *command, int listener, char *id);

#endif
