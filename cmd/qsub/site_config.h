/* site_config.h - torque.cfg in a system's folder, and the submit filter that it names. */
#ifndef PBSGRID_QSUB_SITE_CONFIG_H
#define PBSGRID_QSUB_SITE_CONFIG_H

#include "cmd/common/command.h"
#include "lib/base/attributes.h"
#include "lib/script/script.h"

#include <stdbool.h>

/* Torque's exit status for a job that the filter has stopped. */
#define EXIT_FILTERED 3

/* Adds each NAME VALUE of the file, if the system that server means has one on this machine.
 * SUBMITFILTER becomes the path of a program that may be run. */
int site_config_read(struct attribute_list *config, const char *server, struct error *err);

/* The same from the server to which the command is connected. */
int site_config_fetch(struct attribute_list *config, const struct command *command,
                      struct error *err);

/* False if it is absent or anything else. */
bool site_config_is(const struct attribute_list *config, const char *name, bool value);

/* Replaces the script with what the program makes of it. words is qsub's command line. */
int submit_filter_apply(const char *program, char **words, struct script *script,
                        struct error *err);
/* The same for a filter that site_config_fetch has told of, which that server runs. */
int submit_filter_ask(const char *server, const char *program, char **words, struct script *script,
                      struct error *err);

#endif
