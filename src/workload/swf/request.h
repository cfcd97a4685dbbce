/* request.h - what a line of an SWF trace asks of nodes. */
#ifndef PBSGRID_SWF_REQUEST_H
#define PBSGRID_SWF_REQUEST_H

#include "workload/swf/fields.h"
#include "workload/workload.h"

/* Returns the index of the shape, and counts what it leaves unused. */
int32_t swf_request_shape(struct workload *workload, const struct fields *fields, int32_t cores);

#endif
