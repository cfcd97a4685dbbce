/* job_history.h - what the daily logs in a system's folder say about one job. */
#ifndef PBSGRID_LIVE_JOB_HISTORY_H
#define PBSGRID_LIVE_JOB_HISTORY_H

#include "lib/base/job_id.h"

#include <glib.h>
#include <stdbool.h>

/* In the order in which the lines of one second are shown. */
enum log_kind { LOG_SERVER, LOG_SCHEDULER, LOG_MOM, LOG_ACCOUNTING, LOG_KINDS };

struct history_search {
    const char *folder;
    bool skipped[LOG_KINDS];
    uint32_t hidden_events; /* a mask of Torque's kinds of event; accounting records have none */
    int32_t days;
    /* Hears of each log that cannot be read, or that has nothing on the job. */
    void (*complain)(const char *message, void *context);
    void *context;
    bool thorough; /* it also hears of lines that are no records */
};

struct history_line {
    char *job, *date, *message;
    enum log_kind kind;
    int64_t second; /* orders the lines; it is no epoch time */
};

/* The lines by job and then by time, for g_array_unref. The id's suffix is not compared, and an
 * array's number stands for its members too. The last day is today, or the newest log's day if that
 * is earlier; logs of later days are read too, for a system's clock may be ahead. letter is what
 * stands before the number of a reservation, and empty for a job. */
GArray *job_history(const struct history_search *search, const char *letter,
                    const struct job_id *job);

#endif
