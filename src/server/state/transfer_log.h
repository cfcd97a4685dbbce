/* transfer_log.h - the latest file transfers between sites, for "pbsgrid status". */
#ifndef PBSGRID_STATE_TRANSFER_LOG_H
#define PBSGRID_STATE_TRANSFER_LOG_H

#include "contract/record.h"
#include "resource/topology.h"
#include "server/store/store.h"

#define TRANSFER_LOG_LENGTH 20

/* It owns what it points to. Names stay right when the job is forgotten. */
typedef struct logged_transfer {
    int64_t id;
    enum transfer_kind kind;
    char *job; /* may be NULL */
    char *file;
    GStrv route;
    int64_t bytes, start, end;
} logged_transfer_t;

/* job may be NULL. */
struct logged_transfer logged_transfer_of(const struct stretch_record *stretch, const char *job,
                                          const struct topology *topology);
void logged_transfer_clear(struct logged_transfer *transfer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(logged_transfer_t, logged_transfer_clear)

const char *transfer_kind_name(enum transfer_kind kind); /* such as "stagein" */

/* Zero it to start. */
struct transfer_log {
    struct logged_transfer recent[TRANSFER_LOG_LENGTH]; /* oldest first */
    int32_t count;
    bool unsaved;
};

/* Joins the stretches of one transfer, and passes over those within a site. job may be NULL. */
void transfer_log_add(struct transfer_log *log, const struct stretch_record *stretch,
                      const char *job, const struct topology *topology);

void transfer_log_save(struct transfer_log *log, struct store *store);
int transfer_log_load(struct transfer_log *log, struct store *store, struct error *err);
void transfer_log_clear(struct transfer_log *log);

#endif
