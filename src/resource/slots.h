/* slots.h - which of a node's cores are in use now. Bookings only count cores; a job gets their
 * numbers as it starts. They are kept as ranges, for one job can have 100,000. */
#ifndef PBSGRID_SLOTS_H
#define PBSGRID_SLOTS_H

#include "base/array.h"
#include "resource/share.h"

/* Zero it to start. As a node's list of cores in use it is in order, and no two ranges touch. */
typedef LIST_OF(struct slot_range) slot_list;

/* Appends the lowest count free numbers to taken, without marking them. */
void slots_choose(const slot_list *in_use, int32_t node, int32_t count, slot_list *taken);

/* Marks one range that is free, or frees one that is marked. */
void slots_take(slot_list *in_use, const struct slot_range *range);
void slots_free(slot_list *in_use, const struct slot_range *range);

#endif
