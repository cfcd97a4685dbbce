/* openpbs_summary.h - OpenPBS's pbsnodes -S: a line for each node. */
#ifndef PBSGRID_PBSNODES_OPENPBS_SUMMARY_H
#define PBSGRID_PBSNODES_OPENPBS_SUMMARY_H

#include "cmd/common/openpbs_output.h"

struct node_view {
    enum openpbs_format format;
    const char *delimiter;
    bool use;   /* -j */
    bool whole; /* -L */
    bool header_printed;
    json_t *nodes; /* of a JSON document */
};

void openpbs_summary_show(struct node_view *view, const struct batch_status *node);

/* The ids of the jobs on a node, each once, as an array. */
json_t *openpbs_node_jobs(const struct batch_status *node);

#endif
