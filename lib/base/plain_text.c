#include "lib/base/plain_text.h"

#define PROBE_BYTES 128

bool begins_as_text(const char *head, size_t length)
{
    size_t start = 0;

    while (start < length && !head[start])
        start++;
    for (size_t i = start; i < length && i < start + PROBE_BYTES && head[i] != '\n'; i++)
        if (!head[i])
            return false;
    return true;
}
