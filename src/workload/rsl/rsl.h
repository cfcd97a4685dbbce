/* rsl.h - the PBS job that stands for a Globus job description (docs/guides/workflows.md). */
#ifndef PBSGRID_RSL_RSL_H
#define PBSGRID_RSL_RSL_H

#include "lib/script/job_request.h"
#include "workload/rsl/syntax.h"

/* Adds to the request as directives_read would: what it has already wins. Appends to script, which
 * may be NULL, the shell script that runs the job. Returns 0, or -1 with the cause alone and
 * request->error_line. */
int rsl_read(struct job_request *request, const char *text, GString *script, struct error *err);

#endif
