/* streams.h - a run's standard streams: spooled in its folder, kept in the home folder, or the
 * terminal of qsub -I. */
#ifndef PBSGRID_MOM_STREAMS_H
#define PBSGRID_MOM_STREAMS_H

#include "lib/base/error.h"
#include "mom/run.h"

/* Fills run->input and run->streams, which stay open until the shepherd exits. */
int streams_open(struct run *run, struct error *err);

/* Appends a line to failures for each file that it had to leave in the system's undelivered/. */
void streams_deliver(const struct run *run, GString *failures);

#endif
