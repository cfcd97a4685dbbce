#include "text/host_list.h"

#include <string.h>

#define SEPARATORS " \t\r\n,"
#define DIGITS "0123456789"
#define MAX_DIGITS 9

/* The names prefix + number + suffix. The texts are borrowed, and not terminated. */
struct range {
    const char *prefix, *suffix;
    int prefix_length, suffix_length;
    int width; /* the least number of digits */
    int32_t first, last;
};

static char *name_in_range(const struct range *range, int32_t number)
{
    return g_strdup_printf("%.*s%0*d%.*s", range->prefix_length, range->prefix, range->width,
                           number, range->suffix_length, range->suffix);
}

/* Returns the number of digits, or 0 when there are none or too many. */
static int read_number(const char *text, int32_t *number)
{
    const size_t length = strspn(text, DIGITS);

    if (length > MAX_DIGITS)
        return 0;
    *number = 0;
    for (size_t i = 0; i < length; i++)
        *number = *number * 10 + (text[i] - '0');
    return (int)length;
}

/* Reads "7" or "01-16" and returns what follows, or NULL. */
static const char *read_bounds(const char *text, struct range *range)
{
    range->width = read_number(text, &range->first);
    if (!range->width)
        return NULL;
    range->last = range->first;
    text += range->width;
    if (*text != '-')
        return text;

    const int length = read_number(text + 1, &range->last);

    return length && range->last >= range->first ? text + 1 + length : NULL;
}

static int append_name(GPtrArray *names, char *name, guint limit, struct error *err)
{
    g_ptr_array_add(names, name);
    if (strlen(name) > HOST_NAME_MAX_LENGTH)
        return error_set(err, ERR_LIMIT, "the name \"%.20s...\" is over the limit of %d bytes",
                         name, HOST_NAME_MAX_LENGTH);
    if (names->len > limit)
        return error_set(err, ERR_LIMIT, "the list is over the limit of %u names", limit);
    return 0;
}

static int refuse_item(const char *item, struct error *err)
{
    return error_set(err, ERR_INVALID,
                     "\"%.100s\" is not a name or a range: write as in n[01-16] or n[1-4,7]", item);
}

static int expand_item(const char *item, GPtrArray *names, guint limit, struct error *err)
{
    const char *open = strchr(item, '[');
    const char *close = strchr(item, ']');

    if (!open && !close)
        return append_name(names, g_strdup(item), limit, err);
    if (!open || !close || close < open || strpbrk(close + 1, "[]"))
        return refuse_item(item, err);

    struct range range = { .prefix = item,
                           .prefix_length = (int)(open - item),
                           .suffix = close + 1,
                           .suffix_length = (int)strlen(close + 1) };

    for (const char *p = open; p != close;) {
        p = read_bounds(p + 1 + strspn(p + 1, " "), &range);
        if (!p || (*p != ',' && p != close))
            return refuse_item(item, err);
        for (int32_t number = range.first; number <= range.last; number++)
            if (append_name(names, name_in_range(&range, number), limit, err) < 0)
                return -1;
    }
    return 0;
}

static size_t item_length(const char *text)
{
    size_t length = 0;

    for (bool inside = false; text[length] && (inside || !strchr(SEPARATORS, text[length]));
         length++)
        inside = text[length] == '[' || (inside && text[length] != ']');
    return length;
}

int host_list_expand(const char *text, GPtrArray *names, guint limit, struct error *err)
{
    for (text += strspn(text, SEPARATORS); *text; text += strspn(text, SEPARATORS)) {
        const size_t length = item_length(text);
        g_autofree char *item = g_strndup(text, length);

        if (expand_item(item, names, limit, err) < 0)
            return -1;
        text += length;
    }
    return 0;
}

bool host_list_can_hold(const char *name)
{
    return !strpbrk(name, SEPARATORS "[]") && strlen(name) <= HOST_NAME_MAX_LENGTH;
}

/* The range of the leading names that count up in the number at offset. Returns their count. */
static size_t range_at(const char *const *names, size_t count, size_t offset, struct range *range)
{
    size_t taken = 1;

    *range = (struct range){ .prefix = names[0], .prefix_length = (int)offset };
    range->width = read_number(names[0] + offset, &range->first);
    range->last = range->first;
    range->suffix = names[0] + offset + range->width;
    range->suffix_length = (int)strlen(range->suffix);
    for (; range->width && taken < count && range->last < 999999999; taken++, range->last++) {
        g_autofree char *next = name_in_range(range, range->last + 1);

        if (strcmp(next, names[taken]) != 0)
            break;
    }
    return taken;
}

/* Appends one item, and returns how many names it stands for. Any number in a name may be the one
 * that counts up, as in r1n07.ib0. */
static size_t append_item(GString *list, const char *const *names, size_t count)
{
    const char *name = names[0];

    for (size_t at = strcspn(name, DIGITS); name[at]; at += strcspn(name + at, DIGITS)) {
        struct range range;
        const size_t taken = range_at(names, count, at, &range);

        if (taken > 1) {
            g_string_append_printf(list, "%.*s[%0*d-%0*d]%s", range.prefix_length, name,
                                   range.width, range.first, range.width, range.last, range.suffix);
            return taken;
        }
        at += strspn(name + at, DIGITS);
    }
    g_string_append(list, name);
    return 1;
}

char *host_list_format(const char *const *names, size_t count)
{
    GString *list = g_string_new(NULL);

    for (size_t done = 0; done < count;) {
        if (done)
            g_string_append_c(list, ' ');
        done += append_item(list, names + done, count - done);
    }
    return g_string_free(list, FALSE);
}
