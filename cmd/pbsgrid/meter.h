/* meter.h - a line of progress on standard error, if that is a terminal and the work is slow. */
#ifndef PBSGRID_METER_H
#define PBSGRID_METER_H

#include "text/progress.h"

#include <stdbool.h>

struct meter {
    int64_t next_update;
    bool shown;
};

struct progress meter_start(struct meter *meter);
void meter_erase(struct meter *meter);

#endif
