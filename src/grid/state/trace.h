/* trace.h - the services by name, and the messages between them that --trace shows. */
#ifndef PBSGRID_STATE_TRACE_H
#define PBSGRID_STATE_TRACE_H

#include "grid/state/grid.h"

struct file;

enum service {
    /* One for the whole grid. */
    SERVICE_USER,
    SERVICE_GRID_RECEPTION,
    SERVICE_GRID_SCHEDULER,
    SERVICE_GRID_DISPATCHER,
    SERVICE_GRID_RESERVATION,
    SERVICE_GRID_INFORMATION,
    SERVICE_GRID_LOCATOR,
    SERVICE_GRID_INDEX,
    SERVICE_GRID_DATA_MANAGER,
    SERVICE_GRID_DATA_SCHEDULER,
    SERVICE_GRID_REPLICATION,
    SERVICE_FILE_TRANSFER,

    /* One at each site. */
    SERVICE_SITE_RECEPTION,
    SERVICE_SITE_SCHEDULER,
    SERVICE_SITE_DISPATCHER,
    SERVICE_JOB_INVOKER,
    SERVICE_SITE_RESERVATION,
    SERVICE_SITE_INFORMATION,
    SERVICE_SITE_LOCATOR,
    SERVICE_SITE_CATALOGUE,
    SERVICE_SITE_DATA_MANAGER,
    SERVICE_SITE_DATA_SCHEDULER,
    SERVICE_SITE_REPLICATION,
};

static inline bool service_is_grid_wide(enum service service)
{
    return service < SERVICE_SITE_RECEPTION;
}

/* A sender or a receiver: CENTRAL(GRID_SCHEDULER), or AT(SITE_SCHEDULER, site). */
struct party {
    enum service service;
    int32_t site; /* means nothing for a grid-wide service */
};

#define CENTRAL(service) ((struct party){ SERVICE_##service, NONE })
#define AT(service, site) ((struct party){ SERVICE_##service, (site) })

void trace_emit(const struct grid *grid, int64_t job, struct party sender, struct party receiver,
                const char *message);

static inline void trace_message(const struct grid *grid, int64_t job, struct party sender,
                                 struct party receiver, const char *message)
{
    if (grid->options.trace)
        trace_emit(grid, job, sender, receiver, message);
}

/* Traces how a reservation went, and returns ok. */
static inline bool trace_answer(const struct grid *grid, int64_t job, struct party sender,
                                struct party receiver, bool ok)
{
    trace_message(grid, job, sender, receiver, ok ? "RESERVATION_OK" : "RESERVATION_FAILED");
    return ok;
}

/* GIS is asked for the sites' load, and asks the LIS of each. */
void trace_load_query(const struct grid *grid, int64_t job, struct party client,
                      struct index_list sites);

/* RLS is asked where the job's inputs are, or a file that is to be pushed. It asks its index, and
 * then each catalogue that holds one of the names. */
void trace_locate_inputs(const struct grid *grid, const struct job *job, struct party client);
void trace_locate_file(const struct grid *grid, const struct file *file, struct party client);

/* A new replica enters its site's catalogue, which tells the index. */
void trace_register(const struct grid *grid, int64_t job, int32_t site);

#endif
