/* transfers.h - the file transfer service: it moves files over resources that are booked. */
#ifndef PBSGRID_DATA_TRANSFERS_H
#define PBSGRID_DATA_TRANSFERS_H

#include "grid/booking/catalogue.h"
#include "grid/data/movement.h"
#include "grid/state/job.h"

/* A job's input or output, by its index; NONE for its checkpoint's image. */
struct subscription {
    int64_t job;
    int32_t index;
};

struct transfer {
    int64_t id;
    enum transfer_kind kind;
    struct file *file;
    int64_t job; /* that asked first, or NONE */
    struct movement movement;
    struct replica *replica; /* that it makes, or NULL */
    bool shareable;
    bool unconfirmed; /* ORDER_COPY is open */

    /* Derived from the jobs, and never saved. Entries of jobs that have left are passed over. */
    LIST_OF(struct subscription) subscriptions;
    int32_t subscribers;
};

void transfer_free(struct transfer *transfer);

/* Starts a movement whose claims are booked, and leaves it empty. It pins the sources until it
 * ends, and makes a replica if the movement has a target. job may be NULL. */
struct transfer *fts_start(struct grid *grid, enum transfer_kind kind, struct file *file,
                           const struct job *job, struct movement *movement);

/* Enters a transfer as it stands: its pins and its timer. The grid takes it over. */
void fts_enter(struct grid *grid, struct transfer *transfer);
void fts_order(struct grid *grid, const struct transfer *transfer);

/* The one that will bring the file to the site soonest, or NULL. */
struct transfer *fts_find_shared(const struct file *file, int32_t site);

void fts_subscribe(struct transfer *transfer, struct job *job, int32_t index);
/* A transfer for jobs is cancelled when the last of them leaves. */
void fts_unsubscribe(struct grid *grid, struct transfer *transfer, struct job *job);

/* Gives back what is left of it, and frees it. No job may wait for it. */
void fts_cancel(struct grid *grid, struct transfer *transfer);

/* Ends the transfer if it is due, and confirmed. */
void fts_arrive(struct grid *grid, struct transfer *transfer);

#endif
