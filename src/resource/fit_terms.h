/* fit_terms.h - what a site's policy adds to the question of where and when a job fits. */
#ifndef PBSGRID_FIT_TERMS_H
#define PBSGRID_FIT_TERMS_H

#include "resource/hours.h"
#include "resource/reservations.h"

/* A member that is zero adds nothing. All that it points to is borrowed. */
struct fit_terms {
    const struct reservations *reservations;
    struct applicant applicant;
    const struct site_policy *hours;
    const char *queue; /* the job's, for the hours */
    int64_t most_nodes;
    const bool *among;              /* by node, whether it may be taken */
    const struct index_list *order; /* the site's nodes to try, in place of the grid file's order */
};

#endif
