/* server_defaults.h - the server's default_qsub_arguments. */
#ifndef PBSGRID_QSUB_SERVER_DEFAULTS_H
#define PBSGRID_QSUB_SERVER_DEFAULTS_H

#include "cmd/common/command.h"
#include "lib/script/job_request.h"

/* Adds to the request what they give and it does not. The command must be connected. */
int server_defaults_apply(const struct command *command, struct job_request *request,
                          struct error *err);

/* Asking costs as much as the submission, so a system's folder tells whether there is need. There
 * always is by a port or a proxy. */
bool server_may_have_defaults(const char *server);

#endif
