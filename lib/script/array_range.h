/* array_range.h - the members of a job array. qsub sends both -t and -J as job_array_request. */
#ifndef PBSGRID_SCRIPT_ARRAY_RANGE_H
#define PBSGRID_SCRIPT_ARRAY_RANGE_H

#include "lib/base/error.h"

#define ARRAY_MAX_MEMBERS 100000
#define ARRAY_MAX_INDEX 999999999

struct array_range {
    int32_t *indexes; /* ascending, each once */
    int32_t count;
    int32_t limit; /* how many may run at once; 0 for no limit */
};

/* Reads "1,3,10-20:2%4". Returns -1 with Torque's 15083 and the range left empty. */
int array_range_parse(struct array_range *range, const char *text, struct error *err);

void array_range_clear(struct array_range *range);

#endif
