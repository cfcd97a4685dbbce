/* requests.h - answers batch requests. It knows nothing of sockets. */
#ifndef PBSGRID_REQUESTS_REQUESTS_H
#define PBSGRID_REQUESTS_REQUESTS_H

#include "lib/wire/batch.h"
#include "server/submit.h"

/* One client. Its identity is the kernel's word or a certificate's, never the request's. */
struct peer {
    uid_t uid;
    gid_t gid;
    struct draft *draft; /* the job being sent, or NULL */
    bool draft_implied;  /* it was sent with JobScript2, which no Commit follows */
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
    bool resumed;    /* it was parked before */
    bool needs_copy; /* drop the reply, and ask again in a copy of the server (forks.h) */
    bool in_copy;
};

/* Writes the reply, which must not be sent before the turn is committed. */
void request_answer(struct exchange *exchange);

/* Replaces what is in out with an error reply. */
void reply_error(struct dis_buffer *out, uint32_t version, const struct error *err);

/* ---- Between the files that answer ---- */

/* Returns 0, having written a reply or left a plain success to the caller, or -1 to refuse. */
typedef int request_handler(struct exchange *exchange, struct error *err);

request_handler answer_status_job, answer_select_status, answer_select;
request_handler answer_status_queue, answer_status_server, answer_status_node, answer_resources;
request_handler answer_hold, answer_release, answer_modify, answer_move, answer_order;
request_handler answer_delete, answer_run, answer_stage_in, answer_rerun, answer_signal;
request_handler answer_message, answer_checkpoint;
request_handler answer_manager, answer_control, answer_workflow;

/* Commands of answer_control. */
request_handler drill_jobs, drill_set, drill_add;
request_handler answer_explain, answer_forecast; /* only in a copy */
int drill_wait(struct exchange *exchange, struct attribute_list *result, struct error *err);

/* So that a short request cannot ask for an endless reply. */
#define WANTED_MAX 256

/* What follows keyword, such as "array_range=", if the extension starts with it; else NULL. */
const char *extension_value(const struct exchange *exchange, const char *keyword);

/* The members that a request is for. */
typedef struct targets {
    struct family *family;
    GPtrArray *members; /* those named that are not complete */
    bool whole;         /* it names the job or the array, and not some members */
    int64_t slot_limit; /* that a range ends with; NONE if it has none */
} targets_t;

/* Reads the id and any array_range=, and checks that the caller may change the job. */
int targets_find(struct targets *targets, const struct exchange *exchange, const char *id,
                 struct error *err);
/* Keeps those in these states. Fails (PBSE_BADSTATE) if that leaves none. */
int targets_keep(struct targets *targets, const char *states, struct error *err);
void targets_clear(struct targets *targets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(targets_t, targets_clear)

#endif
