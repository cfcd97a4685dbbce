/* live_answer.h - the JSON that a live system answers with: reading and printing its members. */
#ifndef PBSGRID_LIVE_ANSWER_H
#define PBSGRID_LIVE_ANSWER_H

#include "cmd/options/live.h"

#include <jansson.h>

/* Prints it and a newline, with times to the microsecond. */
void print_answer(const json_t *json, size_t flags);

bool has(const json_t *object, const char *key); /* and it is not null */

/* For a member that is absent or null these give "-" or 0. */
const char *text_of(const json_t *object, const char *key);
json_int_t number_of(const json_t *object, const char *key);
double seconds_of(const json_t *object, const char *key);
struct unit_text date_of(const json_t *object, const char *key);

/* An array of strings as one, which the caller frees. */
char *joined_of(const json_t *object, const char *key, const char *separator);

/* Of a transfer that is under way, as a percentage. */
struct unit_text share_sent(const json_t *transfer);

#endif
