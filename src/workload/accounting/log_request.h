/* log_request.h - what a record's job asked for, read as qsub's request is, and how that lies on
 * the hosts that it got. */
#ifndef PBSGRID_ACCOUNTING_LOG_REQUEST_H
#define PBSGRID_ACCOUNTING_LOG_REQUEST_H

#include "resource/topology.h"
#include "workload/workload.h"

struct log_request {
    struct shape shape;
    const char *size;  /* the resource that decides the cores, or NULL if there is none; static */
    int32_t partition; /* a name */
    bool vnodes_alone; /* its exclusivity is place=excl, which is of vnodes and not of hosts */
    bool shares_gpus;  /* so the shape has a property in their place */
    GPtrArray *unused; /* the names of the fields that are not in the shape */
};

/* What stands before the name of its size in a record. */
const char *log_size_prefix(const struct log_request *request);

/* Reads each distinct text once. */
struct log_requests;

struct log_requests *log_requests_create(struct names *names, const struct topology *grid);
void log_requests_destroy(struct log_requests *requests);

/* text is that of accounting_fields. cores is 0, or the job's size where the text does not state
 * one. The result lasts as long as the requests. */
const struct log_request *log_requests_read(struct log_requests *requests, const char *text,
                                            int32_t cores);

#endif
