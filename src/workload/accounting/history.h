/* history.h - what the records of a log say of each job, and the rows that this makes. */
#ifndef PBSGRID_ACCOUNTING_HISTORY_H
#define PBSGRID_ACCOUNTING_HISTORY_H

#include "workload/accounting/seating.h"

/* One record. A time that it does not give is 0. */
struct note {
    int32_t id; /* a number in the history's ids */
    char type;
    int64_t stamp, sequence;
    int64_t created, submit, eligible, start, end, walltime;
    const char *fault;  /* why it gives no run, or NULL */
    const char *depend; /* or NULL */
    struct seat seat;   /* without a request if it has neither hosts nor a size */
    struct slice hosts;
    int32_t traits;
    int32_t rank; /* its queue_rank, which orders the jobs of one second; or 0 */
};

/* Whether it tells of a run, and not only of something that happened at its stamp. */
static inline bool note_is_run(const struct note *note)
{
    return note->type == 'E' || note->type == 'S' || (note->type == 'R' && note->end);
}

/* Whether the note is the better word on the run that both tell of. */
bool note_supersedes(const struct note *note, const struct note *other);

/* Adds the rows of every job, with their links, and counts what is skipped or not used. The
 * workload must have its calendar. The notes are sorted and changed. */
int history_add_rows(struct workload *workload, const struct names *ids, struct note *notes,
                     int32_t count, struct error *err);

#endif
