/* far_terminal.h - the terminal of qsub -I for a job on a joined node. The job has one of that
 * machine's, which its shepherd joins to qsub's through the courier. Like a remote login, it hangs
 * up if that connection breaks. */
#ifndef PBSGRID_MOM_FAR_TERMINAL_H
#define PBSGRID_MOM_FAR_TERMINAL_H

#include "lib/base/units.h"
#include "mom/wire.h"

#include <poll.h>

#define FAR_TERMINAL_SOURCES 2
/* For the last of a job's output. */
#define FAR_TERMINAL_PATIENCE (10 * SECOND)

/* One end: it says CARGO_TERMINAL for what it reads from a terminal, and writes what it is told. */
struct far_terminal;

/* Takes both descriptors, which it makes non-blocking. The end that has qsub's terminal also tells
 * its size, and the other takes that on. */
struct far_terminal *far_terminal_create(int line, int terminal, bool tells_size);
void far_terminal_destroy(struct far_terminal *end); /* may be NULL */

/* What to wait for. end may be NULL. */
void far_terminal_sources(const struct far_terminal *end,
                          struct pollfd sources[FAR_TERMINAL_SOURCES]);

/* Moves what can be moved without waiting. False once either side has gone. */
bool far_terminal_work(struct far_terminal *end);

/* Whether it has passed on all that could be read from the terminal. */
bool far_terminal_is_drained(const struct far_terminal *end);

void far_terminal_set_size(int terminal, const mom_screen *screen);

#endif
