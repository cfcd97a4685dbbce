/* notes.h - what was ignored or assumed of a job. Each note is an entry of its attributes, under a
 * name that no client can set or see; its comment shows them. */
#ifndef PBSGRID_JOBS_NOTES_H
#define PBSGRID_JOBS_NOTES_H

#include "batch/attributes/packed.h"

#define JOB_NOTES "(note)"       /* of its submission and later changes */
#define JOB_FINDINGS "(finding)" /* of its resources, made anew whenever those are read */

/* Adds a clause of that kind, unless the list has it already or has too many. */
void notes_add(struct attribute_list *list, const char *kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void notes_remove(struct attribute_list *list, const char *kind);
/* Adds all the notes of from. */
void notes_copy(struct attribute_list *list, const struct attribute_list *from);

/* The clauses of both kinds, which point into the attributes. The caller frees the array. */
GPtrArray *notes_of(GBytes *attributes);

#endif
