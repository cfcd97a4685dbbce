/* exchange.h - a request and its answer, and the handlers that give those. */
#ifndef PBSGRID_REQUESTS_EXCHANGE_H
#define PBSGRID_REQUESTS_EXCHANGE_H

#include "batch/rules/draft.h"
#include "batch/rules/targets.h"
#include "lib/wire/batch.h"
#include "server/routing/errand.h"
#include "server/state/system.h"

/* One client. Its identity is the kernel's word or a certificate's, never the request's. */
struct peer {
    uid_t uid;
    gid_t gid;
    struct draft *draft; /* the job being sent, or NULL */
    bool draft_implied;  /* it was sent with JobScript2, which no Commit follows */
    bool loses_reply;    /* by a disruption */
    int64_t hangs_until; /* likewise: the count of clearings that frees its request, or 0 */
    /* While its request waits for a partner: */
    struct errand *errand;
    int64_t asked_at;
    /* If it is another server, which is no user: */
    const char *server; /* interned; else NULL */
    int64_t session;
    bool shared; /* it may bring other users' jobs than the owner's */
};

/* A request, and what comes of it. */
struct exchange {
    struct system *system;
    struct peer *peer;
    const struct batch_request *request;
    struct caller caller;   /* request_answer fills it */
    struct dis_buffer *out; /* the reply; it stays empty for a request that has none */
    bool hang_up, shut_down;
    bool parked;     /* its answer is not due: drop the reply, and ask again in each turn */
    bool needs_copy; /* drop the reply, and ask again in a copy of the server (forks.h) */
    bool in_copy;
};

/* Returns 0, having written a reply or left a plain success to the caller, or -1 to refuse. */
typedef int request_handler(struct exchange *exchange, struct error *err);

request_handler answer_status_job, answer_select_status, answer_select;
request_handler answer_status_queue, answer_status_server, answer_status_node, answer_resources;
request_handler answer_openpbs_queue, answer_openpbs_server, answer_openpbs_node;
request_handler answer_hold, answer_release, answer_modify, answer_move, answer_order;
request_handler answer_delete, answer_run, answer_stage_in, answer_rerun, answer_signal;
request_handler answer_message, answer_checkpoint;
request_handler answer_manager, answer_control, answer_workflow;

/* Commands of answer_control. */
request_handler answer_fail_or_requeue, answer_set, answer_add, answer_wait, answer_follow;
request_handler answer_block;
request_handler answer_reserve, answer_alter_reservation, answer_delete_reservation;
request_handler answer_reservations;
request_handler answer_view, answer_output;
request_handler answer_partner;
request_handler answer_explain, answer_forecast, answer_filter; /* only in a copy */

/* The entries of QSUB_SETTINGS. */
void add_qsub_settings(struct attribute_list *list);

/* So that a short request cannot ask for an endless reply. */
#define WANTED_MAX 256

/* An argument of a control command; empty if it is absent. */
const char *exchange_argument(const struct exchange *exchange, const char *name);

/* Adds an object with the attribute CONTROL_JSON, and takes the JSON. */
void reply_json(struct batch_status_writer *writer, const char *name, json_t *json);

/* What follows keyword, such as "array_range=", if the extension starts with it; else NULL. */
const char *extension_value(const struct exchange *exchange, const char *keyword);

/* The letters after OPENPBS_VIEW, if the request asks for that and the system has it; else NULL. */
const char *exchange_openpbs_view(const struct exchange *exchange);

/* As targets_find, with the range of any array_range=. */
int exchange_targets(struct targets *targets, const struct exchange *exchange, const char *id,
                     struct error *err);

#endif
