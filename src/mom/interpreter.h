/* interpreter.h - the command that runs a script. It does what the kernel would with a "#!" line,
 * so the script may lie where nothing can be executed. */
#ifndef PBSGRID_MOM_INTERPRETER_H
#define PBSGRID_MOM_INTERPRETER_H

#include <glib.h>
#include <stdbool.h>

enum shell_kind { SHELL_NONE, SHELL_BOURNE, SHELL_C };

enum shell_kind shell_kind_of(const char *program);

/* Adds the words up to the script's arguments. shell reads a script that names no interpreter. A
 * login shell that is named gets programs put before its PATH. */
void interpreter_add_words(GStrvBuilder *words, const char *script, const char *shell,
                           const char *programs);

#endif
