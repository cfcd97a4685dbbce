/* catalogue.h - which files there are, where their replicas lie, and the space that they take. */
#ifndef PBSGRID_BOOKING_CATALOGUE_H
#define PBSGRID_BOOKING_CATALOGUE_H

#include "grid/state/file.h"
#include "grid/state/grid.h"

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
};

struct catalogue *catalogue_create(const struct topology *topology);
void catalogue_destroy(struct catalogue *catalogue);

/* Enters the topology's own files. */
void catalogue_fill(struct grid *grid);

/* Closes the replicas on storage that is not up, and opens the others. */
void catalogue_apply_conditions(struct grid *grid);

struct file *catalogue_find(const struct catalogue *catalogue, const char *name);
struct file *catalogue_name(struct grid *grid, const char *name); /* made if it is new */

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
