/* openpbs.h - where OpenPBS's qsub differs, beyond its options. */
#ifndef PBSGRID_QSUB_OPENPBS_H
#define PBSGRID_QSUB_OPENPBS_H

#include "cmd/common/command.h"
#include "cmd/common/job_attributes.h"
#include "lib/script/job_request.h"
#include "lib/script/script.h"

/* As script_load, but an empty script is a job too. */
int openpbs_load_script(struct job_request *request, struct script *script, struct error *err);

/* Begins Variable_List. */
void openpbs_add_origin(struct value *list, const struct submit_origin *origin);

/* Prints a failure that is qsub's own, and gives the exit status. */
int openpbs_report(const struct command *command, const struct job_request *request,
                   const struct script *script, const struct error *err);

#endif
