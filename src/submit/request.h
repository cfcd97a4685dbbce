/* request.h - enters a workflow, a job table or an RSL file into a live system, whole or not at
 * all. */
#ifndef PBSGRID_SUBMIT_REQUEST_H
#define PBSGRID_SUBMIT_REQUEST_H

#include "lib/wire/client.h"

#include <glib.h>

/* It owns what it points to. */
struct submit_request {
    GPtrArray *tasks; /* the names of the jobs, in order; empty for RSL */
    GPtrArray *notes;
    GStrv ids; /* once it is sent */
    /* Private: */
    struct attribute_list arguments;
    GString *bundle; /* the jobs that are not yet among the arguments */
    size_t bytes;
};

/* project and dispatch may be NULL. Clear the request whether or not this fails. */
int submit_request_read(struct submit_request *request, const char *path, const char *project,
                        const char *dispatch, struct error *err);
/* Fills ids, and adds the server's notes. */
int submit_request_send(struct submit_request *request, const struct location *location,
                        struct error *err);
void submit_request_clear(struct submit_request *request);

#endif
