/* refusals.h - the list of refused commands that "pbsgrid with" reports when it ends. Only a system
 * whose folder has the file keeps one, so it outlasts a restart and costs other systems nothing. */
#ifndef PBSGRID_WIRE_REFUSALS_H
#define PBSGRID_WIRE_REFUSALS_H

/* Each entry is "COMMAND: CAUSE" and a NUL. */
#define REFUSALS_FILE "server_priv/refused"
/* A file of this size takes no more. */
#define REFUSALS_FULL (1 << 20)

void refusal_note(const char *folder, const char *command, const char *cause);

#endif
