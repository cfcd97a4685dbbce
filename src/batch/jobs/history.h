/* history.h - how each job ended, kept after the job itself is forgotten, for dependencies and for
 * "pbsgrid wait". Jobs that follow each other and ended alike share one entry. */
#ifndef PBSGRID_JOBS_HISTORY_H
#define PBSGRID_JOBS_HISTORY_H

#include "batch/jobs/jobs.h"

/* So many job numbers are saved together. */
#define HISTORY_BLOCK 64

/* Plain jobs from that number on, or members of that array from that index on. */
struct history_entry {
    int64_t number;
    int64_t index; /* JOB_ID_NO_INDEX for plain jobs */
    int64_t count;
    struct ending ending; /* the history owns its failure */
};

struct history;

struct history *history_create(const struct guests *guests); /* which it borrows */
void history_destroy(struct history *history);               /* may be NULL */

/* For a family whose members are all complete. */
void history_add(struct history *history, const struct family *family);

/* The struct history_entry of the numbers from block * HISTORY_BLOCK on, in order. A loader
 * appends to it. */
GArray *history_block(struct history *history, int64_t block);

typedef void ending_visitor(int64_t number, int64_t index, const struct ending *ending,
                            void *context);

/* Visits in order the forgotten jobs that the id names, as for jobs_find, or with NULL all. Returns
 * whether there were any. */
bool history_visit(const struct history *history, const char *id, ending_visitor *visit,
                   void *context);
/* The same for the family of that number. */
bool history_visit_family(const struct history *history, int64_t number, ending_visitor *visit,
                          void *context);

#endif
