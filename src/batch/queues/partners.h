/* partners.h - the other servers to which this one may hand jobs. */
#ifndef PBSGRID_QUEUES_PARTNERS_H
#define PBSGRID_QUEUES_PARTNERS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A queue there has no room for now. */
struct pause {
    char *queue, *cause;
    int64_t uid, number; /* for that user's jobs, or that family; each is NONE for any */
    int64_t until;       /* a monotonic time */
};

struct partner {
    char *name, *address;
    /* The rest is not stored. */
    char *trouble; /* why it cannot be reached; NULL if it can, or has not been tried */
    GArray *pauses;
    /* It is offered one job at a time. Routing chooses it, and the driver makes the offer. */
    int64_t chosen; /* a family's number, or NONE */
    char *chosen_queue;
    /* The families that have left for it, and are not complete: */
    GHashTable *away;         /* by their token */
    struct family *undecided; /* the one that it is not known to have taken, or NULL */
    GQueue deletions;         /* members' ids, which it has yet to be told of */
};

struct partner *partner_create(const char *name, const char *address);
void partner_destroy(void *partner);

/* Of an array of partners, the one with that name, or with that first part of it; else NULL. */
struct partner *partners_find(const GPtrArray *partners, const char *name);

/* Whether any that can be reached has jobs of this server, or is about to be offered one. */
bool partners_at_work(const GPtrArray *partners);

bool partner_is_busy(const struct partner *partner);
/* uid and number may be NONE, for a pause that holds for any. NULL if there is none. */
const struct pause *partner_pause(const struct partner *partner, const char *queue, int64_t uid,
                                  int64_t number);
/* Ends the pauses that are over by then. Returns whether there were any. */
bool partner_resume(struct partner *partner, int64_t time);

#endif
