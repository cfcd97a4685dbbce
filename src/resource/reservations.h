/* reservations.h - bookings of whole nodes that have an owner and an access list. They follow from
 * the policy and the clock alone, so they are neither in the tables nor saved. A reservation is
 * named by its index in the policy. */
#ifndef PBSGRID_RESERVATIONS_H
#define PBSGRID_RESERVATIONS_H

#include "resource/spans.h"
#include "resource/topology.h"

/* For known_at: every period is known, or none that recurs. */
#define KNOWN_ALL NEVER
#define KNOWN_NONE (-TIME_MAX)

/* How one job stands to the reservations. */
struct applicant {
    const bool *named; /* by reservation: whether it owns it or is on its lists */
    int64_t known_at;  /* only the periods that are known then count; see the depth */
    int64_t judged_at; /* the start by which overlaps are judged; NEVER for the one asked about */
    int32_t during;    /* one more than the reservation in which it must start, or 0 */
};

struct reservations;

/* Both are borrowed. NULL if the policy has none. */
struct reservations *reservations_create(const struct topology *topology,
                                         const struct site_policy *policy);
void reservations_destroy(struct reservations *book); /* may be NULL */

/* Says from when the times of one-off reservations count if they are not dated. */
void reservations_set_origin(struct reservations *book, int64_t origin);

/* Fills named for a job's user, group and queue, any of which may be NULL. */
void reservations_name(const struct reservations *book, const char *const *credentials,
                       bool *named);

const struct index_list *reservations_on(const struct reservations *book, int32_t node);

/* Its first known span that ends after the time, as for span_after. */
struct time_span reservation_span(const struct reservations *book, int32_t index, int64_t known_at,
                                  int64_t time);

/* Whether that span of it admits a run. */
bool reservation_admits(const struct reservations *book, int32_t index, struct time_span span,
                        const struct applicant *job, struct time_span run);

/* The first time from that one on at which the job is within the reservation that it asked for, if
 * any; NEVER once that is over. */
int64_t reservations_opening(const struct reservations *book, const struct applicant *job,
                             int64_t time);

/* A reservation that keeps a run off a node. */
struct bar {
    int32_t index; /* or NONE */
    int64_t until; /* no start before this gets past it */
};

struct bar reservations_bar(const struct reservations *book, const struct applicant *job,
                            int32_t node, struct time_span run);

/* The first time after that one at which a span begins, ends, or has no more than its greatest
 * overlap left; or NEVER. */
int64_t reservations_next_edge(const struct reservations *book, int64_t time);

/* From this time on every week, as known at that time, is like the one before. */
int64_t reservations_regular_from(const struct reservations *book, int64_t known_at);

#endif
