/* run_machines.h - the machines that a run's hosts are on. A machine is a joined node, by its
 * interned name, or NULL for the server's own, where the mom of the job's site serves the rest. */
#ifndef PBSGRID_EXECUTE_RUN_MACHINES_H
#define PBSGRID_EXECUTE_RUN_MACHINES_H

#include "mom/wire.h"
#include "server/state/system.h"

/* A mom. */
struct mom_address {
    const char *node; /* interned, or NULL for that of the site */
    int32_t site;
};

const char *machine_of_host(const struct system *system, const char *host);

/* Each once, in the order of the hosts, so the first is the mother superior's. They do not change
 * while the job runs. */
GPtrArray *run_machines(const struct system *system, const struct live_job *job);

struct mom_address run_mom(const struct live_job *job, const GPtrArray *machines, guint number);
/* That mom's number among the run's machines, or NONE. */
int32_t run_machine_number(const struct live_job *job, const GPtrArray *machines,
                           struct mom_address mom);

mom_key run_key(const struct live_job *job); /* of its present run */
/* The job whose present run that is, or NULL. */
struct live_job *run_find(const struct system *system, mom_key key);

/* The mom_key of each run that has a host on that node. */
GArray *runs_on_node(const struct system *system, const char *node);

#endif
