/* parse.h - reads the command line of a program or verb that takes long options. */
#ifndef PBSGRID_OPTIONS_PARSE_H
#define PBSGRID_OPTIONS_PARSE_H

#include "lib/base/error.h"

#include <glib.h>

/* Use in place of g_option_context_parse. A failure is ERR_USAGE. --help prints and exits. A verb's
 * own options should be G_OPTION_ARG_FILENAME, which passes any bytes, and not G_OPTION_ARG_STRING.
 */
int options_parse(GOptionContext *context, int *argc, char ***argv, struct error *err);

#endif
