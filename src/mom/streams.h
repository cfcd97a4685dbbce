/* streams.h - a run's standard streams: spooled in its folder, kept in the home folder, or the
 * terminal of qsub -I. */
#ifndef PBSGRID_MOM_STREAMS_H
#define PBSGRID_MOM_STREAMS_H

#include "lib/base/error.h"
#include "mom/run.h"

#define STREAMS_NO_QSUB "the qsub that asked for it is gone"

/* Fills run->input and run->streams, which stay open until the shepherd exits. */
int streams_open(struct run *run, struct error *err);

const char *streams_suffix(int stream); /* of its spooled file */
mode_t streams_mode(const mom_job *job);
/* Where a stream is to be delivered. The caller frees it. */
char *streams_destination(const struct run *run, int stream);

/* Where a stream is now, or NULL if it has no file of its own. The caller frees it. */
char *streams_locate(const struct run *run, int stream, bool has_ended);

/* Notes in the run if the streams' disk is full. True if this job's output has been filling it. */
bool streams_overflow(struct run *run);

/* The path of a stream that is to be delivered; NULL for any other. */
char *streams_spool(const struct run *run, int stream, bool succeeded);

/* What comes before any delivery: tells of a full disk, and removes what is not wanted. */
void streams_conclude(const struct run *run, bool succeeded, GString *failures);

/* Appends to failures what may be incomplete, and what it had to leave in undelivered/. */
void streams_deliver(const struct run *run, bool succeeded, GString *failures);

/* Keeps what was spooled for a run whose shepherd was killed. */
void streams_salvage(const struct setting *setting, const char *id, const char *run_folder,
                     GString *failures);

#endif
