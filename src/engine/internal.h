/* internal.h - what the engine's own files share. */
#ifndef PBSGRID_ENGINE_INTERNAL_H
#define PBSGRID_ENGINE_INTERNAL_H

#include "engine/engine.h"
#include "engine/limits.h"
#include "grid/state/job.h"

struct engine {
    struct grid *grid;
    struct limits *limits;
    GHashTable *segments; /* by number; derived from the jobs */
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

/* As engine_export_all, but with the present instant left unfinished. */
void engine_write_all(struct engine *engine, state_writer *write, void *context);

/* Makes the engine anew from its own rows. No job that waits may hold what these do not have. */
int engine_rebuild(struct engine *engine, const struct topology *topology,
                   const struct grid_options *options, struct error *err);

/* The gate keeps a job in JOB_HELD until it is free to go to the scheduler. */

GHashTable *gate_segments_new(void);
/* Counts a job that is new to the engine into its segment. */
void gate_enrol(struct engine *engine, const struct job *job);

/* Watches the segment before its own, and returns false if that is done. */
bool gate_watch_segment(struct engine *engine, const struct job *job);
/* Lets the job through, aborts it, or has it wait for whatever holds it. */
void gate_check(struct engine *engine, struct job *job);
/* Has gate_check called in this instant, or at the job's submission if that is later. */
void gate_call(struct engine *engine, struct job *job);
/* Counts a job that is done out of its segment. */
void gate_learn(struct engine *engine, const struct job_status *status);

#endif
