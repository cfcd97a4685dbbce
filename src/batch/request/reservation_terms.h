/* reservation_terms.h - reads the times and the resources that pbs_rsub and pbs_ralter send. */
#ifndef PBSGRID_REQUEST_RESERVATION_TERMS_H
#define PBSGRID_REQUEST_RESERVATION_TERMS_H

#include "batch/attributes/attribute_list.h"
#include "batch/request/recurrence.h"
#include "batch/request/submission.h"

/* Each returns 0, or -1 with RESV_ERROR_TIME. */

/* For a new one: any two of its start, end and duration, and any rule. */
int reservation_read_spans(const struct attribute_list *given, int64_t now, span_list *spans,
                           struct error *err);

/* Changes *span as far as given says. A new start alone keeps the duration. */
int reservation_read_change(const struct attribute_list *given, int64_t now, bool begun,
                            struct time_span *span, struct error *err);

/* Builds the submission, whose shape is all that counts, and appends the Resource_List to keep. */
int reservation_read_resources(const struct attribute_list *given,
                               const struct submission_context *context,
                               struct submission *submission, struct attribute_list *kept,
                               struct error *err);

#endif
