/* collection.h - brings the output of a job that has ended at a partner to its paths here, a piece
 * at a time and as the job's owner. Until then the job is E.
 *
 * Nothing of it is stored. The partner keeps a stream until it is told that it has arrived, and
 * reports the end again to a server that has restarted. It never names a path of this machine. */
#ifndef PBSGRID_ROUTING_COLLECTION_H
#define PBSGRID_ROUTING_COLLECTION_H

#include "batch/handover/messages.h"
#include "server/state/system.h"

/* Whether this server can write that job's output as its owner would. */
bool collection_is_possible(const struct batch *batch, const struct family *family);

/* Those that are due at one partner, in the order of their ends. */
struct collections;

struct collections *collections_create(struct system *system, struct partner *partner);
void collections_destroy(struct collections *collections);

/* As departure_take_report, but the end of a job with output waits for that. */
bool collections_take_report(struct collections *collections, const struct report *report);

bool collections_are_due(const struct collections *collections);
/* What to ask next, while they are due. It borrows from them. */
struct handover_request collections_request(const struct collections *collections);
/* Within a turn: takes the reply to that. */
void collections_hear(struct collections *collections, const struct handover_reply *reply);

#endif
