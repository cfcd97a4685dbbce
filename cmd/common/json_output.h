/* json_output.h - status as PBS Pro's JSON. Every function exits when memory runs out. */
#ifndef PBSGRID_JSON_OUTPUT_H
#define PBSGRID_JSON_OUTPUT_H

#include "cmd/common/command.h"

#include <jansson.h>

/* The control characters that a text keeps. */
#define JSON_KEPT_CONTROLS "\t\n\r"

/* Exits with the usage unless the argument of -F is json. */
void json_output_check_format(const struct command *command, const char *format);

/* A new object with the time and what the server says of itself. */
json_t *json_heading(int connection);

/* Starts the document, once, with what the server says of itself and an object of that name. Gives
 * that object. */
json_t *json_output_begin(int connection, const char *collection);

/* Prints and frees the document, if one was started. */
void json_output_end(void);

/* Takes the value. Key and text may hold any bytes. */
void json_put(json_t *object, const char *key, json_t *value);
json_t *json_text(const char *text);
/* A number if the text is a whole one as JSON writes it, else a string. */
json_t *json_number_or_text(const char *text);

/* The object of that key, which is added if it is missing. */
json_t *json_group(json_t *object, const char *key);

/* Whether that value of the attribute is a number, and then it is written as JSON writes it. */
bool json_is_numeric(const char *name, const char *text);

/* Every attribute, with resources in an object of their own and dates as text. */
json_t *json_attributes(const struct batch_status *object);

#endif
