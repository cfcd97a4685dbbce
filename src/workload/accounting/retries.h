/* retries.h - a server may try a start thousands of times, and write each time an S record that
 * differs only in its start. This knows such a record, so that it need not be read again. */
#ifndef PBSGRID_ACCOUNTING_RETRIES_H
#define PBSGRID_ACCOUNTING_RETRIES_H

#include "workload/accounting/history.h"

#define RETRIES_KEPT 64

struct attempt {
    GString *message; /* or NULL */
    size_t start_at;  /* where the digits of its start are; 0 if it is of no use */
    struct note note;
};

/* The last S records of some jobs, by id in turn. Zero it to start. */
struct retries {
    struct attempt attempts[RETRIES_KEPT];
};

void retries_clear(struct retries *retries);

/* For an S record's message, before it is cut up. If it repeats the job's last, this gives the
 * note, but for its stamp and sequence. Otherwise call retries_keep with the note once it is read.
 */
bool retries_recall(struct retries *retries, int32_t id, const char *message, struct note *note);
void retries_keep(struct retries *retries, const struct note *note);

#endif
