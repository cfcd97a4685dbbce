/* cluster.h - runs a comparison's cells as an array job, through the cluster's own commands. Each
 * task is this program again, which leaves its cells in the folder that all of them share. */
#ifndef PBSGRID_CLUSTER_H
#define PBSGRID_CLUSTER_H

#include "compare/cells.h"

/* Slurm allows an array of 1,001 tasks unless it is told otherwise. */
#define CLUSTER_DEFAULT_TASKS 1000

/* A task gets this option, and the keys of its cells on standard input. */
#define CLUSTER_TASK_OPTION "array-task"

enum cluster_kind { CLUSTER_SLURM, CLUSTER_PBS };

/* All is borrowed. */
struct cluster_job {
    enum cluster_kind kind;
    char *const *arguments;      /* of pbsgrid compare, as they were given */
    char *const *submit_options; /* for sbatch or qsub; may be NULL */
    guint max_tasks;
    void (*announce)(const char *text, void *context);
    struct progress progress; /* its context is announce's too */
};

/* The cells must be kept. Waits for a job that an earlier call left running on them, and submits
 * what is still missing. Unless it fails, each cell is then done or has a failure. */
int cluster_run(const struct cluster_job *cluster, struct cells *cells, struct error *err);

/* For a task: passes over all cells but those that keys lists, a line each. */
int cluster_choose_cells(struct cells *cells, const char *keys, struct error *err);

#endif
