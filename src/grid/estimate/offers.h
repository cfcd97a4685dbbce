/* offers.h - how soon each site would end one job, worked out only as far as a choice needs, and
 * at most once for each decision. */
#ifndef PBSGRID_ESTIMATE_OFFERS_H
#define PBSGRID_ESTIMATE_OFFERS_H

#include "contract/verdict.h"
#include "grid/state/job.h"

/* It counts booked cores, queued work, and the load on links and storage. */
struct offer {
    int64_t start, finish;
    int64_t stored;  /* when its outputs are; the finish if it has none */
    bool in_time;    /* its bookings leave room to meet the deadline */
    bool takes_gpus; /* the job asks for none, and would get nodes that have some */
};

struct offers *offers_create(struct grid *grid);
void offers_destroy(struct offers *offers);

/* Turns the grid's offers to the job. Answers are kept while the job and the grid's turn stay. */
struct offers *offers_for(struct grid *grid, const struct job *job);

struct offer offer_at(struct offers *offers, int32_t site);
/* The site of the best one (count > 0): in time, then soonest stored, then first in the list. But a
 * job is given GPU nodes that it does not need only if it would wait elsewhere. */
int32_t offers_best(struct offers *offers, const int32_t *sites, int32_t count);
/* False only if none of the sites has a plan that ends by the job's deadline. */
bool offers_any_in_time(struct offers *offers, const int32_t *sites, int32_t count);

/* Whether an offer of the site might take GPUs. */
bool offers_may_take_gpus(const struct offers *offers, int32_t site);

/* False only if no plan at the site, whatever is chosen, ends by the job's deadline. With bookings
 * that is as things stand, and without, even on an idle grid. */
bool offers_have_hope(struct offers *offers, int32_t site, bool bookings);
/* The same as things stand, for plans whose transfers may begin later than their booking. */
bool offers_have_later_hope(struct offers *offers, int32_t site);

/* By the booking tables, as pbsgrid_policy.h says of the questions of these names. */
bool offers_cores_in_time(struct offers *offers, int32_t site);
bool offers_all_in_time(struct offers *offers, int32_t site);
int64_t offers_data_ready(struct offers *offers, int32_t site);

/* Fills a verdict for each site, but for the words of its cause. */
void offers_assess(struct grid *grid, const struct job *job, struct site_verdict *verdicts);

#endif
