/* directives.h - the #PBS lines of a script. */
#ifndef PBSGRID_SCRIPT_DIRECTIVES_H
#define PBSGRID_SCRIPT_DIRECTIVES_H

#include "lib/script/job_request.h"

#define DIRECTIVE_MAX_BYTES 32768

/* Adds what the directives in text ask for; text is as script_load leaves it. Returns 0, or -1 with
 * the cause alone in err and the line in request->error_line. */
int directives_read(struct job_request *request, const char *text, struct error *err);

#endif
