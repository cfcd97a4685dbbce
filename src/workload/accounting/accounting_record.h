/* accounting_record.h - one line of a Torque or PBS Pro accounting log. Text is cut up in place,
 * and results point into it. */
#ifndef PBSGRID_ACCOUNTING_ACCOUNTING_RECORD_H
#define PBSGRID_ACCOUNTING_ACCOUNTING_RECORD_H

#include "workload/workload.h"

struct accounting_record {
    int64_t stamp; /* local time, as in calendar.h */
    char type;
    char *id, *message;
};

/* A missing or unreadable time is 0, and missing text is NULL. */
struct accounting_fields {
    int64_t ctime, qtime, etime, start, end, walltime;
    int32_t exit_status, priority, rank;
    bool reserved; /* it is in an advance reservation */
    char *user, *group, *queue, *account, *qos, *depend, *exec_host, *exec_vnode, *exec_gpus;
    /* A line for each other field that may bear on scheduling: NAME=VALUE, or .NAME=VALUE for one
     * of Resource_List. */
    GString *request;
};

/* Where the first record in the text begins, or NULL. */
const char *accounting_find(const char *text);
/* False, with the line unchanged, if it does not begin with a record. */
bool accounting_split(char *line, struct accounting_record *record);
/* For a record that has no line end after it: whether it looks finished all the same. */
bool accounting_is_whole(const struct accounting_record *record);
/* request is emptied, and becomes that of the fields. */
void accounting_parse_fields(char *message, GString *request, struct accounting_fields *fields);

/* Reads exec_host in any of its forms, h/0+h/1, h/0-3,8 and h/0*8, and appends to shares a struct
 * host_share for each piece that has slots. False if the text is malformed. */
bool accounting_parse_hosts(char *exec_host, struct names *hosts, GArray *shares);
/* The same for exec_vnode, with memory and GPUs. The vnodes h[0] and h[1] are parts of the host h.
 */
bool accounting_parse_vnodes(char *exec_vnode, struct names *hosts, GArray *shares);
/* Rewrites exec_gpus in exec_host's form, and returns it. */
char *accounting_gpu_slots(char *exec_gpus);

#endif
