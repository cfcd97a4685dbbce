/* error.h - the caller supplies the storage; libraries explain, and only programs print or exit. */
#ifndef PBSGRID_BASE_ERROR_H
#define PBSGRID_BASE_ERROR_H

#include <stdint.h>

enum error_code {
    ERR_NONE,
    ERR_INVALID, /* bad input */
    ERR_USAGE,   /* a bad option or combination of options */
    ERR_LIMIT,   /* past a stated limit */
    ERR_STATE,   /* the object is unknown, or in no state for this */
    ERR_SYSTEM,  /* the operating system or a library failed */
};

struct error {
    enum error_code code;
    int32_t pbs_code;   /* the PBSE_* number where Torque has one for this cause, else 0 */
    char message[1024]; /* names the object and the offending value */
};

/* Each of these accepts a NULL err, and returns -1. */
int error_set(struct error *err, enum error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
int error_set_pbs(struct error *err, int32_t pbs_code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts context, such as "FILE:LINE: ", before the message. */
int error_prefix(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
