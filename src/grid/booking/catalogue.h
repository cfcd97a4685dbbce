/* catalogue.h - files and their replicas (RLS and each site's LRC), and the space that they take.
 */
#ifndef PBSGRID_BOOKING_CATALOGUE_H
#define PBSGRID_BOOKING_CATALOGUE_H

#include "contract/job_spec.h"
#include "grid/state/grid.h"

struct replica {
    int64_t id;
    struct file *file;
    int32_t storage, site;
    int64_t size;
    bool master;
    bool stale; /* the file has been written anew; it goes when its last reader does */
    struct replica_view use;

    /* Derived from jobs and transfers, and never saved. */
    struct transfer *arriving; /* NULL once it can be read */
    int32_t pins;
    bool closed; /* its storage is not up */
};

/* Remote reads in this replication period. */
struct demand {
    int32_t reader, source; /* sites */
    int64_t reads;
};

struct file {
    int64_t id;
    char *name;
    int64_t size;  /* SIZE_UNKNOWN until it exists */
    bool forsaken; /* a job that was to write it ended without doing so */
    LIST_OF(struct replica *) replicas;
    LIST_OF(struct demand) demand;

    /* Derived from jobs and transfers, and never saved. */
    int64_t mentioned; /* the grid's turn when a submission last named it */
    int32_t producers; /* unfinished jobs that write it */
    int32_t writers;   /* those of them whose run has ended */
    LIST_OF(int64_t) waiting_jobs;
    LIST_OF(struct transfer *) shared; /* in flight, and open to any job without a deadline */
};

struct space {
    int64_t used, evictable, masters;
    LIST_OF(struct replica *) copies; /* all but the masters */
};

struct catalogue {
    LIST_OF(struct file *) files; /* by id */
    GHashTable *by_name;
    struct space *spaces; /* by storage */
    int32_t space_count;
    int64_t next_replica;
    LIST_OF(struct file *) in_demand;
};

struct catalogue *catalogue_create(const struct topology *topology);
void catalogue_destroy(struct catalogue *catalogue);

/* Enters the topology's own files. */
void catalogue_fill(struct grid *grid);

struct file *catalogue_find(const struct catalogue *catalogue, const char *name);
struct file *catalogue_name(struct grid *grid, const char *name); /* made if it is new */

static inline bool file_exists(const struct file *file)
{
    return file->size != SIZE_UNKNOWN;
}

static inline bool replica_is_readable(const struct replica *replica)
{
    return !replica->arriving && !replica->stale && !replica->closed;
}

/* A readable one if there is one, else a copy on its way, else NULL. */
struct replica *file_replica_at(const struct file *file, int32_t site);
struct replica *file_replica(const struct file *file, int64_t id); /* or NULL */

/* A job that was to write it has done so, or never will. */
void file_lose_producer(struct grid *grid, struct file *file);

/* What the storage could take, after eviction; below 0 while it is not up. */
int64_t space_room(const struct grid *grid, int32_t storage);
/* The site's first storage with room, or NONE. */
int32_t space_find(const struct grid *grid, int32_t site, int64_t size);
bool space_could_ever_hold(const struct grid *grid, int32_t site, int64_t size);

/* Evicts what it must; there has to be room. Without a transfer it is there at once. */
struct replica *replica_create(struct grid *grid, struct file *file, int32_t storage, int64_t size,
                               bool master, struct transfer *arriving);
/* Enters a replica as it stands, with no record and no eviction. The catalogue takes it over. */
void replica_enter(struct grid *grid, struct replica *replica);
void replica_set_arriving(struct grid *grid, struct replica *replica, struct transfer *transfer);

/* A master that arrives is a new version of its file. The replica may be freed. */
void replica_arrive(struct grid *grid, struct replica *replica);
void replica_remove(struct grid *grid, struct replica *replica);

/* The file no longer exists; its replicas go as their last readers do. */
void file_delete(struct grid *grid, struct file *file);

/* A pinned replica is not evicted. Unpinning a stale one may free it. */
void replica_pin(struct grid *grid, struct replica *replica);
void replica_unpin(struct grid *grid, struct replica *replica);
bool replica_is_evictable(const struct replica *replica);

/* Notes a read for the eviction policy. */
void replica_use(struct grid *grid, struct replica *replica, int64_t deadline);

#endif
