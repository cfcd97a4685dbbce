#include "lib/base/dialect.h"

#include <string.h>

static const char *const names[] = { [DIALECT_TORQUE] = "torque", [DIALECT_OPENPBS] = "openpbs" };

const char *dialect_name(enum dialect dialect)
{
    return names[dialect];
}

int dialect_parse(const char *name, enum dialect *dialect, struct error *err)
{
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0) {
            *dialect = (enum dialect)i;
            return 0;
        }
    return error_set(err, ERR_USAGE, "--dialect takes torque or openpbs, not \"%s\"", name);
}
