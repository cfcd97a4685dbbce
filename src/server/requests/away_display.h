/* away_display.h - a job that is at another server is shown as that server shows it. */
#ifndef PBSGRID_REQUESTS_AWAY_DISPLAY_H
#define PBSGRID_REQUESTS_AWAY_DISPLAY_H

#include "server/requests/job_display.h"

/* As a job_shower. False if what this server knows of that attribute is to be shown instead. */
bool away_show(const struct job_display *view, const char *name);

/* What the server that a guest came from is to show of it, packed. The caller frees it. */
GBytes *away_describe(const struct system *system, const struct live_job *job);

#endif
