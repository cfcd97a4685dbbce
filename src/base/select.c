#include "base/select.h"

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
