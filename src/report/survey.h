/* survey.h - a finished replay, binned over its window. */
#ifndef PBSGRID_SURVEY_H
#define PBSGRID_SURVEY_H

#include "finished/finished.h"
#include "report/series.h"

/* Charts have this many points. The survey's bins are finer, by a power of two. */
#define CHART_POINTS 480

#define GANTT_MAX_ROWS 120
#define GANTT_COLUMNS 240

/* A site's cores, memory or GPUs; one direction of a link; a storage element's bandwidth; a node's
 * network port. */
enum resource_kind {
    RESOURCE_CORES,
    RESOURCE_MEMORY,
    RESOURCE_GPUS,
    RESOURCE_LINK,
    RESOURCE_STORAGE,
    RESOURCE_PORT,
    RESOURCE_KINDS,
};

struct resource {
    enum resource_kind kind;
    int32_t index;      /* the site, hop, storage element or node */
    int64_t capacity;   /* or UNLIMITED */
    struct series used; /* in the same unit */
    /* The shares of the capacity that are out of service, and that a daily rate takes away. */
    struct series down, slowed;
    double bytes;
};

struct space_survey {
    struct series held;
    double level, peak;
};

/* Consecutive cores of one site. */
struct band {
    int32_t first, count, site;
};

struct run_survey {
    struct finished_replay replay;
    json_t *summary; /* borrowed */
    struct time_span span;
    struct local_clock clock; /* of the time axis; its changes are the replay's */
    bool recorded;            /* it has recorded waits, of the arrivals that were replayed */
    int64_t fates[FATES];
    /* Of the jobs that ran: how many count in the summary's waits; and of those, how many waited
     * for parents or lost runs meanwhile, and the mean in seconds without that. */
    int64_t counted, diverted;
    double mean_queued;
    struct series busy, closed, waiting, recorded_waiting, dependent, held;
    struct resource *resources[RESOURCE_KINDS];
    int32_t resource_counts[RESOURCE_KINDS];
    double *site_use; /* core-seconds within the window */
    struct space_survey *spaces;
    int64_t removals;
    LIST_OF(struct band) bands;
    struct series rows[GANTT_MAX_ROWS]; /* the busy cores of the Gantt chart */
    struct time_span row_span;
    int32_t row_cores;
};

/* Clear the survey whether or not this fails. */
int survey_read(struct run_survey *survey, const char *folder, json_t *summary, struct error *err);
void survey_clear(struct run_survey *survey);

/* As in the summary: it ran, and became eligible within the window. */
bool survey_counts(const struct run_survey *survey, const struct finished_job *job);

/* Mean shares of a resource's capacity. Of an unlimited one nothing is used. */
struct usage {
    double used, offered, down;
};

struct usage resource_usage(const struct run_survey *survey, const struct resource *resource,
                            struct period when);
/* What it carried within the window, over what it could have. */
double resource_load(const struct run_survey *survey, const struct resource *resource);
/* Within a sentence. Free it with g_free. */
char *resource_name(const struct topology *grid, const struct resource *resource);

/* For survey_read. */
void survey_take_jobs(struct run_survey *survey);
int survey_read_data(struct run_survey *survey, struct error *err);

#endif
