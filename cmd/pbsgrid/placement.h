/* placement.h - what "pbsgrid place" finds out about a script. A candidate is the script as read;
 * a placement is its fate under one set of options. Times count from its submission. */
#ifndef PBSGRID_PLACEMENT_H
#define PBSGRID_PLACEMENT_H

#include "batch/request/submission.h"
#include "engine/engine.h"
#include "lib/script/array_range.h"
#include "lib/script/job_request.h"
#include "lib/script/script.h"

#include <jansson.h>

/* Of a larger array only the first member is placed. */
#define PLACE_MAX_MEMBERS 10000

struct refusal {
    bool refused;
    int32_t line; /* 0 when no one line is at fault */
    struct error cause;
};

struct candidate {
    struct script script;
    struct job_request request;
    struct array_range array; /* empty for a plain job */
    struct refusal refusal;
};

/* What a script is placed on. All is borrowed. */
struct scene {
    const struct topology *topology;
    const struct candidate *ahead; /* submitted before it, at the same instant */
    int32_t ahead_count;
    int64_t epoch; /* the real time of that instant */
};

/* One file's journey, from its first byte sent to its last. */
struct movement {
    int64_t transfer;
    enum transfer_kind kind;
    char *file;
    int32_t from, to; /* vertices */
    int64_t bytes, start, end;
};

struct placement {
    const struct topology *topology;
    struct grid_options options;
    bool ruled_out; /* the other options do not allow its model; the refusal says why */
    struct refusal refusal;
    struct submission submission;
    struct submission_note *notes; /* of the parser, the submission and place, by line */
    int32_t note_count;
    /* Of the job, or of an array's first member: */
    struct site_verdict *verdicts; /* one for each site, without slowest_file; NULL if not asked */
    char **slowest_files;
    int32_t site;
    enum job_outcome outcome;
    char *reason; /* why it does not succeed; may be NULL */
    int64_t start, end, done;
    struct share *shares;
    int32_t share_count;
    struct movement *movements;
    int32_t movement_count;
    /* Of all members placed: */
    int32_t members_tried, members_ended, members_run;
    int32_t *members_at; /* for each site */
    int64_t last_done;
};

/* The words of --qsub (may be NULL), checked once for all scripts. NULL on failure. */
char **candidate_split_options(const char *text, struct error *err);

/* options are qsub's, and beat the script's; the candidate borrows them and the path. */
void candidate_read(struct candidate *candidate, const char *path, char *const *options);
const char *candidate_name(const struct candidate *candidate);
void candidate_clear(struct candidate *candidate);

/* Always fills the placement, with a refusal if need be. */
void placement_evaluate(struct placement *placement, const struct candidate *candidate,
                        const struct scene *scene, const struct grid_options *options);
void placement_clear(struct placement *placement);

int32_t placement_cores_at(const struct placement *placement, int32_t site);
/* Of a job that is placed: "a", or "a+b" if it is co-allocated. The caller frees it. */
char *placement_sites(const struct placement *placement);

/* Why the site won or lost, as a clause that the caller frees. */
char *placement_explain_site(const struct placement *placement, int32_t site);

/* Both take a placement for each model tried, of which the first is not ruled out. */
void placement_print(const struct candidate *candidate, const struct placement *placements,
                     size_t count);
json_t *placement_json(const struct candidate *candidate, const struct placement *placements,
                       size_t count);

#endif
