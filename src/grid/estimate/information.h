/* information.h - the information services, GIS and each site's LIS: what could run where, and how
 * soon an idle network would bring the data. Nothing here reads link or storage bookings. */
#ifndef PBSGRID_ESTIMATE_INFORMATION_H
#define PBSGRID_ESTIMATE_INFORMATION_H

#include "grid/state/job.h"

/* The sites whose nodes that are up could hold it. */
struct index_list gis_sites_for(struct grid *grid, struct need *need);
/* Whether any site could, with all its nodes up. */
bool gis_could_ever_hold(struct grid *grid, struct need *need);

/* Those that can also reach the job's files. Valid until the next call. */
struct index_list gis_able_sites(struct grid *grid, const struct job *job);

/* Why the site (NONE: every site) cannot run the job. */
const char *gis_why_not(struct grid *grid, const struct job *job, int32_t site);

struct data_estimate {
    int64_t transfer_time; /* of all inputs together */
    int64_t read_time;     /* the shortest run in which local storage could deliver the others */
    int64_t remote_bytes;
    bool exact; /* no choice of sources or routes could be quicker */
    const struct file *slowest_file;
    int32_t slowest_source, slowest_link;
};

struct data_estimate gis_estimate_data(struct grid *grid, const struct job *job, int32_t site);

/* How long the jobs that wait at the site would keep this one from its cores. */
int64_t gis_queue_delay(const struct grid *grid, const struct job *job, int32_t site);

/* Scratch space for estimates. */
struct gis *gis_create(const struct grid *grid);
void gis_destroy(struct gis *gis);

#endif
