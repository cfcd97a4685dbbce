/* whole_file.h - files that appear whole or not at all, and that replace only their own kind. */
#ifndef PBSGRID_TEXT_WHOLE_FILE_H
#define PBSGRID_TEXT_WHOLE_FILE_H

#include "lib/base/error.h"

#include <stdbool.h>

int whole_file_write(const char *path, const char *text, struct error *err);

/* Whether there is nothing at path, or a plain file that begins with opening. */
bool whole_file_may_replace(const char *path, const char *opening);

#endif
