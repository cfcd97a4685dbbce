/* syntax.h - the text of Globus's Resource Specification Language, version 1. */
#ifndef PBSGRID_RSL_SYNTAX_H
#define PBSGRID_RSL_SYNTAX_H

#include "lib/base/error.h"

#include <glib.h>
#include <stdbool.h>

/* Of all values together, once substituted. */
#define RSL_MAX_BYTES (4 << 20)
#define RSL_MAX_PARTS 256
/* How the URL of a file in the job manager's cache begins. */
#define RSL_CACHE "x-gass-cache:"

/* A word or, if text is NULL, a list. */
struct rsl_value {
    char *text;
    GPtrArray *items; /* of struct rsl_value */
};

struct rsl_relation {
    char *spelling;
    char *name; /* in lower case and without underscores, which do not count */
    char comparison[3];
    int32_t line;
    GPtrArray *values;
};

struct rsl_part {
    int32_t line;
    GPtrArray *relations;
    char *scratch; /* a new name within its scratch_dir, or NULL */
};

/* Whether the text begins as RSL does, and no script would. */
bool rsl_recognises(const char *text);

/* The parts, with substitutions made; there is one unless the text is a "+". The caller unrefs the
 * result. NULL on failure, with the cause alone, and its line in *line. */
GPtrArray *rsl_parse(const char *text, int32_t *line, struct error *err);

#endif
