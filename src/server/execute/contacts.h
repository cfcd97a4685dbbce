/* contacts.h - what the server does alike with every mom: a site's, and a joined node's. */
#ifndef PBSGRID_EXECUTE_CONTACTS_H
#define PBSGRID_EXECUTE_CONTACTS_H

#include "server/execute/run_machines.h"

struct contacts {
    struct system *system;
    struct event_base *base;
    bool *due;         /* is set to ask for a turn */
    char *program;     /* pbs_mom */
    GPtrArray *sites;  /* of struct contact, by site */
    GHashTable *nodes; /* the same, by interned name */
    GArray *reports;   /* for the next turn */
    GHashTable *ended; /* the parts of runs that are over, though the runs are not */
    bool going_down;
    bool shared; /* the system has other users than its owner */
};

struct contact {
    struct contacts *all;
    struct mom_address mom;
    struct channel *channel; /* or NULL */
    bool outdated; /* an earlier release's mom, which only finishes the runs that it has */
    bool cut_off;  /* a joined node's, which has missed too many beats to be waited for */
};

/* Each contact is allocated with g_malloc, and is closed and freed when it is removed. */
void contacts_open(struct contacts *all);
void contacts_clear(struct contacts *all);

/* NULL if there is no connection to it. */
struct contact *contacts_find(const struct contacts *all, struct mom_address mom);

/* For what a mom says about a run. It takes the message's contents. A parcel is passed on at once,
 * and the rest waits for contacts_hear. */
void contact_take(const struct contact *contact, mom_message *message);
/* Within a turn: gives the system those. */
void contacts_hear(struct contacts *all);

/* These are for after a commit. What a mom misses, it gets when it is synchronised. */
void contacts_start_run(const struct contacts *all, mom_key key);
/* For a new connection: names all the runs that the mom is to have. */
void contact_synchronise(const struct contact *contact);

/* See moms_dismiss_far_runs. */
bool contacts_dismiss_far_runs(struct contacts *all);

bool contact_has_runs(const struct contact *contact);

/* Within the folder of a site's mom. */
char *contact_path(const struct contact *contact, const char *name);

#endif
