/* depend.h - the value of -W depend=. */
#ifndef PBSGRID_SCRIPT_DEPEND_H
#define PBSGRID_SCRIPT_DEPEND_H

#include "lib/base/error.h"

#include <stdbool.h>
#include <stddef.h>

enum depend_relation {
    RELATION_AFTER,  /* this job waits for the one named */
    RELATION_BEFORE, /* the one named waits for this job */
    RELATION_ON,     /* this job waits for count jobs that will name it with before... */
};

/* What is asked of a parent. */
enum depend_kind {
    DEPEND_STARTED,
    DEPEND_OK,     /* it is complete, and succeeded */
    DEPEND_NOT_OK, /* it is complete in any other way, or never runs */
    DEPEND_ANY,    /* it is complete */
};

struct depend_term {
    const char *name; /* as in "afterok"; static */
    enum depend_relation relation;
    enum depend_kind kind;
    bool array;    /* one of the kinds that end in "array" */
    int32_t count; /* of on:COUNT or 12[][COUNT]; else 0 */
    char *job;     /* "12", "12.server", "12[]" or "12[3].server"; NULL for RELATION_ON */
};

struct depend_list {
    struct depend_term *terms; /* one for each job named; all must hold */
    size_t count;
};

/* Reads "afterok:1:2.server,afteranyarray:3[]", and drops an "@server" after an id. Returns -1
 * with Torque's 15056 and the list left empty. */
int depend_parse(struct depend_list *list, const char *text, struct error *err);

void depend_clear(struct depend_list *list);

#endif
