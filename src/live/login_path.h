/* login_path.h - keeps the commands on the PATH of a "bash -l" whose profile sets PATH afresh. Bash
 * reads the file that BASH_ENV names after its profile. */
#ifndef PBSGRID_LIVE_LOGIN_PATH_H
#define PBSGRID_LIVE_LOGIN_PATH_H

#include "lib/base/error.h"

#include <glib.h>

/* Writes that file in folder, which must be absolute and writable by nobody else. programs is what
 * goes before PATH: one folder, or several with colons between them. */
int login_path_write(const char *folder, const char *programs, struct error *err);

/* Makes an environment name that file. A BASH_ENV that it had is still read. Takes environment and
 * returns the new one, as g_environ_setenv does. */
GStrv login_path_apply(GStrv environment, const char *folder);

#endif
