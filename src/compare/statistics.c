#include "compare/statistics.h"

#include <math.h>
#include <stdbool.h>

#define BISECTIONS 60

/* The probability that |t| is below sqrt(degrees) * tan(angle). For whole degrees that is a finite
 * series in the angle's cosine. */
static double central_probability(int32_t degrees, double angle)
{
    const bool odd = degrees % 2;
    const double cosine = cos(angle);
    double term = odd ? cosine : 1;
    double sum = 0;

    for (int32_t power = odd; power <= degrees - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_t95(int32_t degrees, int64_t intervals)
{
    const double level = 1 - 0.05 / (double)intervals;
    double low = 0;
    double high = M_PI_2;

    if (degrees < 1)
        return NAN;
    for (int32_t i = 0; i < BISECTIONS; i++) {
        const double middle = (low + high) / 2;

        *(central_probability(degrees, middle) < level ? &low : &high) = middle;
    }
    return sqrt(degrees) * tan(low);
}

/* Sums are taken about the first value, so that equal values leave no rounding error. */
struct estimate estimate_mean(const double *values, int32_t count, double t)
{
    double offset = 0;
    double squares = 0;

    for (int32_t i = 0; i < count; i++)
        offset += (values[i] - values[0]) / count;
    for (int32_t i = 0; i < count; i++)
        squares += pow(values[i] - values[0] - offset, 2);
    return (struct estimate){ values[0] + offset,
                              count > 1 ? t * sqrt(squares / (count - 1) / count) : NAN };
}
