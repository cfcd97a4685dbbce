/* host_use.h - what the recorded runs of a log show about its hosts. */
#ifndef PBSGRID_ACCOUNTING_HOST_USE_H
#define PBSGRID_ACCOUNTING_HOST_USE_H

#include "workload/workload.h"

/* Sets host_cores: a host's highest slot plus one, or its peak use if that is more. A background
 * job's end is a guess, so it counts in the peak only as it starts. It is then cut short where
 * later jobs need its cores, which makes the recorded schedule fit the hosts. Also sets each run's
 * crowded. */
void host_use_settle(struct workload *workload);

#endif
