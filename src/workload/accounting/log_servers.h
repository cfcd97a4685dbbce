/* log_servers.h - tells apart the hosts of two clusters that give them the same names. */
#ifndef PBSGRID_ACCOUNTING_LOG_SERVERS_H
#define PBSGRID_ACCOUNTING_LOG_SERVERS_H

#include "workload/workload.h"

/* Two servers are one cluster if most of the smaller one's hosts are the other's too, or if one's
 * name is the other's with a domain; but never if they gave out one slot at once. Other clusters
 * each have a host of a common name, and after the first it becomes HOST.SERVER. */
void log_servers_separate(struct workload *workload);

#endif
