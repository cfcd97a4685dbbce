/* variants.h - the combinations of option values that a comparison replays
 * (docs/guides/what-if.md). */
#ifndef PBSGRID_VARIANTS_H
#define PBSGRID_VARIANTS_H

#include "gridfile/plugins.h"
#include "gridfile/settings.h"
#include "workload/workload.h"

#define COMPARE_MAX_CELLS 100000
/* As --baseline: the first value of each list. */
#define BASELINE_FIRST "first"

struct axis {
    const char *name;  /* an option's, "grid" or "maui" */
    GPtrArray *values; /* of text; at least one, and no two that mean the same */
};

struct given_grid {
    struct topology *topology;
    struct settings *settings; /* its attributes */
};

struct variant {
    GPtrArray *values; /* its value on each axis, borrowed from that */
    char *label;       /* as "model 2, order sjf" */
    int32_t grid;      /* an index into the grids, or NONE if it is inferred */
    struct settings *settings;
    char *refusal; /* why it is not allowed, or NULL */
    /* As cases.h sets them, if it is allowed: */
    char *case_label; /* as "load 2"; empty if there is one case */
    int32_t case_number;
    bool is_baseline;
};

/* A cell is one variant under one seed. Cells are numbered variant by variant. */
struct variants {
    GArray *axes; /* of struct axis */
    GArray *grids, *seeds;
    GPtrArray *mauis;              /* of struct maui_config */
    GPtrArray *allowed, *left_out; /* of struct variant */
    struct plugins plugins;        /* loaded before any option is added */
    bool against_today; /* a lone what-if is set against its absence, which comes first */
    bool has_baseline;
};

struct variants *variants_create(void);
void variants_destroy(struct variants *variants); /* may be NULL */

/* Takes what the user typed each time that they gave the option; arguments may be NULL. Grid files
 * are read here. name is "grid", "maui" or a simulation option's, and must outlive the variants. */
int variants_add_option(struct variants *variants, const char *name, char *const *arguments,
                        struct error *err);

/* After the options. seeds is their number, or 0 if it was not given. */
int variants_combine(struct variants *variants, int64_t seeds, struct error *err);

/* The grid to read the workload with, or NULL. */
const struct topology *variants_first_grid(const struct variants *variants);

/* Leaves out what the workload does not allow, and refuses a grid that lacks what it names. */
int variants_meet_workload(struct variants *variants, const struct workload *workload,
                           struct error *err);

static inline const struct axis *variants_axis(const struct variants *variants, guint index)
{
    return &g_array_index(variants->axes, struct axis, index);
}

static inline bool axis_varies(const struct axis *axis)
{
    return axis->values->len > 1;
}

static inline guint variants_cell_count(const struct variants *variants)
{
    return variants->allowed->len * variants->seeds->len;
}

static inline const struct variant *variant_of_cell(const struct variants *variants, guint cell)
{
    return g_ptr_array_index(variants->allowed, cell / variants->seeds->len);
}

static inline int64_t seed_of_cell(const struct variants *variants, guint cell)
{
    return g_array_index(variants->seeds, int64_t, cell % variants->seeds->len);
}

#endif
