/* job_id.h - job ids and destinations as users type them. */
#ifndef PBSGRID_BASE_JOB_ID_H
#define PBSGRID_BASE_JOB_ID_H

#include "lib/base/error.h"

#include <limits.h>
#include <stdint.h>

#define JOB_ID_SIZE 1088
#define JOB_ID_NO_INDEX (-1)    /* 12 */
#define JOB_ID_WHOLE_ARRAY (-2) /* 12[] */

struct job_id {
    int64_t number;
    int64_t index;         /* 3 in 12[3], or one of the two values above */
    char suffix[1025];     /* after the first dot, or empty; it never chooses the server */
    char server[PATH_MAX]; /* after the @, or empty */
};

/* Reads NUMBER[[INDEX]][.SUFFIX][@SERVER], ignoring white space around it. Returns 0 or -1. */
int job_id_parse(const char *text, struct job_id *id, struct error *err);

/* The id as it is sent: without @SERVER, and with server_name (if not empty) for a missing
 * suffix. */
void job_id_format(const struct job_id *id, const char *server_name, char text[JOB_ID_SIZE]);

struct destination {
    char queue[256];       /* may be empty */
    char server[PATH_MAX]; /* after the @, or empty */
};

/* Reads [QUEUE][@SERVER], ignoring white space around it. Returns 0 or -1. */
int destination_parse(const char *text, struct destination *destination, struct error *err);

#endif
