/* surroundings.h - the system that a process runs under, for when no variable names it any more.
 * Test runners pass on little but PATH and HOME. */
#ifndef PBSGRID_WIRE_SURROUNDINGS_H
#define PBSGRID_WIRE_SURROUNDINGS_H

#include <limits.h>
#include <stdbool.h>

/* "pbsgrid with" puts an entry on PATH that is this and its folder, with %XX for the bytes that
 * PATH cannot carry. Nobody can make such a folder, so no command is ever found there. */
#define PATH_MARK "/proc/pbsgrid"
/* The process that adopts all of a job's. Its working folder is the system's. */
#define SHEPHERD_NAME "pbs_shepherd"

/* Gives the folder of the first mark on PATH, or else that of the job which this process belongs
 * to. False if there is neither. */
bool surrounding_system(char folder[PATH_MAX]);

#endif
