/* team.h - the shepherds of a run whose hosts are on several machines. The first machine's, the
 * mother superior, runs the script and keeps the tasks. Each other is a sister, which runs what it
 * is told to. A run on one machine has no team. */
#ifndef PBSGRID_MOM_TEAM_H
#define PBSGRID_MOM_TEAM_H

#include "mom/flows.h"
#include "mom/processes.h"

#define MOTHER_SUPERIOR 0U

struct team {
    struct flows *flows;
    u_int size;
    /* The mother superior's. */
    struct sister {
        bool awaited, gone;
        int32_t status; /* of its last step */
        char *trouble;  /* with that status, or NULL */
        mom_usage usage;
    } * sisters; /* by machine */
    char *loss;  /* why a sister has gone, or NULL */
    /* A sister's. */
    mom_errand step; /* what it is to do, if step_is_due */
    bool step_is_due;
    GHashTable *tasks; /* by id */
    GList *ended;      /* those whose end is still to be told */
};

/* Sets run->team, which lasts as long as the process, if there is to be one. */
void team_form(struct run *run);

/* The machine that has that host of that part. */
u_int team_machine_of(const struct run *run, u_int rank, u_int host);

/* To every process of the run, on every machine. */
void team_signal(const struct run *run, int number);

/* Adds what the sisters have used. */
void team_add_usage(const struct run *run, struct process *sum);

#endif
