/* answers.h - does what the live page asks, as an ordinary client of the system. */
#ifndef PBSGRID_WEB_ANSWERS_H
#define PBSGRID_WEB_ANSWERS_H

#include "lib/wire/locate.h"
#include "web/request.h"

struct web_system {
    struct location location;
    const char *programs; /* the folder of qsub and the rest */
};

/* Blocks, and may be called from any thread. The caller owns the object, which has an "error" if
 * the system refused or could not be reached. */
json_t *web_answer(const struct web_system *system, const struct web_request *request);

json_t *web_failure(const struct error *err);

#endif
