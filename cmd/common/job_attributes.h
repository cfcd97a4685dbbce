/* job_attributes.h - turns the options of qsub and qalter into the attributes that are sent. Every
 * function exits when memory runs out. */
#ifndef PBSGRID_COMMAND_JOB_ATTRIBUTES_H
#define PBSGRID_COMMAND_JOB_ATTRIBUTES_H

#include "lib/base/attributes.h"
#include "lib/base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/* Where the command runs. */
struct submit_origin {
    char host[HOST_NAME_MAX + 1];
    char folder[PATH_MAX];
};

int origin_find(struct submit_origin *origin, struct error *err);

bool is_folder(const char *path);

/* Builds one attribute's value. */
struct value {
    FILE *stream;
    char *text;
    size_t length;
};

void value_open(struct value *value);
/* Sets the attribute, unless the value is empty. */
void value_close(struct value *value, struct attribute_list *list, const char *name);

/* Adds the separator, unless the value is still empty. */
void value_separate(struct value *value, char separator);
void value_add_absolute(struct value *value, const struct submit_origin *origin, const char *path);
/* Adds an entry of Variable_List, unless text is NULL. */
void value_add_variable(struct value *value, const char *name, const char *text);

/* Sets those of the given attributes that are resources. */
void add_given_resources(struct attribute_list *sent, const struct attribute_list *given);
/* Sets the others, with the staged files joined and the output's paths as host:/path. */
void add_given_attributes(struct attribute_list *sent, const struct attribute_list *given,
                          const struct submit_origin *origin);

#endif
