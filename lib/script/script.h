/* script.h - a job script's text. */
#ifndef PBSGRID_SCRIPT_SCRIPT_H
#define PBSGRID_SCRIPT_SCRIPT_H

#include "lib/base/error.h"

#include <stddef.h>
#include <stdio.h>

#define SCRIPT_MAX_BYTES (16 << 20)

struct script {
    char *text; /* ends in a NUL that length does not count */
    size_t length;
    const char *label; /* for messages: the path, borrowed, or "STDIN" */
    const char *name;  /* the job's default name, within label */
};

/* Reads the file, or standard input for NULL or "-", and normalises it. Returns 0, or -1
 * with a message that names the file. Either way the caller clears the script. */
int script_load(struct script *script, const char *path, struct error *err);

/* The same, but it gives a script that has its names the text of a stream. */
int script_reread(struct script *script, FILE *stream, struct error *err);

/* Makes text from another system fit for a shell: a byte-order mark is dropped, and if a line up to
 * the first command ends in CR or CRLF, all such ends become LF. text has a NUL after its length.
 * Returns the new length. */
size_t script_normalise(char *text, size_t length);

void script_clear(struct script *script);

#endif
