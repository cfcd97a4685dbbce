/* terminal.h - how qsub -I hands a terminal to its job. qsub listens on an abstract Unix socket,
 * whose name is the job's attribute "interactive". Each end deals only with its own user. */
#ifndef PBSGRID_WIRE_TERMINAL_H
#define PBSGRID_WIRE_TERMINAL_H

#define TERMINAL_PREFIX "pbsgrid-terminal-"
#define TERMINAL_NAME_SIZE 64

/* Each returns a close-on-exec socket, or -1 with errno set. */

/* Makes up the name. */
int terminal_listen(char name[TERMINAL_NAME_SIZE]);
/* Accepts a job's connection and sends it the terminal. The job closes it when it is done. */
int terminal_give(int listener, int terminal);
int terminal_take(const char *name, int *terminal);

#endif
