/* transfers.h - the file transfer service. It keeps the transfers under way, their replicas and the
 * jobs that wait for them. How one gets its bandwidth, and so when it ends, is up to its method. */
#ifndef PBSGRID_DATA_TRANSFERS_H
#define PBSGRID_DATA_TRANSFERS_H

#include "grid/booking/trial.h"
#include "grid/data/routing.h"
#include "grid/state/file.h"
#include "grid/state/job.h"
#include "grid/state/trace.h"

/* What a transfer is to a job that waits for it. */
enum transfer_role { ROLE_INPUT, ROLE_OUTPUT, ROLE_IMAGE, TRANSFER_ROLES };

struct subscription {
    int64_t job;
    enum transfer_role role;
    int32_t index; /* among its inputs or outputs */
};

/* Each has a method of its own. */
enum transfer_class {
    CLASS_DEADLINE,    /* the inputs of a job with a deadline */
    CLASS_BEST_EFFORT, /* all the others */
    TRANSFER_CLASSES
};

struct transfer {
    struct portion portions[MAX_FLOWS]; /* of a shared transfer, one for each flow */
    int64_t id;
    enum transfer_kind kind;
    enum transfer_class traffic;
    struct file *file;
    int64_t job; /* that asked first, or NONE */
    int64_t asked;
    struct movement movement;
    struct replica *replica; /* that it makes, or NULL */
    bool shareable;
    bool unconfirmed; /* ORDER_COPY is open */

    /* Derived, and never saved. Entries of jobs that have left are passed over. */
    int64_t timer;
    LIST_OF(struct subscription) subscriptions;
    int32_t subscribers;
    struct shortfall shortfall;
};

/* ---- Methods ---- */

/* A method keeps the stretches of each flow, which are what is saved and reported; and it says by
 * transfer_set_timer when the last byte arrives. */
struct transfer_method {
    bool firm; /* no transfer of its own ever arrives later than was estimated */

    void *(*create)(const struct grid *grid);
    void (*destroy)(void *state);

    /* Sets the arrival of a routed movement: NEVER if it has none. Bandwidth that it would book
     * goes into the movement's stretches, and is claimed in the trial. */
    void (*estimate)(const struct movement_request *request, struct movement *movement,
                     struct trial_booking *trial, void *state);
    /* It begins now, and what it was to book is booked. */
    void (*submit)(struct grid *grid, struct transfer *transfer, void *state);
    /* It was saved on its way, and nothing is booked for it yet. */
    void (*resume)(struct grid *grid, struct transfer *transfer, void *state);
    int64_t (*expected_arrival)(const struct transfer *transfer, void *state);
    /* It is over: it has arrived, or it is given up. */
    void (*finish)(struct grid *grid, struct transfer *transfer, void *state);
    void (*cancel)(struct grid *grid, struct transfer *transfer, void *state);
};

extern const struct transfer_method transfers_booked, transfers_shared;

/* Books the rest of a booked transfer eagerly, on the same routes, if that gains a second. Returns
 * what rules that out until a resource gains room, or NULL. */
const struct shortfall *booked_transfer_hasten(struct grid *grid, struct transfer *transfer);
/* Whether the resource still lacks that room. */
bool shortfall_holds(const struct grid *grid, struct shortfall *shortfall);

/* What EVENT_SHARE and EVENT_TRANSFER_QUEUE are for. */
void shared_transfers_advance(struct grid *grid, int32_t resource);
void shared_transfers_admit(struct grid *grid);

void *transfer_method_state(const struct grid *grid, const struct transfer *transfer);

/* For methods, which may move the time either way, or to NEVER, as often as they like. */
void transfer_set_timer(struct grid *grid, struct transfer *transfer, int64_t time);

/* ---- The service ---- */

/* The job no longer waits for that transfer, which has arrived. */
typedef void arrival_handler(struct grid *grid, struct job *job, int32_t index);

/* handlers has one for each role, and is borrowed. Each class must then be given its method, which
 * can be replaced only while no transfer is under way. */
struct transfers *transfers_create(arrival_handler *const *handlers);
void transfers_set_method(struct grid *grid, enum transfer_class traffic,
                          const struct transfer_method *method);
void transfers_destroy(struct transfers *transfers);

struct transfer *transfer_find(const struct grid *grid, int64_t id); /* or NULL */
GList *transfers_in_order(const struct grid *grid); /* by id; the caller frees the list */
int64_t *transfers_next_id(struct grid *grid);      /* for saving and loading */

/* Routes a movement whose target and size are set, and returns its arrival or NEVER. A paced one
 * that is due sooner than its latency allows, or in no time over a limited route, arrives late.
 * Against the firm tables, a best-effort one counts the shared transfers that are under way or
 * queued. Either kind counts the movements that were estimated before it in the same trial. */
int64_t transfer_estimate(struct grid *grid, enum transfer_class traffic,
                          const struct movement_request *request, struct movement *movement,
                          struct trial_booking *trial);

/* Sets the arrival of a routed best-effort movement. False if it would never arrive. */
bool transfer_reserve(struct grid *grid, const struct movement_request *request,
                      struct movement *movement);

/* Starts a movement whose claims are booked, and leaves it empty. It pins the sources until it
 * ends, and makes a replica if the movement has a target. job may be NULL. */
struct transfer *transfer_submit(struct grid *grid, enum transfer_kind kind, struct file *file,
                                 const struct job *job, struct movement *movement);

/* Takes over a transfer that was saved. */
void transfer_resume(struct grid *grid, struct transfer *transfer);
void transfer_free(struct transfer *transfer); /* one that the service does not have */
void transfer_order_copy(struct grid *grid, const struct transfer *transfer);

/* A guess, which may change either way. */
int64_t transfer_expected_arrival(const struct grid *grid, const struct transfer *transfer);
/* How many bytes of one of its flows have left the source. */
int64_t transfer_bytes_sent(const struct grid *grid, const struct transfer *transfer, int32_t flow);
/* What a booking may rely on: NEVER unless the method is firm and no real copy is awaited. */
int64_t transfer_promised_arrival(const struct grid *grid, const struct transfer *transfer);

/* The one that is expected to bring the file to the site soonest, or NULL. */
struct transfer *transfer_find_shared(const struct grid *grid, const struct file *file,
                                      int32_t site);

/* The job's input, output or image points to the transfer until it arrives. */
void transfer_subscribe(struct transfer *transfer, struct job *job, enum transfer_role role,
                        int32_t index);
/* The caller clears that pointer. A transfer for jobs is cancelled when the last of them leaves. */
void transfer_unsubscribe(struct grid *grid, struct transfer *transfer, struct job *job);

/* Gives back what is left of it, and frees it. No job may wait for it. */
void transfer_cancel(struct grid *grid, struct transfer *transfer);

/* Every transfer that arrives ends here, once its time has come and any real copy is confirmed. */
void transfer_end_if_due(struct grid *grid, struct transfer *transfer);

#endif
