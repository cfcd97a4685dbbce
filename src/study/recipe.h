/* recipe.h - the parameters of pbsgrid generate, which a generated grid file keeps in a comment. */
#ifndef PBSGRID_STUDY_RECIPE_H
#define PBSGRID_STUDY_RECIPE_H

#include "study/synthetic.h"

#define PARAMETER_COUNT 16

enum parameter_kind {
    KIND_LAYOUT,
    KIND_COUNT,
    KIND_TIME,
    KIND_FACTOR,
    KIND_SIZE,
    KIND_SIGMA,
    KIND_DATA
};

/* An optional one takes "none", which leaves its member 0. */
struct parameter {
    const char *name, *placeholder, *initial, *help;
    enum parameter_kind kind;
    bool optional;
    size_t offset;
    int64_t min, max;
};

extern const struct parameter recipe_parameters[PARAMETER_COUNT];

const char *layout_name(enum layout layout);

/* Fills a zeroed spec. given has a text or NULL for each parameter. words gets them all, for the
 * comment. */
int recipe_read(char *const *given, struct synthetic *spec, GString *words, struct error *err);

/* The same from the text of a grid file that has that comment. */
int recipe_recover(const char *grid_text, struct synthetic *spec, struct error *err);

#endif
