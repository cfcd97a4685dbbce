/* header.h - the header comments of SWF traces, and the clock that they give. */
#ifndef PBSGRID_SWF_HEADER_H
#define PBSGRID_SWF_HEADER_H

#include "workload/workload.h"

/* One file's share of the workload. */
struct trace {
    struct slice jobs, skipped;
    int64_t epoch;      /* its UnixStartTime, or NEVER */
    int64_t zone;       /* its TimeZone */
    char zone_name[64]; /* its TimeZoneString, or "" */
};

/* Whether the comment is one that only an SWF trace has. */
bool swf_header_recognises(const char *line);

/* line follows the semicolon, and is cut up in place. */
int swf_header_read(struct workload *workload, struct trace *trace, char *line, struct error *err);

/* Puts every trace on the clock of the earliest, and gives the workload that one's calendar. */
void swf_set_clock(struct workload *workload, const struct trace *traces, guint count);

#endif
