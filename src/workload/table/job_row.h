/* job_row.h - what the cells of one row of a job table mean. */
#ifndef PBSGRID_TABLE_JOB_ROW_H
#define PBSGRID_TABLE_JOB_ROW_H

#include "workload/workload.h"

enum column {
    COLUMN_ID,
    COLUMN_SUBMIT,
    COLUMN_RUNTIME, /* the last that is required */
    COLUMN_WALLTIME,
    COLUMN_CORES,
    COLUMN_NODES,
    COLUMN_MEM,
    COLUMN_ORIGIN,
    COLUMN_USER,
    COLUMN_GROUP,
    COLUMN_QUEUE,
    COLUMN_ACCOUNT,
    COLUMN_QOS,
    COLUMN_PRIORITY,
    COLUMN_DEADLINE, /* the first of those that make up struct job_needs */
    COLUMN_INPUTS,
    COLUMN_OUTPUTS,
    COLUMN_AFTER,
    COLUMN_CHECKPOINT,
    COLUMN_CHECKPOINT_SIZE,
    COLUMN_RERUNNABLE,
    COLUMN_CANCEL,
    COLUMN_COUNT,
};

extern const char *const column_names[COLUMN_COUNT];

/* Appends the job. cells is by column, with NULL for an empty one, and is cut up in place. Sites
 * are checked against grid unless it is NULL. Parents are left as names, for job_links_resolve. */
int job_row_add(struct workload *workload, const struct topology *grid, char *const *cells,
                struct error *err);

#endif
