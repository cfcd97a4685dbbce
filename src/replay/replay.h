/* replay.h - runs a workload through one engine. It prints nothing and changes nothing that it is
 * given, so any number of replays can run side by side on one workload and one grid. */
#ifndef PBSGRID_REPLAY_H
#define PBSGRID_REPLAY_H

#include "engine/engine.h"
#include "engine/options.h"
#include "gridfile/grid_clock.h"
#include "replay/summary.h"
#include "text/progress.h"

/* Jobs of the caller's own, which come behind the workload's last submission. Their ids begin at
 * the number of rows, and their records go to the results alone. */
struct replay_guest {
    void (*arrive)(struct engine *engine, void *context);
    void (*react)(void *context); /* this and the next as in struct reaction */
    void (*ring)(int64_t number, void *context);
    void *context;
};

/* All is borrowed. */
struct replay {
    const struct workload *workload;
    const struct topology *grid; /* the one given to workload_read, or inferred */
    const struct grid_options *options;
    struct window window;
};

/* What the times in the grid file mean for this workload. */
struct grid_clock replay_clock(const struct replay *replay);

/* From the grid's rules and outages, so that it keeps its recorded times. */
bool replay_is_exempt(const struct replay *replay, int32_t row);

/* Whether the job has its nodes to itself. One that keeps to a record which shows it sharing them
 * does not. */
bool replay_is_exclusive(const struct replay *replay, int32_t row);

/* Whether the row waits for that link of its own. It does not for a parent outside the window, nor
 * if it keeps a recorded start which came sooner. */
bool replay_keeps_link(const struct replay *replay, int32_t row, struct workload_link link);

/* Refuses (ERR_USAGE) options that the workload cannot be replayed under. */
int replay_check(const struct replay *replay, struct error *err);

/* results, whose emit may be NULL, gets every record of the engine; a job's id is its row. A job
 * that has run is done with the time from which its wait counts in released. On
 * success the caller clears the summary. */
int replay_run(const struct replay *replay, struct record_sink results, struct progress progress,
               struct summary *summary, struct error *err);
/* The same with a guest, and without a summary. */
int replay_host(const struct replay *replay, const struct replay_guest *guest,
                struct record_sink results, struct error *err);

/* A job table or workflow that joins an engine which another drives. Its first submission is now,
 * and a row's id there is first_id more. The host gives it its reaction's turns, and its records.
 */
struct replay_visitor;

struct replay_visitor *replay_visitor_create(const struct replay *replay, struct engine *engine,
                                             int32_t first_id);
void replay_visitor_destroy(struct replay_visitor *visitor); /* may be NULL */
int replay_visitor_submit(struct replay_visitor *visitor, struct error *err);
/* The id in job is the row. */
void replay_visitor_learn(struct replay_visitor *visitor, const struct job_status *job);
struct reaction replay_visitor_reaction(struct replay_visitor *visitor);

#endif
