/* accounting.h - the records of OpenPBS's accounting log. */
#ifndef PBSGRID_OPENPBS_ACCOUNTING_H
#define PBSGRID_OPENPBS_ACCOUNTING_H

#include "server/state/system.h"

/* After remarks_take_notice. */
void openpbs_account(struct system *system, const struct notice *notice);

/* What no notice tells: that an array was deleted as a whole, and what qalter changed. A NULL job
 * is the array as a whole. */
void openpbs_account_deletion(struct system *system, const struct family *array, const char *by);
void openpbs_account_changes(struct system *system, const struct family *family,
                             const struct live_job *job, const struct attribute_list *changes);

#endif
