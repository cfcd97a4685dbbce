/* disruptions.h - the requests that are to go wrong, for a test. They are not stored. */
#ifndef PBSGRID_STATE_DISRUPTIONS_H
#define PBSGRID_STATE_DISRUPTIONS_H

#include <stdint.h>

#define DISRUPTIONS_MAX 64

enum disruption_manner { DISRUPTION_REFUSE, DISRUPTION_HANG, DISRUPTION_LOSE_REPLY };

struct disruption {
    const char *kind; /* interned */
    enum disruption_manner manner;
    int32_t times, error;
};

/* Zero it to start. */
struct disruptions {
    struct disruption pending[DISRUPTIONS_MAX]; /* in the order in which they were asked for */
    int32_t count;
    int64_t clearings; /* a request hangs until this grows */
};

#endif
