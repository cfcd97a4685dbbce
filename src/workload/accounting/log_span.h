/* log_span.h - which time the records of a log cover, in whatever order they come. */
#ifndef PBSGRID_ACCOUNTING_LOG_SPAN_H
#define PBSGRID_ACCOUNTING_LOG_SPAN_H

#include "base/array.h"
#include "workload/accounting/accounting_record.h"

/* Local times between which the log is never silent for long. */
struct log_stretch {
    int64_t first, last;
};

/* Zero it to start. */
struct log_span {
    LIST_OF(struct log_stretch) stretches;
    LIST_OF(uint64_t) records; /* a hash of each, by which a copy of one is known */
    struct calendar zoned;     /* from records whose offset is that of some time zone */
    struct calendar odd;       /* from the others; used only if there is nothing better */
};

/* time is when the record's own attributes say that it was written, or 0. */
void log_span_add(struct log_span *span, const struct accounting_record *record, int64_t time);

/* Sets the workload's calendar, start, end and silences, and warns of a short log and of gaps.
 * There must have been a record. */
void log_span_finish(struct log_span *span, struct workload *workload);

void log_span_clear(struct log_span *span);

#endif
