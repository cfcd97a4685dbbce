/* sizing.h - searches for the fewest nodes that meet some targets (docs/guides/what-if.md). */
#ifndef PBSGRID_COMPARE_SIZING_H
#define PBSGRID_COMPARE_SIZING_H

#include "compare/measures.h"
#include "compare/trial.h"
#include "waiting/waiting.h"

struct target {
    enum measure_id measure;
    double value; /* the worst that will do */
};

/* Reads MEASURE=VALUE. */
int target_parse(struct target *target, const char *text, struct error *err);

struct tried_size {
    int64_t nodes, cores;
    bool can_double; /* within the limits of a grid */
    double figures[MEASURE_COUNT];
};

struct sizing {
    /* Set these, which are borrowed, and zero the rest. */
    const char *const *workloads;
    const char *grid_path;        /* NULL to infer the grid */
    const struct settings *given; /* these beat the grid file's */
    const struct target *targets;
    int32_t target_count;
    const char *like; /* a property of the nodes whose number is sought; NULL for all */
    bool calibrate;
    struct progress progress;
    /* What sizing_run makes: */
    struct topology *grid;
    struct settings *settings;
    struct workload *workload;
    struct calibration *calibration;
    struct waiting waiting;
    LIST_OF(struct tried_size) tried; /* by number of nodes */
    json_t *summary_today;
    int64_t nodes_today;
    int64_t fewest; /* NONE if no number of nodes will do */
};

/* Clear the sizing whether or not this fails. */
int sizing_run(struct sizing *sizing, struct error *err);
void sizing_clear(struct sizing *sizing);

const struct tried_size *sizing_find(const struct sizing *sizing, int64_t nodes); /* or NULL */

/* It meets every target, and no size that was tried runs more of the jobs. */
bool sizing_accepts(const struct sizing *sizing, const struct tried_size *size);

/* Each returns text that ends with a newline, to be freed with g_free. */
char *sizing_table(const struct sizing *sizing);
char *sizing_json(const struct sizing *sizing);

#endif
