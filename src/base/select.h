/* select.h - order statistics, in linear time. */
#ifndef PBSGRID_BASE_SELECT_H
#define PBSGRID_BASE_SELECT_H

#include <stdint.h>

/* n counts from 0. The numbers are reordered, so that none before place n is larger than the
 * result, and none after it smaller. */
int64_t nth_smallest(int64_t *numbers, int32_t count, int32_t n);

/* Ascending. */
void sort_numbers(int64_t *numbers, int32_t count);

#endif
