/* file.h - a logical file and its replicas. booking/catalogue.h enters and removes them. */
#ifndef PBSGRID_STATE_FILE_H
#define PBSGRID_STATE_FILE_H

#include "base/array.h"
#include "contract/job_spec.h"

struct replica_use {
    int64_t last_use, uses, slack;
};

struct replica {
    int64_t id;
    struct file *file;
    int32_t storage, site;
    int64_t size;
    bool master;
    bool stale; /* the file has been written anew; it goes when its last reader does */
    struct replica_use use;

    /* Derived from jobs and transfers, and never saved. */
    struct transfer *arriving; /* NULL once it can be read */
    int32_t pins;
    bool evicted; /* it is being removed to make room */
    bool closed;  /* its storage is not up */
};

/* Reads in this replication period. They are local where the two sites are the same. */
struct demand {
    int32_t reader, source; /* sites */
    int64_t reads;
};

struct file {
    int64_t id;
    char *name;
    int64_t size;       /* SIZE_UNKNOWN until it exists */
    bool never_written; /* a job that was to write it ended without doing so */
    LIST_OF(struct replica *) replicas;
    LIST_OF(struct demand) demand;

    /* Derived from jobs and transfers, and never saved. */
    int64_t mentioned; /* the grid's turn when a submission last named it */
    int32_t producers; /* unfinished jobs that write it */
    int32_t writers;   /* those of them whose run has ended */
    LIST_OF(int64_t) waiting_jobs;
    LIST_OF(struct transfer *) shared; /* in flight, and open to any job without a deadline */
};

static inline bool file_exists(const struct file *file)
{
    return file->size != SIZE_UNKNOWN;
}

static inline bool replica_is_readable(const struct replica *replica)
{
    return !replica->arriving && !replica->stale && !replica->closed;
}

#endif
