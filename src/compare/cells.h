/* cells.h - the replays of a comparison, each of one variant under one seed: runs them on threads,
 * and keeps each result in a file named by a digest of all that decides it. */
#ifndef PBSGRID_CELLS_H
#define PBSGRID_CELLS_H

#include "compare/measures.h"
#include "compare/variants.h"
#include "study/synthetic.h"
#include "text/progress.h"

#define CELL_KEY_LENGTH 32

struct cell {
    char key[CELL_KEY_LENGTH + 1]; /* empty unless cells are kept */
    bool done;
    bool passed_over; /* another task of the array job runs it */
    double figures[MEASURE_COUNT];
    json_t *notes;    /* what was inferred or synthetic; only for a variant's first seed */
    json_t *warnings; /* likewise */
    json_t *users;    /* as in summary.json; only where a few sites or policies are compared */
    char *caution;    /* why its waits are not to be trusted, or NULL */
    char *unread_parameters;
    char *failure;
    enum error_code failure_code;
};

/* The variants and the workload are borrowed. */
struct cells {
    const struct variants *variants;
    const struct workload *workload;
    char *folder; /* NULL unless cells are kept */
    struct cell *items;
    guint count;
    /* Set these before the cells are kept or run: */
    bool calibrate;
    const struct synthetic *recipe; /* borrowed; with it, each seed draws a workload of its own */
    GHashTable *calibrations;       /* private: by the window that they are fitted to */
};

struct cells *cells_create(const struct variants *variants, const struct workload *workload);
void cells_destroy(struct cells *cells); /* may be NULL */

/* Gives each cell its key, and from now on keeps results in the folder, which must exist.
 * fingerprint is workload_read_marked's. */
int cells_keep_in(struct cells *cells, const char *folder, const char *fingerprint,
                  struct error *err);

/* Takes in the kept results that are new, and returns how many cells are now done. */
guint cells_collect(struct cells *cells);

/* With calibrate, fits the rules that the cells which are due need. Call it before they run. */
int cells_calibrate(struct cells *cells, struct progress progress, struct error *err);

/* Afterwards each cell is done or passed over, or has a failure. */
void cells_run(struct cells *cells, guint workers, struct progress progress);

#endif
