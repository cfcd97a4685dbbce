/* json_values.h - users' text, the clock's times and the options, as JSON. */
#ifndef PBSGRID_GRIDFILE_JSON_VALUES_H
#define PBSGRID_GRIDFILE_JSON_VALUES_H

#include "engine/options.h"

#include <jansson.h>
#include <stdint.h>

/* A string, with any bytes that are not UTF-8 replaced; null for NULL. */
json_t *text_to_json(const char *text);
json_t *seconds_to_json(int64_t time); /* null for NEVER */
json_t *options_to_json(const struct grid_options *options);

#endif
