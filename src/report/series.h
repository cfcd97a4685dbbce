/* series.h - a quantity over time, as its mean in equal bins. An interval is added in constant
 * time, so a page's cost and size do not depend on how long or how many the jobs are. */
#ifndef PBSGRID_SERIES_H
#define PBSGRID_SERIES_H

#include <stdint.h>

struct time_span {
    int64_t start, end; /* end is after start */
    int32_t bins;
};

/* Zero it to start. */
struct series {
    double *bins; /* NULL while nothing is added; the changes, and once finished the running sums */
};

/* Where a time lies: 0 at the span's start or before, 1 at its end or after. */
double span_share(const struct time_span *span, int64_t time);

void series_add(struct series *series, const struct time_span *span, int64_t from, int64_t to,
                double amount);
void series_finish(struct series *series, const struct time_span *span);
void series_clear(struct series *series);

/* These read a finished series. */

/* The mean over one of so many equal parts; parts divides the number of bins. */
double series_part(const struct series *series, const struct time_span *span, int32_t part,
                   int32_t parts);
double series_peak(const struct series *series, const struct time_span *span, int32_t parts);
/* The mean between two times, as far as the span goes; for an instant, that of its bin. */
double series_between(const struct series *series, const struct time_span *span, int64_t from,
                      int64_t to);

static inline double series_mean(const struct series *series, const struct time_span *span)
{
    return series_part(series, span, 0, 1);
}

#endif
