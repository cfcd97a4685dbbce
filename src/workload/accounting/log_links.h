/* log_links.h - turns the depend attributes of a log into links between its rows. */
#ifndef PBSGRID_ACCOUNTING_LOG_LINKS_H
#define PBSGRID_ACCOUNTING_LOG_LINKS_H

#include "workload/accounting/life.h"

/* The lives have their rows, and are in the order of submission. A dependency that the record does
 * not bear out, as after a qrls, is counted as not used; so is one on a job that the log lacks. */
void log_links_add(struct workload *workload, const struct life *lives, int32_t count);

#endif
