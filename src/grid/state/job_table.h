/* job_table.h - a grid's jobs by id. Every event asks it, and ids are mostly consecutive, so their
 * low bits serve as the hash. Jobs are chained through their next_by_id; job_find is in job.h. */
#ifndef PBSGRID_STATE_JOB_TABLE_H
#define PBSGRID_STATE_JOB_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct job;

struct job_table {
    struct job **chains;
    size_t size, count; /* of chains, a power of two; of jobs */
};

void job_table_init(struct job_table *table);
void job_table_clear(struct job_table *table); /* the caller frees the jobs */

void job_table_add(struct job_table *table, struct job *job);
void job_table_remove(struct job_table *table, const struct job *job);

/* Steps through them in no order, from NULL to NULL. None may come or go meanwhile. */
struct job *job_table_next(const struct job_table *table, const struct job *job);

static inline struct job **job_table_chain(const struct job_table *table, int64_t id)
{
    return &table->chains[(size_t)id & (table->size - 1)];
}

#endif
