/* allocation.h - the nodes, or just the cores, that a run has over a span of time. */
#ifndef PBSGRID_ALLOCATION_H
#define PBSGRID_ALLOCATION_H

#include "resource/share.h"
#include "resource/tables.h"

/* What an advance reservation has booked already, so that a run inside it claims it no more. */
enum cover { COVER_NONE, COVER_CORES /* and GPUs */, COVER_ALL };

typedef LIST_OF(struct share) share_list;

/* Zero it to start. Without shares it only counts cores at the site: nodes are chosen later. */
struct allocation {
    int32_t site;
    int64_t start, end;
    int64_t speed; /* of its slowest node */
    int64_t cores; /* held in all */
    bool spans;    /* several sites: site is the first, and the shares go site by site */
    enum cover cover;
    share_list shares;
};

void allocation_copy(struct allocation *to, const struct allocation *from);
void allocation_append_shares(struct allocation *to, const struct allocation *from);
void allocation_claims(const struct allocation *allocation, const struct tables *tables,
                       claim_list *claims);

struct site_cores {
    int32_t site;
    int64_t cores;
    int32_t next_share; /* private */
};

/* allocation_next_site, for one that spans sites. */
bool allocation_next_of_sites(const struct allocation *allocation, const struct topology *topology,
                              struct site_cores *part);

/* Steps through its sites; part starts zeroed. False after the last. */
static inline bool allocation_next_site(const struct allocation *allocation,
                                        const struct topology *topology, struct site_cores *part)
{
    if (allocation->spans)
        return allocation_next_of_sites(allocation, topology, part);
    if (part->next_share > 0)
        return false;
    *part = (struct site_cores){ allocation->site, allocation->cores, 1 };
    return true;
}

#endif
