/* place_output.h - what "pbsgrid place" found, in words or as JSON. */
#ifndef PBSGRID_PBSGRID_PLACE_OUTPUT_H
#define PBSGRID_PBSGRID_PLACE_OUTPUT_H

#include "place/placement.h"
#include "place/workflow.h"

#include <jansson.h>

/* Both take a placement for each model tried, of which the first is not ruled out. */
void placement_print(const struct candidate *candidate, const struct placement *placements,
                     size_t count);
json_t *placement_json(const struct candidate *candidate, const struct placement *placements,
                       size_t count);

void workflow_placement_print(const struct workflow_placement *placement);
json_t *workflow_placement_json(const struct workflow_placement *placement);

#endif
