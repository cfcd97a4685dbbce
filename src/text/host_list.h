/* host_list.h - host names in short: "n[001-128] login1 gpu[1-4,7].example.org". */
#ifndef PBSGRID_TEXT_HOST_LIST_H
#define PBSGRID_TEXT_HOST_LIST_H

#include "lib/base/error.h"

#include <glib.h>
#include <stdbool.h>

#define HOST_NAME_MAX_LENGTH 255

/* Appends the names to an array that frees them with g_free. Items are parted by white space or
 * commas, and each may have one pair of brackets. Fails when the array would grow past limit. */
int host_list_expand(const char *text, GPtrArray *names, guint limit, struct error *err);

/* False for a name that has one of the list's own marks in it, or is too long. */
bool host_list_can_hold(const char *name);

/* The list that expands to these names in this order, to be freed with g_free. */
char *host_list_format(const char *const *names, size_t count);

#endif
