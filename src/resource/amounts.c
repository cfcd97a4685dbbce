#include "resource/amounts.h"

#include "lib/base/units.h"

#include <inttypes.h>
#include <string.h>

#define SEPARATORS " :"

bool amounts_next(const char *list, struct amount *amount)
{
    for (const char *at = amount->next ? amount->next : list; at && *at;) {
        const char *entry = at + strspn(at, SEPARATORS);
        const char *equals = entry + strcspn(entry, "=" SEPARATORS);
        struct unit_text value;

        at = entry + strcspn(entry, SEPARATORS);
        if (*equals != '=' || at - equals > (ptrdiff_t)sizeof value.text)
            continue;
        g_strlcpy(value.text, equals + 1, (gsize)(at - equals));
        *amount = (struct amount){ entry, (size_t)(equals - entry), 0, at };
        if (parse_size(value.text, &amount->value, NULL) == 0)
            return true;
    }
    return false;
}

bool amount_is_of(const struct amount *amount, const char *name)
{
    return strncmp(name, amount->name, amount->name_length) == 0 && !name[amount->name_length];
}

int64_t amounts_of(const char *list, const char *name)
{
    int64_t sum = 0;

    for (struct amount amount = { 0 }; amounts_next(list, &amount);)
        if (amount_is_of(&amount, name))
            sum = MIN(sum + amount.value, BYTES_MAX);
    return sum;
}

void amounts_append(GString *list, const char *name, int64_t value)
{
    g_string_append_printf(list, "%s%s=%" PRId64, list->len ? " " : "", name, value);
}
