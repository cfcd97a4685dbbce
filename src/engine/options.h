/* options.h - the simulation options that the engine acts on, by the names that users type. */
#ifndef PBSGRID_ENGINE_OPTIONS_H
#define PBSGRID_ENGINE_OPTIONS_H

#include "contract/grid_options.h"
#include "engine/policy_set.h"
#include "lib/base/units.h"

struct engine_option {
    const char *name;        /* as in --name, and as an attribute of <grid> */
    const char *placeholder; /* such as "TIME" */
    const char *help;
    const struct choice *const *choices; /* built in, default first, ending in NULL; or NULL */
};

/* The option at index, or NULL past the last. */
const struct engine_option *engine_option_at(size_t index);

void engine_options_init(struct grid_options *options); /* to the defaults */

/* Returns 0, or -1 (ERR_USAGE) with a message that lists the values allowed, which include those
 * of options->policies. */
int engine_options_set(struct grid_options *options, const char *name, const char *value,
                       struct error *err);

struct option_text {
    char text[OPTION_TEXT_SIZE];
};

/* The present value, as engine_options_set reads it. It is empty for a list that has no items. */
struct option_text engine_options_get(const struct grid_options *options, const char *name);

/* The model at index, or NULL past the last. The first is the default. */
const struct model *engine_model_at(size_t index);

struct model_traits {
    const char *name, *numeral; /* such as "3" and "III" */
    bool one_queue;             /* jobs without a deadline wait at the centre, not at the sites */
    bool forwards;              /* a job arrives at its origin, which may pass it to a partner */
};

struct model_traits engine_model_traits(const struct model *model);

/* Refuses (ERR_USAGE) a combination that the model does not allow. */
int engine_options_check(const struct grid_options *options, struct error *err);

#endif
