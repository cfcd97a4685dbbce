/* program.h - qsub -- PROGRAM ARGUMENT..., which runs a program with no script. */
#ifndef PBSGRID_QSUB_PROGRAM_H
#define PBSGRID_QSUB_PROGRAM_H

#include "lib/script/job_request.h"
#include "lib/script/script.h"

/* Whether the words after "--" are a program. In Torque a lone one is a script, which becomes the
 * request's, unless it is a binary file. */
bool program_is_given(struct job_request *request);

/* Makes the script that runs it, and adds PBS Pro's attributes executable and argument_list. */
void program_prepare(struct job_request *request, struct script *script);

#endif
