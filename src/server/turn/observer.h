/* observer.h - what a live system does with all that happens in its batch system: it stores it,
 * logs it, and passes it on to the moms. */
#ifndef PBSGRID_TURN_OBSERVER_H
#define PBSGRID_TURN_OBSERVER_H

#include "server/state/system.h"

struct batch_observer system_observer(struct system *system);

#endif
