#include "resource/slots.h"

#include <stdbool.h>
#include <string.h>

static int32_t end_of(const struct slot_range *range)
{
    return range->first + range->count;
}

void slots_choose(const slot_list *in_use, int32_t node, int32_t count, slot_list *taken)
{
    int32_t next = 0;

    for (int32_t i = 0; count > 0; i++) {
        const bool last = i == in_use->count;
        const int32_t gap = last ? count : MIN(count, in_use->items[i].first - next);

        if (gap > 0)
            LIST_APPEND(*taken, ((struct slot_range){ node, next, gap }));
        count -= gap;
        if (!last)
            next = end_of(&in_use->items[i]);
    }
}

/* How many ranges begin at or before core. It has no branch that could be mispredicted. */
static int32_t ranges_up_to(const slot_list *in_use, int32_t core)
{
    int32_t low = 0;

    if (in_use->count == 0)
        return 0;
    for (int32_t span = in_use->count; span > 1; span -= span >> 1)
        low += (in_use->items[low + (span >> 1)].first <= core) * (span >> 1);
    return low + (in_use->items[low].first <= core);
}

static void insert_range(slot_list *in_use, int32_t index, int32_t node, int32_t first, int32_t end)
{
    LIST_RESERVE(*in_use, in_use->count + 1);
    memmove(&in_use->items[index + 1], &in_use->items[index],
            (size_t)(in_use->count++ - index) * sizeof *in_use->items);
    in_use->items[index] = (struct slot_range){ node, first, end - first };
}

static void remove_range(slot_list *in_use, int32_t index)
{
    memmove(&in_use->items[index], &in_use->items[index + 1],
            (size_t)(--in_use->count - index) * sizeof *in_use->items);
}

void slots_take(slot_list *in_use, const struct slot_range *range)
{
    struct slot_range *ranges = in_use->items;
    const int32_t next = ranges_up_to(in_use, range->first);
    const bool joins_next = next < in_use->count && ranges[next].first == end_of(range);

    if (next > 0 && end_of(&ranges[next - 1]) == range->first) {
        ranges[next - 1].count += range->count + (joins_next ? ranges[next].count : 0);
        if (joins_next)
            remove_range(in_use, next);
    } else if (joins_next) {
        ranges[next].first = range->first;
        ranges[next].count += range->count;
    } else {
        insert_range(in_use, next, range->node, range->first, end_of(range));
    }
}

void slots_free(slot_list *in_use, const struct slot_range *range)
{
    const int32_t index = ranges_up_to(in_use, range->first) - 1;
    struct slot_range *around = &in_use->items[index];
    const int32_t end = end_of(around);

    if (around->first < range->first) {
        around->count = range->first - around->first;
        if (end > end_of(range))
            insert_range(in_use, index + 1, range->node, end_of(range), end);
    } else if (end > end_of(range)) {
        around->first += range->count;
        around->count -= range->count;
    } else {
        remove_range(in_use, index);
    }
}
