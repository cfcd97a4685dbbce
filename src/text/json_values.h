/* json_values.h - users' text and the clock's times, as JSON. */
#ifndef PBSGRID_TEXT_JSON_VALUES_H
#define PBSGRID_TEXT_JSON_VALUES_H

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

/* A string, with any bytes that are not UTF-8 replaced; null for NULL. */
json_t *text_to_json(const char *text);
json_t *seconds_to_json(int64_t time); /* null for NEVER */

/* By keys that end in NULL: NAN or "" where there is no such value. */
double number_at(const json_t *json, ...) G_GNUC_NULL_TERMINATED;
const char *text_at(const json_t *json, ...) G_GNUC_NULL_TERMINATED;

#endif
