#include "text/wording.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define LINE_WIDTH 100

void add_line(GString *out, const char *label, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    for (char *p = text; *p; p++)
        if (g_ascii_iscntrl(*p))
            *p = '?';
    for (const char *rest = text; *rest; label = "") {
        size_t length = strlen(rest);

        if (length > LINE_WIDTH - LABEL_WIDTH) {
            const char *space = memrchr(rest, ' ', LINE_WIDTH - LABEL_WIDTH + 1);

            length = space ? (size_t)(space - rest) : strcspn(rest, " ");
        }
        g_string_append_printf(out, "%-*s%.*s\n", LABEL_WIDTH, label, (int)length, rest);
        rest += length + (rest[length] == ' ');
    }
}

char *escape_controls(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);

    for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
        if (g_unichar_iscntrl(g_utf8_get_char(c)))
            g_string_append_printf(out, "\\x%02x", g_utf8_get_char(c));
        else
            g_string_append_len(out, c, g_utf8_next_char(c) - c);
    }
    return g_string_free(out, FALSE);
}

struct unit_text count_of(int64_t count)
{
    struct unit_text out;
    size_t length = (size_t)g_snprintf(out.text, sizeof out.text, "%" PRId64, count);

    for (size_t place = length; place > 3; length++) {
        place -= 3;
        memmove(out.text + place + 1, out.text + place, length - place + 1);
        out.text[place] = ',';
    }
    return out;
}

struct unit_text decimal(const char *format, double value)
{
    struct unit_text out;

    g_ascii_formatd(out.text, sizeof out.text, format, value);
    return out;
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

struct unit_text percent_of(double share)
{
    struct unit_text out;

    if (share > 1e-12 && share < 0.0005)
        return (struct unit_text){ "<0.1%" };
    if (share >= 0.9995 && share < 1 - 1e-9)
        return (struct unit_text){ ">99.9%" };
    out = decimal("%.1f", 100 * MAX(share, 0));
    g_strlcat(out.text, "%", sizeof out.text);
    return out;
}

struct unit_text duration_of(double seconds)
{
    return describe_time(llround(CLAMP(seconds * (double)SECOND, 0, (double)TIME_MAX)));
}

struct unit_text size_of(double bytes)
{
    return describe_size(llround(CLAMP(bytes, 0, 4 * (double)BYTES_MAX)));
}

char *describe_replication(const char *replication, const char *eviction)
{
    return !*replication || g_str_equal(replication, "none")
               ? g_strdup("")
               : g_strdup_printf(", replication %.40s, eviction %.40s", replication, eviction);
}
