/* guests.h - the jobs that other servers have handed to this one. Each has a number here, which
 * nobody sees, and goes by the id that it came with. An entry outlasts its job, so that the id
 * never names another, and the hand-over is never made twice. */
#ifndef PBSGRID_JOBS_GUESTS_H
#define PBSGRID_JOBS_GUESTS_H

#include "lib/base/job_id.h"

#include <stdbool.h>

/* Beside a guest's attributes: the servers at which it has been, with commas between. */
#define JOB_ROUTE "(route)"

struct guest {
    int64_t number;     /* of its family */
    int64_t id_number;  /* in its id */
    const char *suffix; /* of its id */
    const char *sender; /* as its certificate names it */
    const char *keeper; /* its owner, if its output is held for the sender; else NULL */
    char token[sizeof "01234567-89ab-cdef-0123-456789abcdef"];
};

struct guests;

/* Borrows this server's name. */
struct guests *guests_create(const char *server);
void guests_destroy(struct guests *guests); /* may be NULL */

/* Copies it. Its id no longer names any earlier guest. */
const struct guest *guests_add(struct guests *guests, const struct guest *guest);

/* Each gives NULL if there is none. */
const struct guest *guests_by_number(const struct guests *guests, int64_t number);
const struct guest *guests_by_id(const struct guests *guests, int64_t number, const char *suffix);
const struct guest *guests_by_token(const struct guests *guests, const char *sender,
                                    const char *token);

/* Reads an id as people type it, and gives it its family's number. False if it can name no job. */
bool guests_read_id(const struct guests *guests, const char *text, struct job_id *id);

#endif
