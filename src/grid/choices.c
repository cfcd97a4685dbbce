#include "grid/state/discipline.h"
#include "grid/state/model.h"

#include <stddef.h>

const struct choice *const models[] = {
    &model_hierarchical.choice,
    &model_central.choice,
    &model_joint.choice,
    &model_distributed.choice,
    NULL,
};

const struct choice *const disciplines[] = {
    &discipline_easy.choice,
    &discipline_fcfs.choice,
    &discipline_conservative.choice,
    &discipline_greedy.choice,
    &discipline_maui.choice,
    &discipline_recorded.choice,
    NULL,
};
