/* survey.h - what one pass over a replay's result folder finds, binned over its window. */
#ifndef PBSGRID_SURVEY_H
#define PBSGRID_SURVEY_H

#include "report/series.h"
#include "resource/topology.h"

#include "base/array.h"
#include <jansson.h>

/* Charts have this many points. The survey's bins are finer, by a whole factor. */
#define CHART_POINTS 480

#define GANTT_MAX_BOXES 3000
#define GANTT_MAX_ROWS 120
#define GANTT_COLUMNS 240

#define WAIT_CLASSES 9
/* A wait is in the first class whose bound it is below. */
extern const int64_t wait_bounds[WAIT_CLASSES];

enum resource_kind { RESOURCE_CORES, RESOURCE_LINK, RESOURCE_STORAGE, RESOURCE_KINDS };

/* A site's cores, one direction of a link, or a storage element's bandwidth. */
struct resource {
    enum resource_kind kind;
    int32_t index;      /* the site, hop or storage element */
    int64_t capacity;   /* cores or bytes/s, or UNLIMITED */
    struct series used; /* in the same unit */
    double bytes;
};

struct site_survey {
    int64_t jobs;
    double waited; /* seconds */
    struct series waiting;
    GHashTable *feeds; /* struct resource -> the bytes of inputs that came through it; or NULL */
    double bytes_in;
};

struct space_survey {
    struct series held;
    double level, peak;
};

/* Consecutive cores of one site. */
struct band {
    int32_t first, count, site;
};

struct gantt_box {
    char *job;
    int64_t start, end;
    int64_t wait; /* NONE for a run that has no row in jobs.csv */
    int32_t first_core, cores;
};

struct run_survey {
    json_t *summary; /* borrowed */
    struct topology *grid;
    struct time_span span;
    bool dated;    /* its times are a log's, from the epoch */
    bool recorded; /* it has recorded waits, of the arrivals that were replayed */
    struct series busy, waiting, recorded_waiting, rejections, held;
    int64_t waits[WAIT_CLASSES], recorded_waits[WAIT_CLASSES];
    struct resource *resources[RESOURCE_KINDS];
    int32_t resource_counts[RESOURCE_KINDS];
    struct site_survey *sites;
    struct space_survey *spaces;
    int64_t removals;
    LIST_OF(struct band) bands;
    /* The Gantt chart: boxes if they are few enough, and else busy cores in rows. */
    GArray *boxes;
    bool too_many_boxes;
    struct series rows[GANTT_MAX_ROWS];
    struct time_span row_span;
    int32_t row_cores;
};

/* Clear the survey whether or not this fails. */
int survey_read(struct run_survey *survey, const char *folder, json_t *summary, struct error *err);
void survey_clear(struct run_survey *survey);

/* Mean use as a share of capacity, over the times that weights stresses, or over the window if it
 * is NULL. 0 for an unlimited resource. */
double resource_load(const struct run_survey *survey, const struct resource *resource,
                     const struct series *weights);

/* For survey_read. */
int survey_read_jobs(struct run_survey *survey, const char *folder, struct error *err);
int survey_read_data(struct run_survey *survey, const char *folder, struct error *err);

#endif
