/* measures.h - the figures of a replay by which variants can be ranked. */
#ifndef PBSGRID_MEASURES_H
#define PBSGRID_MEASURES_H

#include "lib/base/units.h"

#include <jansson.h>
#include <stdbool.h>

/* compare.csv has these as columns, and the columns of a release keep their places. */
enum measure_id {
    MEASURE_DEADLINES,
    MEASURE_MEAN_WAIT,
    MEASURE_P90_WAIT,
    MEASURE_SLOWDOWN,
    MEASURE_MAKESPAN,
    MEASURE_UTILIZATION,
    MEASURE_WAN_BYTES,
    MEASURE_REJECTED,
    MEASURE_WAIT_ERROR,
    MEASURE_TURNAROUND,
    MEASURE_NETWORK_USAGE,
    MEASURE_LOST,
    MEASURE_WINDOW_WAIT,
    MEASURE_HIT_RATIO,
    MEASURE_EVICTIONS,
    MEASURE_TRANSFER_TIME,
    MEASURE_UNTIL_STORED,
    MEASURE_USER_WAIT,
    MEASURE_WAIT_DISTANCE,
    MEASURE_ENERGY,
    MEASURE_UNRUN,
    MEASURE_CUT_SHORT,
    MEASURE_COUNT,
};

enum measure_unit { UNIT_SHARE, UNIT_SECONDS, UNIT_BYTES, UNIT_NUMBER };

struct measure {
    const char *key;     /* for --rank-by, and in the files */
    const char *title;   /* in a sentence */
    const char *path[4]; /* to its value in a replay's summary.json, if it stands there */
    enum measure_unit unit;
    bool more_is_better;
};

extern const struct measure measures[MEASURE_COUNT];

/* Takes a key in any letter case, with hyphens or underscores. ERR_USAGE lists the keys. */
int measure_find(const char *name, enum measure_id *id, struct error *err);

/* NAN if the summary has no value for it. */
double measure_read(enum measure_id id, const json_t *summary);

/* Rounded for people; "-" for NAN. A difference of shares is in percentage points. */
struct unit_text measure_describe(enum measure_id id, double value);
struct unit_text measure_describe_gap(enum measure_id id, double gap);

#endif
