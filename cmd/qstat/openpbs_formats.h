/* openpbs_formats.h - the ways in which OpenPBS's qstat shows jobs, queues and servers. */
#ifndef PBSGRID_QSTAT_OPENPBS_FORMATS_H
#define PBSGRID_QSTAT_OPENPBS_FORMATS_H

#include "cmd/common/openpbs_output.h"

/* What the options ask of a format, and what it remembers from one answer to the next. */
struct openpbs_view {
    enum mgr_obj kind;
    bool given[UCHAR_MAX + 1]; /* by the option's letter */
    enum openpbs_format format;
    const char *delimiter;
    struct batch_status *server; /* for the heading of a table of jobs */
    bool header_printed;
    json_t *document;
    json_t *estimates; /* for -T */
};

/* Each prints a list that is not empty. */
typedef void openpbs_printer(struct openpbs_view *view, const struct batch_status *list);
openpbs_printer openpbs_print_full, openpbs_print_jobs, openpbs_print_jobs_wide,
    openpbs_print_queues, openpbs_print_queue_limits, openpbs_print_servers;

#endif
