/* internal.h - what the engine's own files share. Drivers include engine.h, foresight.h, inquiry.h,
 * options.h, policy_set.h, reserve.h and run_rules.h, and nothing else from here or from grid/. */
#ifndef PBSGRID_ENGINE_INTERNAL_H
#define PBSGRID_ENGINE_INTERNAL_H

#include "engine/held_jobs.h"
#include "engine/limits.h"
#include "grid/state/job.h"

struct engine {
    struct grid *grid;
    struct limits *limits;
    struct segments *segments;
    struct record_sink sink;
    struct reaction reaction;
    char *saved_header; /* the engine's own row, as last exported */
    bool walltimes_assumed;
};

/* With an empty catalogue, and no timeline yet. */
struct engine *engine_new(const struct topology *topology, const struct grid_options *options,
                          int64_t now, struct record_sink sink, struct error *err);

/* NULL (ERR_STATE) for a job that the engine does not have. */
struct job *engine_find(const struct engine *engine, int64_t id, struct error *err);

/* Ends an event: the driver may now answer its records. */
static inline void engine_react(const struct engine *engine)
{
    if (engine->reaction.react)
        engine->reaction.react(engine->reaction.context);
}

/* Puts the rules in force, and leaves it at that. */
void engine_install_rules(struct engine *engine, const struct run_rules *rules);

#endif
