#include "lib/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 4, 0))) static void
fill(struct error *err, enum error_code code, int32_t pbs_code, const char *format, va_list args)
{
    if (!err)
        return;
    err->code = code;
    err->pbs_code = pbs_code;
    err->refusal = REFUSAL_OTHER;
    vsnprintf(err->message, sizeof err->message, format, args);
}

int error_set(struct error *err, enum error_code code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fill(err, code, 0, format, args);
    va_end(args);
    return -1;
}

int error_set_pbs(struct error *err, int32_t pbs_code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fill(err, ERR_INVALID, pbs_code, format, args);
    va_end(args);
    return -1;
}

int error_classify(struct error *err, enum refusal_kind refusal, const char *resource)
{
    if (!err)
        return -1;
    err->refusal = refusal;
    snprintf(err->resource, sizeof err->resource, "%s", resource ? resource : "");
    return -1;
}

int error_prefix(struct error *err, const char *format, ...)
{
    if (!err)
        return -1;

    const struct error cause = *err;
    va_list args;

    va_start(args, format);
    fill(err, cause.code, cause.pbs_code, format, args);
    va_end(args);
    const size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof err->message - used, "%s", cause.message);
    err->refusal = cause.refusal;
    return -1;
}
