/* blocking.h - qsub -W block=true. */
#ifndef PBSGRID_QSUB_BLOCKING_H
#define PBSGRID_QSUB_BLOCKING_H

#include "cmd/common/command.h"

/* Holds back the signals that are to delete the job. Call it before the job is sent. */
void blocking_prepare(void);

/* Waits for the job's end, also across a restart of the server, and sets the command's status. */
void blocking_attend(struct command *command, char *id);

#endif
