/* pipes.h - the processes that still read from a pipe when a script has ended, such as a tee of its
 * output. They end by themselves once all that writes to them is gone. */
#ifndef PBSGRID_MOM_PIPES_H
#define PBSGRID_MOM_PIPES_H

#include <stdbool.h>
#include <stdint.h>

struct flow {
    bool alive;      /* there is such a process */
    int64_t unread;  /* bytes in their pipes */
    int64_t written; /* the size of the files that are their standard output */
    int64_t cput;
};

/* Kills every descendant but those processes and their own descendants, and measures them. */
struct flow pipes_isolate(void);

#endif
