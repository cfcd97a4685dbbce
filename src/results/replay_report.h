/* replay_report.h - a finished replay, as summary.json and as a table for people. */
#ifndef PBSGRID_RESULTS_REPLAY_REPORT_H
#define PBSGRID_RESULTS_REPLAY_REPORT_H

#include "replay/replay.h"
#include "study/study.h"
#include "waiting/waiting.h"

/* 2 has eligible_time, and a waiting_time that counts from submission and not from then. */
#define RESULT_FORMAT 2

/* All is borrowed. */
struct replay_report {
    const struct replay *replay;
    const struct settings *settings;
    const struct inventions *invented;
    const struct summary *summary;
    const struct calibration *calibration; /* NULL without --calibrate */
    const char *grid_path;                 /* NULL if the grid is inferred */
    const struct waiting *waiting;         /* may be NULL */
};

/* Each returns text that ends with a newline, to be freed with g_free. */
char *summary_json_format(const struct replay_report *report);
char *summary_table_format(const struct replay_report *report);

/* The names of the workload's files, as an array that the caller owns. */
struct json_t *summary_json_input_names(const struct workload *workload);

#endif
