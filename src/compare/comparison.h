/* comparison.h - a whole comparison: reads the workload, runs every replay, and ranks them. */
#ifndef PBSGRID_COMPARE_COMPARISON_H
#define PBSGRID_COMPARE_COMPARISON_H

#include "compare/cluster.h"
#include "compare/results.h"

struct comparison {
    /* Set these, which are borrowed, and zero the rest. */
    const char *const *workloads;
    struct variants *variants;
    enum measure_id measure; /* as ranking_create takes it */
    const char *baseline;    /* as cases_assign takes it */
    bool calibrate, redraw;
    const char *out;                   /* the folder; NULL for none */
    guint workers;                     /* 0 for one on each core */
    const struct cluster_job *cluster; /* NULL to run the replays here */
    const char *task_keys; /* in a task of the cluster's array job, its cells; else NULL */
    struct progress progress;
    void (*announce)(const char *text, void *context); /* gets the progress's context */
    /* What comparison_run makes: */
    struct workload *workload;
    struct synthetic recipe;
    struct cells *cells;
    struct ranking *ranking; /* never in a task; it is there even if the folder was not written */
};

/* Clear the comparison whether or not this fails. */
int comparison_run(struct comparison *comparison, struct error *err);
void comparison_clear(struct comparison *comparison);

#endif
