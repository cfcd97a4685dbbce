#include "grid/state/job_table.h"

#include "grid/state/job.h"

#define FIRST_SIZE 256

static struct job_table table_of_size(size_t size)
{
    return (struct job_table){ g_new0(struct job *, size), size, 0 };
}

void job_table_init(struct job_table *table)
{
    *table = table_of_size(FIRST_SIZE);
}

void job_table_clear(struct job_table *table)
{
    g_free((void *)table->chains);
    *table = (struct job_table){ 0 };
}

static void link_job(struct job_table *table, struct job *job)
{
    struct job **chain = job_table_chain(table, job->id);

    job->next_by_id = *chain;
    *chain = job;
    table->count++;
}

static void grow(struct job_table *table)
{
    struct job_table larger = table_of_size(2 * table->size);

    for (struct job *job = job_table_next(table, NULL), *next; job; job = next) {
        next = job_table_next(table, job);
        link_job(&larger, job);
    }
    job_table_clear(table);
    *table = larger;
}

void job_table_add(struct job_table *table, struct job *job)
{
    if (2 * table->count >= table->size)
        grow(table);
    link_job(table, job);
}

void job_table_remove(struct job_table *table, const struct job *job)
{
    struct job **link = job_table_chain(table, job->id);

    while (*link != job)
        link = &(*link)->next_by_id;
    *link = job->next_by_id;
    table->count--;
}

struct job *job_table_next(const struct job_table *table, const struct job *job)
{
    if (job && job->next_by_id)
        return job->next_by_id;

    struct job **chain = job ? job_table_chain(table, job->id) + 1 : table->chains;

    for (; chain < table->chains + table->size; chain++)
        if (*chain)
            return *chain;
    return NULL;
}
