/* job_header.h - the header of a job table. */
#ifndef PBSGRID_TABLE_JOB_HEADER_H
#define PBSGRID_TABLE_JOB_HEADER_H

#include "workload/table/job_row.h"

#define TITLE_SIZE 32
/* The unit of dates that a spreadsheet saved as its day numbers. */
#define UNIT_SERIAL "serial"

struct title {
    int32_t column;        /* enum column, or NONE */
    char unit[TITLE_SIZE]; /* of the column's bare numbers; may be empty */
};

/* Letter case, spaces and the like do not count: "Run time (h)" is runtime, in hours. */
struct title title_read(const char *text, size_t length);

/* The same for a cell in a row of units below the header. */
struct title title_read_unit(int32_t column, const char *text);

/* The separator under which the line is a header, or NUL. */
char header_separator(const char *line);

bool column_is_time(int32_t column);
bool column_may_be_date(int32_t column);
bool column_is_number(int32_t column); /* a time, a size or a count */

#endif
