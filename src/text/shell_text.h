/* shell_text.h - writes users' words into a script, so that the shell expands none of them. */
#ifndef PBSGRID_TEXT_SHELL_TEXT_H
#define PBSGRID_TEXT_SHELL_TEXT_H

#include <glib.h>

/* A job that pbsgrid writes starts where it was submitted. */
#define SHELL_PREAMBLE "#!/bin/sh\ncd \"$PBS_O_WORKDIR\" || exit\n"
/* Before a relative path in stagein or stageout, that same folder. */
#define STAGED_FOLDER "${PBS_O_WORKDIR}"

/* Appends before as it is, and then word in quotes; nothing if word is NULL. */
static inline void shell_append(GString *script, const char *before, const char *word)
{
    g_autofree char *quoted = word ? g_shell_quote(word) : NULL;

    if (quoted)
        g_string_append(g_string_append(script, before), quoted);
}

#endif
