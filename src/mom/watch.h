/* watch.h - waits for a run's processes, and meanwhile obeys the mom, measures, and enforces the
 * limits. */
#ifndef PBSGRID_MOM_WATCH_H
#define PBSGRID_MOM_WATCH_H

#include "lib/base/units.h"
#include "mom/processes.h"
#include "mom/run.h"

/* Torque's statuses, besides those of contract/record.h. */
#define EXIT_NO_STREAMS (-9)
#define EXIT_SIGNALLED 256

/* What a script leaves running gets this long to end by itself. */
#define WATCH_LINGER (SECOND / 5)

enum phase { PHASE_PROLOGUE, PHASE_SCRIPT, PHASE_EPILOGUE };

/* Returns the first exit status, by rank, that is not 0. It sets run->stopped_with if it ends the
 * run itself. After PHASE_SCRIPT no process of the run is left. */
int32_t watch(struct run *run, enum phase phase, const pid_t *children, u_int count);

/* Takes in what the mom has said, without waiting. False if the script must not start. */
bool watch_may_start(struct run *run);
/* The same after a wait, which a message cuts short. */
bool watch_pause(struct run *run, int64_t wait);

/* Between the phases: waits as watch_pause does, but stops nothing. Returns whether any process is
 * left. */
bool watch_attend(struct run *run, int64_t wait);

/* Brings run->usage up to date, but for its walltime. */
void watch_measure(struct run *run, struct process living);

/* Whether it gets no SIGTERM before SIGKILL, as after OpenPBS's qdel -W force. */
bool watch_kills_at_once(const struct run *run);

#endif
