#include "report/series.h"

#include <glib.h>
#include <math.h>

/* Below this share of the largest change, a value is what rounding left of none. */
#define RESIDUE 1e-11

double span_share(const struct time_span *span, int64_t time)
{
    return (double)(CLAMP(time, span->start, span->end) - span->start) /
           (double)(span->end - span->start);
}

static void add_step(struct series *series, const struct time_span *span, int64_t time,
                     double amount)
{
    const double position = span_share(span, time) * span->bins;
    const int32_t bin = (int32_t)position;

    series->bins[bin] += amount * (bin + 1 - position);
    series->bins[bin + 1] += amount * (position - bin);
}

void series_add(struct series *series, const struct time_span *span, int64_t from, int64_t to,
                double amount)
{
    if (to <= from || to <= span->start || from >= span->end)
        return;
    if (!series->bins)
        series->bins = g_new0(double, (gsize)span->bins + 2);
    add_step(series, span, from, amount);
    add_step(series, span, to, -amount);
}

void series_finish(struct series *series, const struct time_span *span)
{
    double level = 0;
    double largest = 0;
    double sum = 0;

    for (int32_t i = 0; series->bins && i <= span->bins; i++) {
        largest = MAX(largest, fabs(series->bins[i]));
        level += series->bins[i];
        series->bins[i] = sum;
        sum += level > largest * RESIDUE ? level : 0;
    }
}

void series_clear(struct series *series)
{
    g_clear_pointer(&series->bins, g_free);
}

double series_part(const struct series *series, const struct time_span *span, int32_t part,
                   int32_t parts)
{
    const int32_t width = span->bins / parts;
    const int32_t first = part * width;

    return series->bins ? (series->bins[first + width] - series->bins[first]) / width : 0;
}

double series_peak(const struct series *series, const struct time_span *span, int32_t parts)
{
    double peak = 0;

    for (int32_t part = 0; series->bins && part < parts; part++)
        peak = fmax(peak, series_part(series, span, part, parts));
    return peak;
}

double series_between(const struct series *series, const struct time_span *span, int64_t from,
                      int64_t to)
{
    const double left = span_share(span, from) * span->bins;
    const double right = span_share(span, to) * span->bins;
    const int32_t first = MIN((int32_t)left, span->bins - 1);
    const int32_t last = MIN((int32_t)right, span->bins - 1);
    const double at_first = series_part(series, span, first, span->bins);

    if (!series->bins || last <= first)
        return at_first;
    return (at_first * (first + 1 - left) + (series->bins[last] - series->bins[first + 1]) +
            series_part(series, span, last, span->bins) * (right - last)) /
           (right - left);
}
