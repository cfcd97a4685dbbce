/* openpbs.h - the options and words of OpenPBS's commands, where they are the same from one command
 * to the next. */
#ifndef PBSGRID_COMMAND_OPENPBS_H
#define PBSGRID_COMMAND_OPENPBS_H

#include <stdbool.h>

struct openpbs_command {
    const char *name;
    const char *options; /* as for getopt, starting with a colon */
    const char *usage;
    int usage_status;
};

/* NULL for a command that has the same options and usage as in Torque, or is ours. */
const struct openpbs_command *openpbs_command_find(const char *name);

/* That command's line for a server that does not answer, which the caller frees; NULL if memory ran
 * out. */
char *openpbs_outage_text(const char *command, const char *server);
int openpbs_outage_status(const char *command);

#endif
