/* variables.h - the text of Variable_List: NAME=VALUE entries with commas between them.
 *
 * A comma in a value is written "\,". Backslashes are doubled where they come before a comma or at
 * a value's end, and elsewhere stand for themselves, as they do for Torque's qsub. */
#ifndef PBSGRID_BASE_VARIABLES_H
#define PBSGRID_BASE_VARIABLES_H

#include <stdbool.h>
#include <stdio.h>

void variable_write(FILE *list, const char *name, const char *value);

/* Reads the entry at *list into entry, which has room for all of *list, and moves on. False at the
 * end. */
bool variable_read(const char **list, char *entry);

#endif
