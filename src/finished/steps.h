/* steps.h - the steps of finished_read, in their order, and what they share. */
#ifndef PBSGRID_FINISHED_STEPS_H
#define PBSGRID_FINISHED_STEPS_H

#include "finished/finished.h"

#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

int finished_read_jobs(struct finished_replay *replay, struct error *err);
int finished_read_transfers(struct finished_replay *replay, struct error *err);
int finished_read_needs(struct finished_replay *replay, struct error *err);
void finished_find_downtime(struct finished_replay *replay);
void finished_find_phases(struct finished_replay *replay);
void finished_find_room(struct finished_replay *replay);

/* The index of the job that a cell names, or NONE. */
static inline int32_t finished_job_in(const struct finished_replay *replay, const struct row *row,
                                      int32_t column)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(replay->numbers, row->cells[column])) - 1;
}

/* The replay's one copy of a cell, so that texts can be compared by their addresses. */
static inline const char *finished_text_in(const struct finished_replay *replay,
                                           const struct row *row, int32_t column)
{
    return g_string_chunk_insert_const(replay->strings, row->cells[column]);
}

#endif
