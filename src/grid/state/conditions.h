/* conditions.h - which sites, nodes, storage and links are up. */
#ifndef PBSGRID_STATE_CONDITIONS_H
#define PBSGRID_STATE_CONDITIONS_H

#include "grid/state/grid.h"

struct conditions {
    uint8_t *own[ELEMENT_KINDS]; /* each element's enum condition, whatever its site's is */
    int32_t impaired;            /* how many are not up */
    int64_t era;                 /* counts the changes, from 1 */
};

struct conditions *conditions_create(const struct topology *topology);
void conditions_destroy(struct conditions *conditions);

static inline bool conditions_all_up(const struct grid *grid)
{
    return grid->conditions->impaired == 0;
}

/* Counting that of its site, or of the sites at a link's ends. */
enum condition condition_of(const struct grid *grid, enum element element, int32_t index);

/* Both only note it: after any number of them, faults_apply_conditions must follow. The first
 * emits a record if that is a change; the second is for what the driver knows already. */
void condition_set(struct grid *grid, enum element element, int32_t index,
                   enum condition condition);
void condition_restore(struct grid *grid, enum element element, int32_t index,
                       enum condition condition);

#endif
