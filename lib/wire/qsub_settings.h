/* qsub_settings.h - a system's torque.cfg, and how a qsub that cannot read the system's folder gets
 * the benefit of it from the server. */
#ifndef PBSGRID_WIRE_QSUB_SETTINGS_H
#define PBSGRID_WIRE_QSUB_SETTINGS_H

#include "lib/base/attributes.h"
#include "lib/base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* The file's name. As the extension of a request for the server's status, it asks for entries of
 * this name instead, each with a setting for its resource. */
#define QSUB_SETTINGS "torque.cfg"
#define QSUB_SETTINGS_FAULT "(fault)" /* the only such entry, if the file cannot be used */
#define QSUB_FILTER "SUBMITFILTER"

/* A control command, which has the server run the filter. It takes each FILTER_WORD, the
 * FILTER_FOLDER and the bytes of FILTER_SCRIPT. It gives one object with FILTER_STATUS, as wait(2)
 * does, and the bytes of FILTER_SCRIPT and FILTER_ERRORS. */
#define FILTER_COMMAND "filter"
#define FILTER_WORD "word"
#define FILTER_FOLDER "folder"
#define FILTER_SCRIPT "script"
#define FILTER_ERRORS "errors"
#define FILTER_STATUS "status"

#define FILTER_NOT_RUN 127 /* an exit status */

/* Adds each NAME VALUE of the file in that folder, if there is one. QSUB_FILTER becomes the path of
 * a program that this user may run. */
int qsub_settings_read(struct attribute_list *settings, const char *folder, struct error *err);

/* Any bytes, as entries of that name, whose values may hold no NUL. False if memory runs out. */
bool filter_add_bytes(struct attribute_list *list, const char *name, FILE *from);
/* A file that has those bytes, and is at its start; NULL on failure. */
FILE *filter_open_bytes(const struct attribute_list *list, const char *name);

#endif
