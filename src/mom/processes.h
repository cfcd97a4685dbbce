/* processes.h - the descendants of this process. It must be a child subreaper: then none of them
 * escapes by setsid or by outliving its parent. */
#ifndef PBSGRID_MOM_PROCESSES_H
#define PBSGRID_MOM_PROCESSES_H

#include <glib.h>
#include <sys/types.h>

struct process {
    pid_t pid, parent, session;
    int64_t cput; /* with that of the children that it has reaped */
    int64_t mem, vmem;
};

/* Every process of the machine, as an array of struct process. */
GArray *processes_list(void);

/* The same for the descendants. Parents come before their children. */
GArray *processes_descendants(void);

/* The sums over the descendants that have not been reaped. */
struct process processes_measure(void);

void processes_signal(int number);

/* Kills and reaps the descendants, except the children in spared (a set of pids; may be NULL) and
 * theirs. */
void processes_sweep(GHashTable *spared);

#endif
