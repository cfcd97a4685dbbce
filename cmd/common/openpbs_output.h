/* openpbs_output.h - status in the forms that OpenPBS's qstat and pbsnodes share: table cells,
 * delimited lines and JSON. Every function exits when memory runs out. */
#ifndef PBSGRID_OPENPBS_OUTPUT_H
#define PBSGRID_OPENPBS_OUTPUT_H

#include "cmd/common/json_output.h"

enum openpbs_format { FORMAT_TEXT, FORMAT_DSV, FORMAT_JSON };

/* Reads the argument of -F, or exits with the usage. */
enum openpbs_format openpbs_format_read(const struct command *command, const char *name);

/* A value that is too long for its cell is cut, and may get a star to show that. */
enum cut { CUT_NOTHING, CUT_PLAINLY, CUT_WITH_STAR };

/* A negative width puts the value on the left, as in printf. */
void openpbs_cell(const char *value, int width, enum cut cut, const char *separator);

/* Prints the delimiter, and then NAME[.RESOURCE]=VALUE with each delimiter in it escaped. */
void openpbs_dsv_field(const char *delimiter, const struct attrl *item, const char *value);

/* Adds the value to members, in an object of its own if the item has a resource. */
void openpbs_json_add(json_t *members, const struct attrl *item, const char *value);

/* A document with the time, the version and the server's name. */
json_t *openpbs_json_begin(void);

/* Prints it with tabs, and frees it. */
void openpbs_json_end(json_t *document);

#endif
