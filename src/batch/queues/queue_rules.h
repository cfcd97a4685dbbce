/* queue_rules.h - which jobs a queue takes, what it adds to them, and how many it lets run. Every
 * refusal carries Torque's number and words. */
#ifndef PBSGRID_QUEUES_QUEUE_RULES_H
#define PBSGRID_QUEUES_QUEUE_RULES_H

#include "batch/attributes/access.h"
#include "lib/base/error.h"
#include "resource/shape.h"
#include "resource/site_rules.h"

#define QUEUE_NAME_MAX 15
#define ROUTE_DESTINATIONS_MAX 64

/* A queue, as one user finds it. */
struct queue_view {
    const char *name;
    const struct attribute_list *attributes, *server;
    int64_t jobs, own_jobs; /* those in it that are not complete: all, and the user's */
};

struct entrant {
    struct person person;
    const char *owner; /* user@host, for messages */
    const struct attribute_list *attributes;
    int64_t count; /* of an array's members */
    bool routed;   /* it comes from a routing queue */
};

int queue_check_name(const char *name, struct error *err);
/* Spells queue_type, and refuses attributes that do not go together. */
int queue_check_attributes(struct attribute_list *attributes, struct error *err);
bool queue_routes(const struct attribute_list *attributes);

/* Whether it is enabled, and its limits on numbers leave room for so many more. */
bool queue_has_room(const struct queue_view *queue, int64_t count);
/* All but the limits on resources. */
int queue_admit(const struct queue_view *queue, const struct entrant *entrant, struct error *err);
/* Whether a refusal may be lifted by other jobs' ending, or by qenable. */
bool queue_refusal_passes(const struct error *err);

void queue_add_defaults(const struct queue_view *queue, struct attribute_list *job);
int queue_check_resources(const struct queue_view *queue, const struct attribute_list *job,
                          const struct shape *shape, struct error *err);

/* By enum limit_scope: the letter in one of PBS Pro's limits, and Torque's attribute. */
#define LIMIT_SCOPE_LETTERS "oug"
const char *queue_limit_name(enum limit_scope scope);

/* Whether resources_available or max_run_res of a queue or the server limits that resource. */
bool queue_counts(const struct attribute_list *server, const char *attribute, const char *resource);

/* Appends to an array of struct run_limit what the attributes of a queue, or with a NULL name of
 * the server, allow to run. Names are interned. Fails for a malformed max_run. */
int queue_run_limits(const char *name, const struct attribute_list *attributes,
                     const struct attribute_list *server, GArray *limits, struct error *err);

#endif
