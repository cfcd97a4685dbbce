/* progress.h - lets long work say how far it is, without printing. */
#ifndef PBSGRID_TEXT_PROGRESS_H
#define PBSGRID_TEXT_PROGRESS_H

#include <stdint.h>

/* report may be NULL. It is called often; total is 0 when it is not known. */
struct progress {
    void (*report)(const char *what, int64_t done, int64_t total, void *context);
    void *context;
};

#endif
