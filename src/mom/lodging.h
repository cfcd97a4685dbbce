/* lodging.h - the folders in which a process of root's has a job's owner work.
 *
 * Other users can seldom reach the system's folder, so these are elsewhere. Root makes them and
 * removes them when they are empty, and never opens anything within those that it has given away.
 */
#ifndef PBSGRID_MOM_LODGING_H
#define PBSGRID_MOM_LODGING_H

#include "batch/rules/account.h"
#include "mom/setting.h"
#include "mom/wire.h"

struct lodging {
    struct account account;
    char *top;  /* root's, and holds the rest */
    char *work; /* the user's; it is emptied at the end */
    char *kept; /* the user's; what is there stays. It is the home of one who has none */
    int hold;   /* a lock, which tells the machine's cleaners that top is in use */
    /* A shepherd's, which it could not find or open as the user. */
    struct hook_copies *hooks;
    char *server; /* for the job's PBS_DEFAULT */
    int end, claims;
    int porter; /* a socket that takes orders for root's hooks, or -1 */
};

/* The folder that such folders are made in, for the system of that folder. The caller frees it. */
char *lodging_parent(const char *system);

/* NULL on failure. */
struct lodging *lodging_open(const struct setting *setting, const mom_job *job, struct error *err);

/* Turns this process into the user for good, and the setting into that user's. It borrows the
 * lodging. After a failure the process must exit. */
int lodging_enter(const struct lodging *lodging, struct setting *setting, struct error *err);

/* Waits for a child that has entered, and wakes it whenever the user stops it. Returns whether it
 * exited with 0. */
bool lodging_await(pid_t child);

/* Has the user empty the work folder, removes what is empty, and frees the lodging. */
void lodging_close(struct lodging *lodging);

#endif
