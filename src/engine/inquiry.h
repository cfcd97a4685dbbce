/* inquiry.h - what may be asked of a grid about jobs and files. */
#ifndef PBSGRID_ENGINE_INQUIRY_H
#define PBSGRID_ENGINE_INQUIRY_H

#include "contract/job_spec.h"

struct grid;

/* Returns -1 if the shape is malformed, or is past the limit on cores. */
int shape_check(const struct shape *shape, struct error *err);

/* Also returns -1 (ERR_LIMIT) with the cause if no site could ever run a job of that shape. */
int grid_check_shape(struct grid *grid, const struct shape *shape, struct error *err);

/* Whether the job asked for parts at several sites, wherever an operator has put it. */
bool grid_job_has_parts(struct grid *grid, int64_t id);

/* The bytes of a node's memory that a running job holds. */
int64_t grid_memory_held(const struct grid *grid, int64_t id, int32_t node);

/* How much running jobs hold of a node's consumable; and of any resource in a queue, or with NULL
 * in all. */
int64_t grid_consumed_on(const struct grid *grid, int32_t node, const char *resource);
int64_t grid_used_in(const struct grid *grid, const char *queue, const char *resource);

/* When the reservation of the site's policy with that name is next in force from that time on, or
 * NEVER. Its nodes are added to the list, and number is set as for TOPOLOGY_DURING. Maui's
 * suffix, as in NAME.0.0, may follow the name. */
int64_t grid_reservation_start(const struct grid *grid, const char *name, int64_t from,
                               struct index_list *nodes, int32_t *number);

/* The file's size in the catalogue, or SIZE_UNKNOWN. */
int64_t grid_file_size(const struct grid *grid, const char *name);

#endif
