/* advance_members.h - starts the members of advance reservations. They use their reservation's
 * nodes and no others, in queue order, and each starts as soon as it fits: also if the reservation
 * will end first, as in PBS. */
#ifndef PBSGRID_SCHEDULE_ADVANCE_MEMBERS_H
#define PBSGRID_SCHEDULE_ADVANCE_MEMBERS_H

#include "grid/state/advances.h"

/* For a member whose inputs are at the reservation's site. */
void advance_member_join(struct grid *grid, struct job *job);

/* For EVENT_MEMBERS. */
void advance_members_pass(struct grid *grid);

/* Why a job in WAIT_MEMBER waits now. */
struct reason advance_member_reason(struct grid *grid, struct job *job);

#endif
