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

/* What a refusal is, where a dialect has words of its own that its number alone does not decide. */
enum refusal_kind {
    REFUSAL_OTHER,
    REFUSAL_RESOURCE_VALUE, /* of the error's resource */
    REFUSAL_OF_RESOURCE,    /* the error's resource has no place where it stands */
    REFUSAL_NO_FEASIBLE_NODES,
    REFUSAL_UNKNOWN_ATTRIBUTE,
    REFUSAL_ARRAY_LIMIT,
};

struct error {
    enum error_code code;
    int32_t pbs_code; /* the PBSE_* number where Torque has one for this cause, else 0 */
    enum refusal_kind refusal;
    char resource[32];
    char message[1024]; /* names the object and the offending value */
};

/* Each of these accepts a NULL err, and returns -1. */
int error_set(struct error *err, enum error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
int error_set_pbs(struct error *err, int32_t pbs_code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Says what the refusal in err is. resource may be NULL. */
int error_classify(struct error *err, enum refusal_kind refusal, const char *resource);

/* Puts context, such as "FILE:LINE: ", before the message. */
int error_prefix(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
