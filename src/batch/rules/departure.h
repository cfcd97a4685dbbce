/* departure.h - a job that is handed to another server. It stays here too, held, as the picture of
 * what that server says of it, so that status, dependencies and waiting go on working. */
#ifndef PBSGRID_RULES_DEPARTURE_H
#define PBSGRID_RULES_DEPARTURE_H

#include "batch/handover/messages.h"
#include "batch/jobs/batch.h"

/* Why the family cannot leave as it is now, as a clause; or NULL. All its members that are not
 * complete go together. */
const char *departure_obstacle(struct family *family);
/* The first of those, for a family that is not complete. */
struct live_job *departure_leader(const struct family *family);

/* What an offer says of a family that can leave. The caller frees the first two. */
GBytes *departure_attributes(const struct family *family); /* packed */
char *departure_route(const struct batch *batch, const struct family *family);
/* Its id at other servers, which always has a suffix. */
struct job_name departure_name(const struct batch *batch, const struct family *family,
                               int64_t index);

/* Once the offer is accepted. From here on only the partner's word brings the job back. */
void departure_begin(struct batch *batch, struct family *family, struct partner *partner,
                     const char *token);
/* That word, on partner->undecided. */
void departure_decide(struct batch *batch, struct partner *partner, bool taken);

/* For a family that was loaded. False if its server is no partner. */
bool departure_restore(struct batch *batch, struct family *family);

/* Has the partner delete a member that is away, as soon as it can be told. */
void departure_delete(struct batch *batch, struct live_job *job);
/* Lists anew the deletions that the partner may not have heard of. */
void departure_repeat_deletions(struct partner *partner);
/* Ends a member that is away, without its partner's word. */
void departure_give_up(struct batch *batch, struct live_job *job, const char *reason);

/* The member that a report is about, if that is still away; else NULL. */
struct live_job *departure_reported(const struct partner *partner, const struct report *report);
/* Returns whether the report changed more than what is shown. */
bool departure_take_report(struct batch *batch, struct partner *partner,
                           const struct report *report);

/* Takes the paths of output among changes that the partner has made to a member. */
void departure_follow_paths(struct batch *batch, struct live_job *job,
                            const struct attribute_list *changes, bool one_member);

/* The partner at which the family is, or NULL if it is here or complete. */
struct partner *departure_partner(const struct batch *batch, const struct family *family);

#endif
