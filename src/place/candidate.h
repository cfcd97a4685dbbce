/* candidate.h - a script that is to be placed or forecast, as it was read. */
#ifndef PBSGRID_PLACE_CANDIDATE_H
#define PBSGRID_PLACE_CANDIDATE_H

#include "lib/script/array_range.h"
#include "lib/script/job_request.h"
#include "lib/script/script.h"

struct script_refusal {
    bool refused;
    int32_t line; /* 0 when no one line is at fault */
    struct error cause;
};

struct candidate {
    struct script script;
    struct job_request request;
    struct array_range array; /* empty for a plain job */
    struct script_refusal refusal;
};

/* The words of --qsub (may be NULL), checked once for all scripts. NULL on failure. */
char **candidate_split_options(const char *text, struct error *err);

/* options are qsub's, and beat the script's; the candidate borrows them and the path. */
void candidate_read(struct candidate *candidate, const char *path, char *const *options);
const char *candidate_name(const struct candidate *candidate);
void candidate_clear(struct candidate *candidate);

#endif
