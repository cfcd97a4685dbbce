#include "report/largest.h"

static int compare_scores(const void *a, const void *b, void *scores)
{
    const double x = ((const double *)scores)[*(const int32_t *)a];
    const double y = ((const double *)scores)[*(const int32_t *)b];

    return (x < y) - (x > y);
}

GArray *largest_of(const double *scores, int32_t count, guint wanted)
{
    GArray *indexes = g_array_new(FALSE, FALSE, sizeof(int32_t));

    for (int32_t i = 0; i < count; i++)
        if (scores[i] > 0)
            g_array_append_val(indexes, i);
    g_array_sort_with_data(indexes, compare_scores, (double *)scores);
    return g_array_set_size(indexes, MIN(indexes->len, wanted));
}
