#include "base/select.h"

#include <glib.h>
#include <string.h>

#define DIGIT_BITS 12
#define DIGITS (1 << DIGIT_BITS)

/* Quickselect. The pivot's place is scrambled, for waits rise and fall in long runs. */
int64_t nth_smallest(int64_t *numbers, int32_t count, int32_t n)
{
    uint64_t scramble = 0;
    int32_t low = 0;
    int32_t high = count - 1;

    while (low < high) {
        scramble += UINT64_C(0x9e3779b97f4a7c15);

        const int64_t pivot =
            numbers[low + (int32_t)((scramble >> 32) * (uint64_t)(high - low) >> 32)];
        int32_t i = low;
        int32_t j = high;

        while (i <= j) {
            while (numbers[i] < pivot)
                i++;
            while (numbers[j] > pivot)
                j--;
            if (i <= j) {
                const int64_t swapped = numbers[i];

                numbers[i++] = numbers[j];
                numbers[j--] = swapped;
            }
        }
        low = j < n ? i : low;
        high = n < i ? j : high;
    }
    return numbers[n];
}

static size_t digit_of(int64_t number, int64_t least, int32_t shift)
{
    return ((uint64_t)number - (uint64_t)least) >> shift & (DIGITS - 1);
}

/* By radix, for every replay sorts all its waits. Only the bits in which they differ count. */
void sort_numbers(int64_t *numbers, int32_t count)
{
    g_autofree int64_t *spare = g_new(int64_t, (gsize)count + 1);
    int64_t *from = numbers;
    int64_t least = INT64_MAX;
    uint64_t bits = 0;

    for (int32_t i = 0; i < count; i++)
        least = MIN(least, numbers[i]);
    for (int32_t i = 0; i < count; i++)
        bits |= (uint64_t)numbers[i] - (uint64_t)least;
    for (int32_t shift = bits ? __builtin_ctzll(bits) : 0; shift < 64 && bits >> shift;
         shift += DIGIT_BITS) {
        int64_t *to = from == numbers ? spare : numbers;
        int32_t places[DIGITS + 1] = { 0 };

        for (int32_t i = 0; i < count; i++)
            places[digit_of(from[i], least, shift) + 1]++;
        for (int32_t digit = 0; digit < DIGITS; digit++)
            places[digit + 1] += places[digit];
        for (int32_t i = 0; i < count; i++)
            to[places[digit_of(from[i], least, shift)]++] = from[i];
        from = to;
    }
    if (from != numbers)
        memcpy(numbers, from, (size_t)count * sizeof *numbers);
}
