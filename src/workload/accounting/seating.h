/* seating.h - lays a job's request on the hosts that its record names. */
#ifndef PBSGRID_ACCOUNTING_SEATING_H
#define PBSGRID_ACCOUNTING_SEATING_H

#include "workload/accounting/accounting_record.h"
#include "workload/accounting/log_request.h"

struct seating {
    struct workload *workload;
    struct log_requests *requests;
    GArray *shares; /* of struct host_share: those of the record in hand */
    GArray *spare;
};

void seating_init(struct seating *seating, struct workload *workload, const struct topology *grid);
void seating_clear(struct seating *seating);

/* Reads the record's hosts into shares. Returns why it cannot, or NULL. */
const char *seating_read_hosts(struct seating *seating, struct accounting_fields *fields);

struct seat {
    const struct log_request *request;
    int32_t shape;   /* index into workload.shapes */
    bool overridden; /* the job did not get the size that it asked for, and has its record's */
};

/* Leaves in shares one for each host, with what the job asked of it. text is the request of
 * accounting_fields, and server may be NULL. */
struct seat seating_apply(struct seating *seating, const char *text, const char *server);

/* For a run that keeps only the hosts and cores of kept, out of those of whole: gives those shares
 * their part of the rest, and returns their shape's index. */
int32_t seating_shrink(struct workload *workload, struct slice whole, struct slice kept,
                       bool exclusive);

#endif
