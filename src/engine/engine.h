/* engine.h - the simulated grid: inputs in, records out. It is deterministic and does no I/O, so
 * that a live server, a replay and a placement all run the same code.
 *
 * An input takes effect at the present instant, but nothing is scheduled until the next
 * engine_run_until. That lets a driver give all the inputs of one instant before its one pass. */
#ifndef PBSGRID_ENGINE_H
#define PBSGRID_ENGINE_H

#include "contract/job_spec.h"
#include "contract/record.h"
#include "contract/verdict.h"
#include "engine/inquiry.h"
#include "engine/options.h"
#include "engine/run_rules.h"

struct engine;

/* The topology is borrowed, and must not change (but see engine_reshape). The clock starts at now,
 * which is not negative. NULL for options that do not go together. */
struct engine *engine_create(const struct topology *topology, const struct grid_options *options,
                             int64_t now, struct record_sink sink, struct error *err);
void engine_destroy(struct engine *engine); /* may be NULL */

/* ---- Time ---- */

int64_t engine_now(const struct engine *engine);

/* Does all that is due up to and at time, and moves the clock there. An earlier time does nothing,
 * so a replay calls engine_run_until(submit - 1) before each engine_submit. */
void engine_run_until(struct engine *engine, int64_t time);

/* When a job or transfer can next progress, or NEVER. Housekeeping does not count. */
int64_t engine_next_event(struct engine *engine);

/* The same, but NEVER too when all that is left waits for a real or a suspended run, which no
 * passing of time would end. */
int64_t engine_next_progress(struct engine *engine);

/* Runs until engine_next_progress is NEVER. */
void engine_drain(struct engine *engine);

void engine_set_reaction(struct engine *engine, struct reaction reaction);

/* Has the reaction's ring called at that time, for inputs that come after the instant's ends and
 * faults and before its starts. An alarm is no part of the state. */
void engine_set_alarm(struct engine *engine, int64_t time, int64_t number);

/* ---- Jobs ---- */

/* Fails only for a malformed spec. A job that cannot run is accepted, and then rejected in a
 * record; grid_check_shape tells that beforehand. */
int engine_submit(struct engine *engine, const struct job_spec *spec, struct error *err);

/* These fail (ERR_STATE) for a job that the engine does not have. Holding a job that has started
 * leaves it running. */
int engine_delete(struct engine *engine, int64_t id, struct error *err);
int engine_hold(struct engine *engine, int64_t id, struct error *err);
int engine_release(struct engine *engine, int64_t id, struct error *err);

/* Gives the job spec->id that spec; it keeps its submission time and its place in the queue. One
 * that has not started is scheduled anew. One that runs takes only the times, its shape's uses and
 * whether it is rerunnable. */
int engine_alter(struct engine *engine, const struct job_spec *spec, struct error *err);

/* Changes only what run limits count of a job, as in a shape's uses, before the rules that need
 * that are set. It does nothing for a job that the engine does not have. */
void engine_set_uses(struct engine *engine, int64_t id, const char *uses);

/* Exchanges the places in the queue of two jobs that have not started. */
int engine_swap(struct engine *engine, int64_t first, int64_t second, struct error *err);

/* Starts a job that has not started, whatever the discipline, its holds and the run rules say: on
 * nodes of that shape (NULL: its own), and once its inputs are there. ERR_LIMIT if none are free.
 */
int engine_run_job(struct engine *engine, int64_t id, const struct shape *where, struct error *err);

/* These fail (ERR_STATE) unless the job runs. A real process is first ordered to end, and the
 * status of a forced end is the one given. */
int engine_requeue(struct engine *engine, int64_t id, struct error *err);
int engine_end_run(struct engine *engine, int64_t id, int32_t exit_status, struct error *err);
/* A suspended job keeps its nodes, and uses up neither run time nor walltime. */
int engine_suspend(struct engine *engine, int64_t id, bool suspended, struct error *err);

/* Ends a job that has not started as OUTCOME_ABORTED; one in JOB_HELD ends when the engine next
 * runs, and not before its submission. reason is copied. */
int engine_abort(struct engine *engine, int64_t id, const char *reason, struct error *err);

/* Ends every job that still waits for something. For the end of a replay. */
void engine_abort_held(struct engine *engine);

