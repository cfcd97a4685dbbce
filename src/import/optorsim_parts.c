#include "import/optorsim_parts.h"

#define NUMBER_MAX 1e12

int optorsim_number(const char *word, double *number, struct error *err)
{
    char *end;

    if (!word)
        return error_set(err, ERR_INVALID, "a number is missing");
    *number = g_ascii_strtod(word, &end);
    if (end == word || *end || !(*number >= 0 && *number <= NUMBER_MAX))
        return error_set(err, ERR_INVALID, "\"%.40s\" is not a number from 0 to %g", word,
                         NUMBER_MAX);
    return 0;
}

int64_t optorsim_scaled(double number, int64_t unit)
{
    return number > 0 ? MAX((int64_t)(number * (double)unit + 0.5), 1) : 0;
}
