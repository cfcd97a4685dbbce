/* dissemination.h - how a model brings a job its data. Each kind has a file in grid/dissemination.
 */
#ifndef PBSGRID_STATE_DISSEMINATION_H
#define PBSGRID_STATE_DISSEMINATION_H

#include "grid/state/trace.h"

enum input_destination {
    INPUTS_TO_SITE, /* one that the site has stays where it lies, and is read during the run */
    INPUTS_TO_NODE, /* every one, local or not, reaches the node before the start */
};

struct dissemination {
    enum input_destination destination;
    enum service replication; /* decides whether a site keeps what it fetches */

    /* Books the inputs of job->plan, starts their transfers, and answers the client. */
    bool (*request_inputs)(struct grid *grid, struct job *job, struct party client);
    /* Passes on the request to store one of the job's files, and returns who plans its route. */
    struct party (*request_output)(const struct grid *grid, const struct job *job);
};

extern const struct dissemination dissemination_hierarchical, dissemination_central,
    dissemination_joint;

#endif
