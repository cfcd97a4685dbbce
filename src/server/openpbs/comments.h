/* comments.h - a job's comment as OpenPBS words it: why it waits, where it ran and how it ended. */
#ifndef PBSGRID_OPENPBS_COMMENTS_H
#define PBSGRID_OPENPBS_COMMENTS_H

#include "server/openpbs/jobs.h"

/* What one listing works out once for all its jobs. Zero it to start. */
typedef struct survey {
    struct array_summary array; /* of the last array that was asked for */
    GArray *rooms;
} survey_t;

void survey_clear(struct survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(survey_t, survey_clear)

const struct array_summary *survey_array(struct survey *survey, const struct family *family);

/* The caller frees the result, which is NULL if there is nothing to say. */
char *openpbs_comment(const struct system *system, struct survey *survey,
                      const struct live_job *job);
char *openpbs_array_comment(const struct system *system, struct survey *survey,
                            const struct family *family);

#endif
