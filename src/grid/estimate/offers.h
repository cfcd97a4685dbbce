/* offers.h - how soon each site would end one job, worked out only as far as a choice needs, and
 * at most once for each decision. */
#ifndef PBSGRID_ESTIMATE_OFFERS_H
#define PBSGRID_ESTIMATE_OFFERS_H

#include "contract/verdict.h"
#include "grid/state/job.h"

struct offer {
    int64_t finish;     /* counting booked cores, queued work and the inputs' transfer */
    bool in_time;       /* its bookings leave room to meet the deadline */
    int32_t idle_cores; /* at the start; 0 in a model whose ties ignore it */
};

/* A model's scheduler reckons the inputs' transfer on an idle network, or by what is booked. */
extern const struct offer_rule offers_by_idle_network, offers_by_bookings;

struct offers *offers_create(struct grid *grid);
void offers_destroy(struct offers *offers);

/* Turns the grid's offers to the job. Answers are kept while the job and the grid's turn stay. */
struct offers *offers_for(struct grid *grid, const struct job *job);

struct offer offer_at(struct offers *offers, int32_t site);
/* The site of the best one; count is above 0. */
int32_t offers_best(struct offers *offers, const int32_t *sites, int32_t count);

/* False only if no plan at the site, whatever is chosen, ends by the job's deadline. With bookings
 * that is as things stand, and without, even on an idle grid. */
bool offers_have_hope(struct offers *offers, int32_t site, bool bookings);

/* By the booking tables, as pbsgrid_policy.h says of the questions of these names. */
bool offers_cores_in_time(struct offers *offers, int32_t site);
bool offers_all_in_time(struct offers *offers, int32_t site);
int64_t offers_data_ready(struct offers *offers, int32_t site);

/* Fills a verdict for each site, but for the words of its cause. */
void offers_assess(struct grid *grid, const struct job *job, struct site_verdict *verdicts);

#endif
