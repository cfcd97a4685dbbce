/* printing.h - for verbs that print what users wrote, in words or as JSON. */
#ifndef PBSGRID_PRINTING_H
#define PBSGRID_PRINTING_H

#include "text/json_values.h"
#include "text/wording.h"

#include "text/text_table.h"
#include <jansson.h>

/* Prints a line. What came from a file cannot steer the terminal. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

void print_table(const struct text_table *table);
void print_json(json_t *json); /* takes the reference */

#endif
