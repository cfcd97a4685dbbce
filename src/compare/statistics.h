/* statistics.h - means and their 95% confidence intervals, by Student's t. */
#ifndef PBSGRID_STATISTICS_H
#define PBSGRID_STATISTICS_H

#include <stdint.h>

struct estimate {
    double mean;   /* NAN if any value is */
    double margin; /* half the interval: NAN for one value, and exactly 0 for equal ones */
};

/* The t at which so many intervals all hold together at least 95% of the time, by Bonferroni's
 * bound; NAN for no degree of freedom. */
double student_t95(int32_t degrees, int64_t intervals);

/* t is for count - 1 degrees of freedom. */
struct estimate estimate_mean(const double *values, int32_t count, double t);

#endif
