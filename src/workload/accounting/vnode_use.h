/* vnode_use.h - PBS Pro's place=excl, on hosts that have several vnodes. */
#ifndef PBSGRID_ACCOUNTING_VNODE_USE_H
#define PBSGRID_ACCOUNTING_VNODE_USE_H

#include "workload/workload.h"

/* A job that had vnodes to itself stays exclusive only if they are all that the log shows of their
 * hosts. Any other is counted as not used. */
void vnode_use_settle(struct workload *workload);

#endif
