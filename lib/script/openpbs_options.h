/* openpbs_options.h - where the options of OpenPBS's qsub and qalter differ from the table of
 * qsub_options.h. A refusal leaves OpenPBS's words in the request's complaint, without the name of
 * the command, and the cause in err. */
#ifndef PBSGRID_SCRIPT_OPENPBS_OPTIONS_H
#define PBSGRID_SCRIPT_OPENPBS_OPTIONS_H

#include "lib/script/qsub_options.h"

/* NULL for a letter that is no option of its qsub. */
const struct qsub_option *openpbs_option_find(char letter);

/* As qsub_option_apply. */
int openpbs_option_apply(const struct option_use *use, const char *argument);

/* What can be judged only when the command line and the directives have all been read. */
int openpbs_options_finish(struct job_request *request, struct error *err);

#endif
