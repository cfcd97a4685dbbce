/* site_settings.h - Torque's files of NAME VALUE lines: torque.cfg, and a mom's config. */
#ifndef PBSGRID_SCRIPT_SITE_SETTINGS_H
#define PBSGRID_SCRIPT_SITE_SETTINGS_H

#include "lib/base/attributes.h"
#include "lib/base/error.h"

/* Adds an entry for each line, with its name in capitals. = may stand before the value, and #
 * starts a comment. Of two lines with one name the later counts. */
int site_settings_load(struct attribute_list *settings, const char *path, struct error *err);

#endif
