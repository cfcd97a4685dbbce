/* real_runs.h - the server's side of jobs that are executed. What a turn wants done outside waits
 * in system->outbox until the turn is committed. */
#ifndef PBSGRID_EXECUTE_REAL_RUNS_H
#define PBSGRID_EXECUTE_REAL_RUNS_H

#include "server/execute/run_machines.h"

/* A message for a mom, or a mail. */
struct outgoing {
    struct mom_address mom; /* a MOM_START goes to all of its run's */
    mom_message message;    /* a MOM_START has only its key, for the script may not be stored yet */
    GStrv mailer;           /* a command, or NULL */
    char *letter;
    char *sender; /* the user who runs the mailer */
};

void outgoing_destroy(void *outgoing);

/* Each passes on to the moms what concerns them. */
void real_run_take_notice(struct system *system, const struct notice *notice);
void real_run_take_order(struct system *system, const struct order_record *order);

/* Returns whether there were any to confirm. */
bool real_runs_confirm_copies(struct system *system);

/* Takes a mom's MOM_PROGRESS or MOM_END. Hearing one twice is harmless. */
void real_run_hear(struct system *system, struct mom_address mom, const mom_message *message);

/* For a job that runs. */
void real_run_note(struct system *system, const struct live_job *job, uint32_t streams,
                   const char *text);

#endif
