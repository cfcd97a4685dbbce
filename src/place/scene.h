/* scene.h - the grid that something is placed on, and what is ahead of it there. */
#ifndef PBSGRID_PLACE_SCENE_H
#define PBSGRID_PLACE_SCENE_H

#include "batch/jobs/batch.h"
#include "batch/request/submission.h"
#include "engine/engine.h"
#include "place/candidate.h"
#include "study/study.h"

/* All is borrowed. */
struct scene {
    const struct topology *topology;
    const struct study *load;      /* replayed up to its last submission first; may be NULL */
    const struct candidate *ahead; /* submitted before it, at the same instant */
    int32_t ahead_count;
    int64_t epoch; /* the real time of that instant */
};

/* What comes behind all that. */
struct newcomer {
    int32_t id_count; /* kept for it, from scene_first_id on */
    int (*arrive)(struct batch *batch, void *context, struct error *err);
    void (*record)(const struct record *record, void *context); /* of others' jobs too */
    void *context;
    const struct reaction *reaction; /* read once it has arrived; may be NULL */
};

int32_t scene_first_id(const struct scene *scene);

/* Runs everything to its end, on a batch system such as "pbsgrid up" would make. */
int scene_play(const struct scene *scene, const struct grid_options *options,
               const struct newcomer *newcomer, struct error *err);

/* Submits the job, or the members of the range, without its holds. */
int scene_submit(struct submission *submission, const struct candidate *candidate,
                 const struct array_range *range, const struct scene *scene, struct batch *batch,
                 struct error *err);

#endif
