/* system.h - the state of a live system: a batch system, with its clock, nodes and logs, over the
 * store. server/turn/turn.h opens and commits it. */
#ifndef PBSGRID_STATE_SYSTEM_H
#define PBSGRID_STATE_SYSTEM_H

#include "batch/jobs/batch.h"
#include "live/live_clock.h"
#include "live/setup.h"
#include "server/state/disruptions.h"
#include "server/state/feed.h"
#include "server/state/nodes.h"
#include "server/state/transfer_log.h"
#include "server/store/journal.h"

/* Pointers into the batch system do not outlast a turn. */
struct system {
    struct store *store;
    struct setup setup;
    struct live_clock clock;
    struct batch *batch;
    struct nodes *nodes;
    struct journal *journal;
    struct transfer_log transfers;
    struct feed feed;
    struct disruptions disruptions;
    GPtrArray *outbox; /* struct outgoing: what is to be sent once this turn is committed */
    GArray *copies;    /* the ids of the transfers whose orders are unanswered */
    GHashTable *loads; /* by interned name, what each connected node says of its memory and load */
    struct router *router; /* which the loop owns */
    GHashTable *visits;    /* the sessions of other servers, by their interned names; may be NULL */
    int64_t sessions;      /* how many there have been */
    int64_t real;          /* the real time at the start of this turn */
    int64_t opened;        /* the system's time when this server started */
    bool changed;          /* this turn needs a durable commit */
    bool foreseen;         /* this is a copy that runs ahead, and nobody will read its logs */
};

/* Whether exec_host is written as n1/0-1. */
static inline bool system_shows_ranges(const struct system *system)
{
    return list_flag(&system->batch->config->server, "exec_host_ranges");
}

#endif
