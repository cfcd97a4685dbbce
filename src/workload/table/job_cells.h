/* job_cells.h - rewrites the cells of a job table in the plain forms that job_row.h takes. */
#ifndef PBSGRID_TABLE_JOB_CELLS_H
#define PBSGRID_TABLE_JOB_CELLS_H

#include "text/spreadsheet.h"
#include "workload/table/job_header.h"

/* How one file writes its cells. Zero it to start, and clear it in the end. */
struct cell_style {
    struct notation notation;
    struct title titles[COLUMN_COUNT];
    bool dates, offsets; /* what submit has held so far */
    /* The cells of submit that could be a spreadsheet's day numbers, and those that cannot. */
    int64_t serials, others;
    bool timed_serial; /* one has the many decimals of a time of day */
    char *rewritten[COLUMN_COUNT];
};

/* Learns the notation from the rows in the first part of the file. */
void cell_style_survey(struct cell_style *style, const char *head, size_t length);
void cell_style_clear(struct cell_style *style);

/* cells is by column, with NULL for an empty one. New texts last until the next call. */
int job_cells_rewrite(struct cell_style *style, char **cells, struct error *err);

/* After the last row. Refuses, or warns of, a submit column that may be dates and not seconds. */
int cell_style_check(const struct cell_style *style, struct workload *workload, struct error *err);

#endif
