/* chart.h - charts over time. Marks stretch with the page and text does not, so that they stay
 * readable at any width without a script. */
#ifndef PBSGRID_CHART_H
#define PBSGRID_CHART_H

#include "report/page.h"
#include "report/survey.h"

enum scale { SCALE_SHARE, SCALE_COUNT, SCALE_BYTES };

struct curve {
    const char *label, *style;
    const struct series *series;
    double unit; /* what the series is divided by */
};

/* The first curve is filled. With several there is a legend. */
void chart_curves(xmlNodePtr parent, const struct run_survey *survey, enum scale scale,
                  const struct curve *curves, int32_t count);

/* For other charts: a frame with the time axis, in which coordinates are percentages. */
xmlNodePtr chart_frame(xmlNodePtr parent, const struct run_survey *survey, const char *style);
/* A part of it in which they run from 0 to width and height. */
xmlNodePtr chart_canvas(xmlNodePtr frame, int32_t width, int32_t height);
/* A label to the left of the frame, at a share of the height from the top. */
void chart_label(xmlNodePtr frame, double down, const char *text);
xmlNodePtr chart_line(xmlNodePtr svg, const char *style, double x1, double y1, double x2,
                      double y2);

xmlNodePtr chart_legend(xmlNodePtr parent);
void chart_key(xmlNodePtr legend, const char *style, const char *label);

/* A long name cut short. Free it with g_free. */
char *chart_short_name(const char *name, glong length);

/* In UTC. */
struct unit_text chart_date(int64_t time, const char *format);

#endif
