/* reader.h - what each workload format provides. workload_read.c holds the table of them. */
#ifndef PBSGRID_FORMAT_READER_H
#define PBSGRID_FORMAT_READER_H

#include "text/lines.h"
#include "workload/workload.h"

struct workload_reader {
    enum workload_format format;
    const char *title; /* as in "this file is ..." */
    /* Whether a line from near the top of a file shows the file to be of this format. */
    bool (*recognises)(const char *line);
    /* Returns the state for the rest. grid may be NULL; both outlive the state. */
    void *(*create)(struct workload *workload, const struct topology *grid);
    /* Once for each file. */
    int (*read)(void *state, struct lines *lines, struct error *err);
    /* After the last file. */
    int (*finish)(void *state, struct error *err);
    void (*destroy)(void *state);
};

extern const struct workload_reader accounting_reader, swf_reader, job_table_reader,
    workflow_reader;

#endif
