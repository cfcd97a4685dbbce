/* replay_report.h - a finished replay, as summary.json and as a table for people. */
#ifndef PBSGRID_RESULTS_REPLAY_REPORT_H
#define PBSGRID_RESULTS_REPLAY_REPORT_H

#include "replay/replay.h"
#include "study/study.h"

#define RESULT_FORMAT 1

/* All is borrowed. */
struct replay_report {
    const struct replay *replay;
    const struct settings *settings;
    const struct inventions *invented;
    const struct summary *summary;
    const struct calibration *calibration; /* NULL without --calibrate */
};

/* Each returns text that ends with a newline, to be freed with g_free. */
char *summary_json_format(const struct replay_report *report);
char *summary_table_format(const struct replay_report *report);

#endif
