/* workflow.h - where and when the tasks of a workflow or a job table would run. */
#ifndef PBSGRID_PLACE_WORKFLOW_H
#define PBSGRID_PLACE_WORKFLOW_H

#include "engine/options.h"
#include "place/scene.h"
#include "workload/workload.h"

struct task_fate {
    int32_t site; /* NONE if it never ran */
    int64_t released, staged, start, end;
    int64_t fetched; /* bytes that came from other sites */
    const char *reason;
};

/* The workflow under one model. Times count from its first submission. */
struct workflow_attempt {
    const struct workload *workload;
    struct grid_options options;
    bool allowed, simulated;
    struct error cause; /* why it is not placed; empty if it is */
    struct task_fate *fates;
    GStringChunk *reasons;
    int64_t zero; /* the time of that submission in the engine */
    int64_t done, moved;
};

struct workflow_placement {
    const char *path;            /* borrowed */
    const struct topology *grid; /* borrowed */
    struct workload *workload;   /* NULL if the file was refused; each attempt has the cause */
    struct error refusal;
    struct workflow_attempt *attempts;
    size_t count;
};

/* Tries the options' model or, if count is above 1, the first so many. Always fills the placement.
 * Returns whether every task ran under some model. */
bool workflow_placement_evaluate(struct workflow_placement *placement, const char *path,
                                 const struct scene *scene, const struct grid_options *options,
                                 size_t count);
void workflow_placement_clear(struct workflow_placement *placement);

bool workflow_attempt_placed(const struct workflow_attempt *attempt);

#endif
