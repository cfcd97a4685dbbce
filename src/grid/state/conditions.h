/* conditions.h - which sites, nodes, storage and links are up, and what follows when that changes.
 */
#ifndef PBSGRID_STATE_CONDITIONS_H
#define PBSGRID_STATE_CONDITIONS_H

#include "grid/state/grid.h"

/* Counting that of its site, or of the sites at a link's ends. */
enum condition condition_of(const struct grid *grid, enum element element, int32_t index);

/* Only notes it: after any number of these, conditions_apply must follow. */
void condition_set(struct grid *grid, enum element element, int32_t index,
                   enum condition condition);

/* Brings the nodes, routes and replicas that schedulers see in line with the conditions. */
void conditions_apply(struct grid *grid);

/* Cancels what the conditions no longer allow, and has it planned again. */
void conditions_review(struct grid *grid);

#endif
