/* config.h - what qmgr sets of the server and its queues. */
#ifndef PBSGRID_QUEUES_CONFIG_H
#define PBSGRID_QUEUES_CONFIG_H

#include "batch/queues/census.h"
#include "batch/queues/partners.h"
#include "batch/queues/queue_rules.h"

#define FIRST_QUEUE "batch"

struct queue {
    int64_t key; /* in the store, and in its jobs' rows */
    char *name;
    struct attribute_list attributes;
    bool stock;                        /* it came with the system, and nobody has changed it */
    bool assumes_walltime;             /* its default walltime is ours, and kills no script */
    int64_t next_expiry;               /* no job passes its route_lifetime before; not stored */
    struct attribute_list reservation; /* empty, unless it is an advance reservation's */
    bool closed; /* that has ended: no name finds the queue, which waits to be rid of its jobs */
    /* The rest is kept by jobs.c. */
    struct census census;
    GQueue retired;  /* families that are wholly done, oldest first */
    GQueue unrouted; /* the jobs that wait in a routing queue */
};

struct config {
    struct attribute_list server;
    GPtrArray *queues; /* in order of creation */
    GHashTable *by_name;
    GPtrArray *partners;
};

struct config *config_create(void); /* with nothing in it */
/* Gives it a new Torque server's attributes and, unless empty, one open queue. */
void config_fill(struct config *config, const char *server, bool empty, int64_t now);
void config_destroy(struct config *config); /* may be NULL */

struct queue *config_find_queue(const struct config *config, const char *name); /* or NULL */
struct queue *config_queue_by_key(const struct config *config, int64_t key);    /* or NULL */

struct queue *config_add_queue(struct config *config, const char *name);
/* An open execution queue, as the system supplies it. */
struct queue *config_add_stock_queue(struct config *config, const char *name);
void config_close_queue(struct config *config, struct queue *queue);
/* For a queue without jobs. */
void config_remove_queue(struct config *config, struct queue *queue);

void queue_set_mtime(struct queue *queue, int64_t now);
/* What a node must have to run the queue's jobs, or NULL. */
const char *queue_property(const struct queue *queue);

struct queue_view config_view(const struct config *config, const struct queue *queue, int64_t uid);
int64_t config_keep_completed(const struct config *config, const struct queue *queue);

/* An array of struct run_limit. */
GArray *config_run_limits(const struct config *config);

#endif
