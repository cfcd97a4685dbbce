/* verb.h - how a verb of pbsgrid fails, and the command line that several verbs share. */
#ifndef PBSGRID_PBSGRID_VERB_H
#define PBSGRID_PBSGRID_VERB_H

#include "lib/base/error.h"

#define EXIT_USAGE 2

/* Prints "pbsgrid: MESSAGE", and returns EXIT_USAGE for ERR_USAGE and EXIT_FAILURE otherwise. */
int verb_fail(const struct error *err);

/* For a verb whose one argument is a result folder. summary is for --help. The caller frees the
 * result; NULL on failure. */
char *verb_parse_folder(int argc, char **argv, const char *summary, struct error *err);

#endif
