/* log_servers.h - tells apart the hosts of two clusters that give them the same names. */
#ifndef PBSGRID_ACCOUNTING_LOG_SERVERS_H
#define PBSGRID_ACCOUNTING_LOG_SERVERS_H

#include "workload/workload.h"

/* Two servers that gave out one slot of a host at once each have a host of that name. Those of the
 * server whose name comes later become HOST.SERVER. */
void log_servers_separate(struct workload *workload);

#endif
