#include "lib/script/job_request.h"

#include <stdarg.h>
#include <stdio.h>

#define MAX_WARNINGS 50

void job_request_warn(struct job_request *request, int32_t line, const char *format, ...)
{
    char text[512];
    va_list args;

    if (request->warnings.count > MAX_WARNINGS)
        return;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);

    const bool last = request->warnings.count == MAX_WARNINGS;
    struct attribute *warning = attributes_append(&request->warnings, "warning", NULL,
                                                  last ? "further warnings are left out" : text);

    if (warning)
        warning->line = line;
}

void job_request_clear(struct job_request *request)
{
    attributes_clear(&request->attributes);
    attributes_clear(&request->variables);
    attributes_clear(&request->settings);
    attributes_clear(&request->warnings);
    *request = (struct job_request){ 0 };
}
