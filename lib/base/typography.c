#include "lib/base/typography.h"

#include <string.h>

static const struct lookalike lookalikes[] = {
    { "\u2013", "an en dash (U+2013)", '-' },
    { "\u2014", "an em dash (U+2014)", '-' },
    { "\u2010", "a typographic hyphen (U+2010)", '-' },
    { "\u2011", "a no-break hyphen (U+2011)", '-' },
    { "\u2212", "a minus sign (U+2212)", '-' },
    { "\u2018", "a curly quote (U+2018)", '\'' },
    { "\u2019", "a curly quote (U+2019)", '\'' },
    { "\u201c", "a curly quote (U+201C)", '"' },
    { "\u201d", "a curly quote (U+201D)", '"' },
    { "\u00a0", "a no-break space (U+00A0)", ' ' },
    { "\u202f", "a narrow no-break space (U+202F)", ' ' },
    { "\u3000", "an ideographic space (U+3000)", ' ' },
    { "\u200b", "a zero-width space (U+200B)", ' ' },
    { NULL, NULL, 0 },
};

const struct lookalike *lookalike_at(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return NULL;
    for (const struct lookalike *known = lookalikes; known->bytes; known++)
        if (strncmp(text, known->bytes, strlen(known->bytes)) == 0)
            return known;
    return NULL;
}

const struct lookalike *lookalike_in(const char *text)
{
    const struct lookalike *found = NULL;

    for (; *text && !found; text++)
        found = lookalike_at(text);
    return found;
}

int lookalike_refuse(const struct lookalike *found, struct error *err)
{
    const char *meant = found->plain == '-' ? "hyphen" : found->plain == ' ' ? "space" : "quote";

    return error_set(err, ERR_INVALID, "%s stands where a plain %s belongs: retype it as [%c]",
                     found->name, meant, found->plain);
}
