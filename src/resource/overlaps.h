/* overlaps.h - spells of one subject that overlap in a timeline. An until ends only its own spell,
 * and meanwhile the worst condition holds. A return or a join ends them all. */
#ifndef PBSGRID_RESOURCE_OVERLAPS_H
#define PBSGRID_RESOURCE_OVERLAPS_H

#include "resource/topology.h"

/* Gives each change the condition that its subject has from then on, so that for every reader of
 * the timeline the latest change decides. Times that are written in different ways can be compared
 * only on_one_clock, and otherwise their subject is only marked. It may be called again. */
void overlaps_settle(struct condition_change *changes, int32_t count, bool on_one_clock);

#endif
