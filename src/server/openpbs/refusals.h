/* refusals.h - what an OpenPBS server refuses and Torque does not, and its words for a refusal. */
#ifndef PBSGRID_OPENPBS_REFUSALS_H
#define PBSGRID_OPENPBS_REFUSALS_H

#include "batch/jobs/batch.h"

/* As jobs_find, but an array is unknown by its bare number. */
int openpbs_find_job(const struct batch *batch, const char *id, struct job_span *span,
                     struct error *err);

/* Refuses to act on what is unknown, or has finished. */
int openpbs_require_unfinished(const struct batch *batch, const char *id, struct error *err);

/* Sets the number that the reply gets, and gives its text, which the caller frees. */
char *openpbs_word_refusal(const struct error *err, int32_t *code);

#endif
