/* life.h - one job of a log, from its creation to its end, and its rows. */
#ifndef PBSGRID_ACCOUNTING_LIFE_H
#define PBSGRID_ACCOUNTING_LIFE_H

#include "workload/accounting/history.h"

struct life {
    const char *id;
    int32_t repeat;     /* how many lives with rows had its id before */
    struct note *notes; /* in order; each run has one, which comes at its start */
    int32_t count;
    int64_t submit;
    int32_t first_row, last_row; /* of its first run, and where its last begins; NONE for no run */
    int32_t rank;
};

/* Sets the submission and the rank, and returns whether it has any row. */
bool life_prepare(struct life *life);

/* Also counts what is skipped or not used, which a life without rows may have too. */
int life_add_rows(struct life *life, struct workload *workload, struct error *err);

#endif
