/* host_use.h - what the recorded runs of a log show about its hosts. */
#ifndef PBSGRID_ACCOUNTING_HOST_USE_H
#define PBSGRID_ACCOUNTING_HOST_USE_H

#include "workload/workload.h"

/* Sets logged_hosts. A host's cores are its highest slot plus one, or its peak use if that is more.
 * The end of a run without an E record of its own may be a guess, so it counts in that peak only as
 * it starts. It is then cut short where later jobs need its cores, which makes the recorded
 * schedule fit the hosts. Memory and GPUs are the peaks of that schedule. Also sets each run's
 * crowded. */
void host_use_settle(struct workload *workload);

#endif
