/* data_files.h - the synthetic files: their names, their places, and which of them a job reads.
 * A file is named by its rank, from 0 for the most popular. */
#ifndef PBSGRID_DATA_FILES_H
#define PBSGRID_DATA_FILES_H

#include "base/rng.h"
#include "study/data_spec.h"

struct unit_text data_file_name(int32_t rank);

/* Whether a name is of the kind that data_file_name gives. */
bool data_file_is_synthetic(const char *name);

/* Whether the grid has the spec's files, at their sizes, and no other synthetic ones. */
bool data_files_present(const struct topology *grid, const struct data_spec *spec, int64_t seed);

/* The spec's fabric, with room for the master copies if they are spread over so many sites. */
struct fabric data_files_fabric(const struct data_spec *spec, int32_t sites, int64_t seed);

/* Adds the master copies to the grid's storage, and appends to how a clause on where they are.
 * Fails if they do not fit. */
int data_files_place(struct topology *grid, const struct data_spec *spec, int64_t seed,
                     GString *how, struct error *err);

struct popularity {
    struct rng rng;
    int32_t files, per_job;
    double *cumulative; /* weights, by rank */
};

void popularity_init(struct popularity *popularity, const struct data_spec *spec, int64_t seed);
void popularity_clear(struct popularity *popularity);

/* Fills ranks with the next job's per_job files, all different. */
void popularity_draw(struct popularity *popularity, int32_t *ranks);

#endif
