/* information.h - the information service: what could run where, and how soon an idle network
 * would bring the data. Nothing here reads link or storage bookings. */
#ifndef PBSGRID_ESTIMATE_INFORMATION_H
#define PBSGRID_ESTIMATE_INFORMATION_H

#include "grid/state/job.h"

/* The sites whose nodes that are up could hold it. */
struct index_list information_sites_for(struct grid *grid, const struct need *need);
/* Whether any site could, with all its nodes up. */
bool information_could_ever_hold(struct grid *grid, const struct need *need);

/* Adds to the job's need the scratch space for its files, as large as they now are. */
void information_size_scratch(struct grid *grid, struct job *job);

/* Those of the sites that the job's files can reach. Valid until the next call. */
struct index_list information_within_reach(struct grid *grid, const struct job *job,
                                           struct index_list sites);
/* The sites that could hold the job, and that its files can reach; of those, the ones with space
 * for its outputs, if any has. Valid likewise. */
struct index_list information_able_sites(struct grid *grid, const struct job *job);

/* Why the site (NONE: every site) cannot run the job. */
struct reason information_why_not(struct grid *grid, const struct job *job, int32_t site);

/* Whether there is no choice of sources or routes, so that no plan is quicker than the estimate. */
bool information_has_one_way(const struct grid *grid, const struct job *job);

struct data_estimate {
    int64_t transfer_time; /* of all inputs together */
    int64_t remote_bytes;
    const struct file *slowest_file;
    int32_t slowest_source, slowest_hop;
};

struct data_estimate information_estimate_data(struct grid *grid, const struct job *job,
                                               int32_t site);

/* How long the job's outputs would take from the site to their storage. */
int64_t information_estimate_outputs(struct grid *grid, const struct job *job, int32_t site);

/* How long the jobs that wait at the site would keep this one from its cores. */
int64_t information_queue_delay(const struct grid *grid, const struct job *job, int32_t site);

struct information *information_create(const struct grid *grid);
void information_destroy(struct information *information);

#endif
