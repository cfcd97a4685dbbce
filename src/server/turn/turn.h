/* turn.h - opens a live system, moves its clock and commits it.
 *
 * A turn is system_begin_turn, any number of changes, and system_commit. Nothing that a turn did
 * may be told to anyone before its commit has succeeded. */
#ifndef PBSGRID_TURN_TURN_H
#define PBSGRID_TURN_TURN_H

#include "server/state/system.h"

/* Loads the system in that store, or makes one as the packed parameters say. NULL on failure. */
struct system *system_open(const char *path, GBytes *parameters, struct error *err);
void system_close(struct system *system); /* may be NULL */

/* Sets the clock's mode, and refuses any other parameter that is not already met. */
int system_grant(struct system *system, GBytes *parameters, struct error *err);

/* Brings the engine up to the clock, and forgets jobs that completed long enough ago. */
void system_begin_turn(struct system *system, int64_t real);

/* After a failure, only system_reload and system_close may be called. */
int system_commit(struct system *system, struct error *err);
/* Goes back to the last commit. */
int system_reload(struct system *system, struct error *err);

int system_advance(struct system *system, int64_t interval, struct error *err);
void system_drain(struct system *system);

/* The real time left until a job or transfer can progress, or NEVER. */
int64_t system_wait(struct system *system, int64_t real);

#endif
