/* placement.h - a candidate's fate under one set of options. Times count from its submission. */
#ifndef PBSGRID_PLACE_PLACEMENT_H
#define PBSGRID_PLACE_PLACEMENT_H

#include "base/array.h"
#include "place/scene.h"

/* Of a larger array only the first member is placed. */
#define PLACE_MAX_MEMBERS 10000

/* One file's journey, from its first byte sent to its last. */
struct placed_transfer {
    int64_t id;
    enum transfer_kind kind;
    char *file;
    int32_t from, to; /* vertices */
    int64_t bytes, start, end;
};

struct placement {
    const struct topology *topology;
    struct grid_options options;
    bool ruled_out; /* the other options do not allow its model; the refusal says why */
    struct script_refusal refusal;
    struct submission submission;
    LIST_OF(struct submission_note) notes; /* of the parser, the submission and place, by line */
    int64_t first_id, zero; /* in the engine: of its first member, and the time of submission */
    /* Of the job, or of an array's first member: */
    struct site_verdict *verdicts; /* one for each site, without slowest_file; NULL if not asked */
    char **slowest_files;
    int64_t expected; /* when the scheduler took it to be done, at the site that it got */
    int32_t site;
    enum job_outcome outcome;
    char *reason; /* why it does not succeed; may be NULL */
    int64_t staged, start, limit, end, done;
    struct share *shares;
    int32_t share_count;
    LIST_OF(struct placed_transfer) transfers;
    /* Of all members placed: */
    int32_t members_tried, members_run;
    int32_t *members_at; /* for each site */
    int64_t last_done;
};

/* Always fills the placement, with a refusal if need be. */
void placement_evaluate(struct placement *placement, const struct candidate *candidate,
                        const struct scene *scene, const struct grid_options *options);
void placement_clear(struct placement *placement);

/* Such a job waits at the centre, and the policy sees only the sites with room at its turn. */
bool placement_waits_centrally(const struct placement *placement);

int32_t placement_cores_at(const struct placement *placement, int32_t site);
/* Of a job that is placed: "a", or "a+b" if it is co-allocated. The caller frees it. */
char *placement_sites(const struct placement *placement);

#endif
