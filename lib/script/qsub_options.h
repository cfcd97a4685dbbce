/* qsub_options.h - the table of qsub's options. Use it through lib/script/job_request.h. */
#ifndef PBSGRID_SCRIPT_QSUB_OPTIONS_H
#define PBSGRID_SCRIPT_QSUB_OPTIONS_H

#include "lib/script/job_request.h"

struct qsub_option;

/* One appearance of an option. */
struct option_use {
    struct job_request *request;
    const struct qsub_option *option;
    int32_t line;
    struct error *err;
};

struct qsub_option {
    char letter;
    const char *name; /* of its attribute, or of its setting if that starts with a hyphen */
    /* Checks and stores the argument, which it may cut up. NULL for an option without one. */
    int (*read)(const struct option_use *use, char *argument);
    const char *detail; /* without an argument, the value that it sets; else what read allows */
};

/* NULL for a letter that is no option. */
const struct qsub_option *qsub_option_find(char letter);

/* argument is NULL for an option that takes none. */
int qsub_option_apply(const struct option_use *use, const char *argument);

/* Cuts the next NAME=VALUE from a list, and drops the quotes round its value. A comma that is
 * quoted, escaped or in brackets does not divide; nor, if only_before_name, one that no NAME=
 * follows. */
char *qsub_next_item(char **rest, bool only_before_name);

#endif
