/* transfer_log.h - the latest file transfers between sites, and those under way, for "pbsgrid
 * status". */
#ifndef PBSGRID_TRANSFER_LOG_H
#define PBSGRID_TRANSFER_LOG_H

#include "contract/record.h"
#include "server/store/rows.h"

#define TRANSFER_LOG_LENGTH 20

/* Zero it to start. */
struct transfer_log {
    json_t *recent; /* an array, oldest first; NULL while there is none */
    bool unsaved;
};

/* Joins the stretches of one transfer, and passes over those within a site. job may be NULL. */
void transfer_log_add(struct transfer_log *log, const struct stretch_record *stretch,
                      const char *job, const struct topology *topology);

struct system;
struct live_job;

/* The first TRANSFER_LOG_LENGTH to arrive of those that the job waits for or, for NULL, of all
 * between sites. count, which may be NULL, gets how many there are. */
json_t *transfers_under_way(const struct system *system, const struct live_job *job,
                            int64_t *count);

void transfer_log_save(struct transfer_log *log, struct store *store);
int transfer_log_load(struct transfer_log *log, struct store *store, struct error *err);
void transfer_log_clear(struct transfer_log *log);

#endif