/* False for a job that the engine does not have. status is valid until the engine is next used. */
bool engine_job_status(struct engine *engine, int64_t id, struct job_status *status);

/* Answers to orders. Resources stay held until the answer comes, and bookings that this displaces
 * are planned again. An answer that matches no open order is ignored. A process that ends by
 * itself is confirmed without an order; so is one that its driver kills at the walltime, which the
 * engine leaves to it, with EXIT_WALLTIME. */
void engine_confirm_start(struct engine *engine, int64_t id, int32_t run_count);
void engine_confirm_end(struct engine *engine, int64_t id, int32_t run_count, int32_t exit_status);
void engine_confirm_arrival(struct engine *engine, int64_t id);

/* ---- The grid ---- */

/* Replaces the rules, which are copied and are part of the state. The topology's own hold besides,
 * unless these replace them. */
void engine_set_rules(struct engine *engine, const struct run_rules *rules);
const struct run_rules *engine_rules(const struct engine *engine);

const struct topology *engine_topology(const struct engine *engine);

/* Jobs that need something which is not up wait for it, except that one fails whose input is only
 * on storage that is down with no return in the timeline. Those that ran on a node that goes down
 * are requeued if they are rerunnable, and otherwise fail. A change costs a look at every job. */
void engine_set_condition(struct engine *engine, enum element element, int32_t index,
                          enum condition condition);

/* The same, for a node. */
void engine_set_node(struct engine *engine, int32_t node, enum condition condition);
enum condition engine_node_condition(const struct engine *engine, int32_t node);

/* Carries the state over to a topology with other nodes, which are matched by name; sites,
 * storage and links may only be added, after those that it had. ERR_STATE, with nothing changed, if
 * a running job would lose what it holds. On success the old topology may be freed, node indexes in
 * later records are the new one's, and rows that are stored stay good. */
int engine_reshape(struct engine *engine, const struct topology *topology, struct error *err);

/* ---- Questions ---- */

/* Returns -1 if a policy has given an answer that it may not since the last call. The engine went
 * on as under the default policy. */
int engine_take_policy_fault(struct engine *engine, struct error *err);
/* The names in --param that no policy has asked for, as "a, b", or NULL. The caller frees it. */
char *engine_unread_parameters(struct engine *engine);

/* For the questions of inquiry.h. It is valid until the engine is reshaped. */
struct grid *engine_grid(const struct engine *engine);

/* Counting that of its site, or of the sites at a link's ends. */
enum condition engine_condition(const struct engine *engine, enum element element, int32_t index);

/* A reservation of the site's policy, with the span of it that is in force or comes next. */
struct reservation_outlook {
    const struct reservation *reservation;
    int64_t start, end; /* both NEVER if it is over */
};

/* False past the last. */
bool engine_reservation_at(const struct engine *engine, int32_t index,
                           struct reservation_outlook *outlook);

/* How many of the site's cores running jobs hold. */
int32_t engine_busy_cores(const struct engine *engine, int32_t site);

/* What each site offers a job that has been submitted and has not yet run: call it between
 * engine_submit and engine_run_until to see what the scheduler will. Fills one verdict for each
 * site of the topology; false for a job that the engine does not have. */
bool engine_assess(struct engine *engine, int64_t id, struct site_verdict *verdicts);

/* ---- State ---- */

/* The whole state is a set of rows. value is JSON text. */
struct state_row {
    const char *kind;
    int64_t key;
    const char *value; /* from engine_export, NULL for a row that is gone */
};

typedef void state_writer(const struct state_row *row, void *context);

/* Finishes the present instant, then writes the rows that have changed since the last export or
 * restore, at a cost in proportion to the change. The first export of a new engine writes all. */
void engine_export(struct engine *engine, state_writer *write, void *context);

/* Writes every row, and leaves what engine_export will write alone. */
void engine_export_all(struct engine *engine, state_writer *write, void *context);

/* Makes the engine that wrote these rows, given in any order. The topology and options must be
 * those that it had. It emits nothing but the orders that are still unanswered. */
struct engine *engine_restore(const struct topology *topology, const struct grid_options *options,
                              const struct state_row *rows, size_t count, struct record_sink sink,
                              struct error *err);

#endif
