/* pipes.h - the processes that still read from a pipe when a script has ended, such as a tee of its
 * output. They end by themselves once all that writes to them is gone. */
#ifndef PBSGRID_MOM_PIPES_H
#define PBSGRID_MOM_PIPES_H

#include <stdbool.h>

/* Kills every descendant but those processes and their own descendants. Returns whether any is
 * left. */
bool pipes_isolate(void);

#endif
