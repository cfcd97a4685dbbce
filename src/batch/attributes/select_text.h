/* select_text.h - what the text of an accepted -l select= says: its chunks, and their totals. */
#ifndef PBSGRID_ATTRIBUTES_SELECT_TEXT_H
#define PBSGRID_ATTRIBUTES_SELECT_TEXT_H

#include "batch/attributes/packed.h"

/* Stored beside a job's attributes, if default_chunk has added to its select: the result. */
#define JOB_FULL_SELECT "(select)"

struct select_chunk {
    int32_t count;
    int32_t cores;
    struct attribute_list fields; /* in the order given; a bare name has an empty value */
};

/* An array of struct select_chunk, for g_array_unref. */
GArray *select_parse(const char *text);

/* The job's select with its defaults. NULL if it has none, or nodes or -L decide its cores. */
const char *select_of(GBytes *attributes);

/* A whole number among its fields. */
int32_t select_chunk_number(const struct select_chunk *chunk, const char *name, int32_t absent);

/* Appends ":ncpus=2:mem=1048576kb": what one such chunk takes of its node. */
void select_chunk_write_use(GString *text, const struct select_chunk *chunk,
                            const struct attribute_list *server);

/* Sets in a job's Resource_List the sums over its chunks, and place unless it has that. Does
 * nothing to a job for which select_of gives NULL. server may be NULL. */
void select_add_totals(struct attribute_list *job, const struct attribute_list *server);

#endif
