/* job_links.h - joins the rows of job tables to each other, once all are read. */
#ifndef PBSGRID_WORKLOAD_JOB_LINKS_H
#define PBSGRID_WORKLOAD_JOB_LINKS_H

#include "workload/workload.h"

/* Turns the parents of workload.links from names into rows, and gives inputs their writers. Refuses
 * an id used twice, an unknown parent, a cycle, and an input that neither a row nor grid (which may
 * be NULL) provides; *row is then the row at fault. */
int job_links_resolve(struct workload *workload, const struct topology *grid, int32_t *row,
                      struct error *err);

/* Start from { row, 0 }. */
struct job_visit {
    int32_t row;
    int32_t next; /* counts through its parents, and then its inputs */
};

/* The next row that the visited one waits for, or NONE. A row may come more than once. */
int32_t job_links_next(const struct workload *workload, struct job_visit *visit);

/* Lists the rows in order, which may be NULL, so that each comes after those that it waits for.
 * Refuses a cycle, which *row is then on. */
int job_links_sort(const struct workload *workload, int32_t *order, int32_t *row,
                   struct error *err);

#endif
