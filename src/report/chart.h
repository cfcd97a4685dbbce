/* chart.h - charts over time. Marks stretch with the page and text does not, so that they stay
 * readable at any width without a script. */
#ifndef PBSGRID_CHART_H
#define PBSGRID_CHART_H

#include "report/page.h"
#include "report/survey.h"

enum scale { SCALE_SHARE, SCALE_COUNT, SCALE_BYTES, SCALE_RATE };

struct curve {
    const char *label, *style;
    const struct series *series;
    double unit; /* what the series is divided by */
};

struct chart {
    const char *title;
    enum scale scale;
    bool minor; /* one of many, which zooms less far */
    struct curve curves[3];
};

/* The first curve is filled, and the others are drawn if anything was added to them. */
void chart_curves(xmlNodePtr parent, const struct run_survey *survey, struct chart chart);

/* Of a link's direction or a storage element: what it carried, and what it could not offer. */
void chart_bandwidth(xmlNodePtr parent, const struct run_survey *survey,
                     const struct resource *resource);

/* For other charts: a figure, the frame within it in which coordinates are percentages, and the
 * time axis of such a frame. */
xmlNodePtr chart_figure(xmlNodePtr parent, const char *style);
xmlNodePtr chart_frame(xmlNodePtr figure, const char *title);
void chart_time_axis(xmlNodePtr frame, const struct run_survey *survey);
/* A part of it in which they run from 0 to width and height. */
xmlNodePtr chart_canvas(xmlNodePtr frame, int32_t width, int32_t height);
/* A label to the left of the frame, at a share of the height from the top. */
void chart_label(xmlNodePtr frame, double down, const char *text);
/* One below it, at a share of the width. A narrow page leaves out one that is only_wide. */
void chart_label_below(xmlNodePtr frame, double across, const char *text, bool only_wide);
/* The round step that reaches the peak in a few; at least 1. */
double chart_step(enum scale scale, double peak);
xmlNodePtr chart_line(xmlNodePtr svg, const char *style, double x1, double y1, double x2,
                      double y2);

xmlNodePtr chart_legend(xmlNodePtr parent);
/* Returns its swatch. */
xmlNodePtr chart_key(xmlNodePtr legend, const char *style, const char *label);

/* A long name cut short. Free it with g_free. */
char *chart_short_name(const char *name, glong length);

#endif
