/* priority_parts.h - a job's priority under a site's policy, by its parts. */
#ifndef PBSGRID_CONTRACT_PRIORITY_PARTS_H
#define PBSGRID_CONTRACT_PRIORITY_PARTS_H

#include "resource/site_policy.h"

/* Each part has its weights in it. */
struct priority_parts {
    double service, credential, fair_share, resource;
    double shares[CREDENTIAL_KINDS]; /* what makes up fair_share */
    int64_t total;                   /* their sum, kept within bounds and cut to a whole number */
};

#endif
