/* The lines of maui.cfg that have keys: those of credentials and of standing reservations. */
#include "gridfile/maui_reader.h"
#include "gridfile/policy_xml.h"
#include "resource/reserved_nodes.h"

#include <inttypes.h>
#include <string.h>

#define KINDS "USERCFG GROUPCFG CLASSCFG ACCOUNTCFG QOSCFG SRCFG"
enum { KIND_STANDING = CREDENTIAL_KINDS };
enum { FLAG_PREEMPTOR = 1, FLAG_PREEMPTEE = 2 };

/* Which times count is known only with the period, and that may come last. */
struct standing {
    struct reservation reservation;
    int64_t times[4]; /* in the order of TIME_KEYS */
    int64_t line;
    GHashTable *lists; /* a field of names -> a GString of them so far */
};
#define TIME_KEYS "STARTTIME ENDTIME WSTARTTIME WENDTIME"

struct keyed {
    const char *kind, *index, *key, *value;
};

int maui_leave_out(struct maui_reader *reader, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_hash_table_add(reader->named, name))
        g_ptr_array_add(reader->config->left_out,
                        g_strdup_printf("%s (line %" PRId64 ")", name, reader->line));
    return 0;
}

const struct field *maui_field(const struct field *fields, const char *name)
{
    for (const struct field *field = fields; field->name; field++)
        if (field->maui && g_ascii_strcasecmp(field->maui, name) == 0)
            return field;
    return NULL;
}

/* ---- Credentials ---- */

static guint read_flags(struct maui_reader *reader, struct keyed item)
{
    g_auto(GStrv) words = g_strsplit_set(item.value, ",:;", -1);
    guint flags = 0;

    for (char **word = words; *word; word++) {
        const int32_t place = word_place("PREEMPTOR PREEMPTEE", *word);

        if (place < 0)
            maui_leave_out(reader, "%s %s=%s", item.kind, item.key, *word);
        else
            flags |= 1U << place;
    }
    return flags;
}

static void set_flags(struct credential_policy *credential, guint flags)
{
    credential->preemptor |= (flags & FLAG_PREEMPTOR) != 0;
    credential->preemptee |= (flags & FLAG_PREEMPTEE) != 0;
}

static bool takes_flags(enum credential_kind kind, const char *name, const char *key)
{
    return name && ((kind == CREDENTIAL_QUEUE && word_place("JOBFLAGS FLAGS", key) >= 0) ||
                    (kind == CREDENTIAL_QOS && word_place("QFLAGS FLAGS", key) >= 0));
}

static int read_credential_key(struct maui_reader *reader, enum credential_kind kind,
                               struct keyed item)
{
    struct site_policy *policy = reader->config->policy;
    const struct field *field = maui_field(credential_fields, item.key);
    const char *name = g_str_equal(item.index, "DEFAULT") ? NULL : item.index;
    const bool is_qdef = g_str_equal(item.key, "QDEF");
    /* A mark after a QDEF narrows the QOS that jobs may ask for. */
    g_autofree char *value = g_strndup(item.value, strcspn(item.value, is_qdef ? "&^" : ""));

    if (kind == CREDENTIAL_QUEUE && !name)
        return maui_leave_out(reader, "CLASSCFG[DEFAULT], which Maui ignores too");
    if (takes_flags(kind, name, item.key)) {
        set_flags(site_policy_credential(policy, kind, name), read_flags(reader, item));
        return 0;
    }
    if (!field || (is_qdef && kind == CREDENTIAL_QOS) ||
        (g_str_equal(item.key, "ADEF") && kind > CREDENTIAL_GROUP))
        return maui_leave_out(reader, "%s %s", item.kind, item.key);
    if (!g_str_equal(value, item.value))
        maui_leave_out(reader, "the mark in QDEF=%s", item.value);
    return field_parse(field, value, site_policy_credential(policy, kind, name), policy,
                       reader->err);
}

/* ---- Standing reservations ---- */

static void free_list(gpointer list)
{
    g_string_free(list, true);
}

void maui_standing_free(gpointer pointer)
{
    struct standing *standing = pointer;

    g_hash_table_unref(standing->lists);
    g_free(standing);
}

static struct standing *standing_named(struct maui_reader *reader, const char *name)
{
    struct standing *standing = g_hash_table_lookup(reader->standing, name);

    if (standing)
        return standing;
    standing = g_new(struct standing, 1);
    *standing = (struct standing){ { .name = site_policy_keep(reader->config->policy, name),
                                     .when = { RECUR_DAILY, .days = EVERY_DAY },
                                     .depth = USUAL_RESERVATION_DEPTH },
                                   .line = reader->line,
                                   .lists = g_hash_table_new_full(NULL, NULL, NULL, free_list) };
    g_hash_table_insert(reader->standing, (char *)standing->reservation.name, standing);
    g_ptr_array_add(reader->standing_in_order, standing);
    return standing;
}

static void add_name(struct standing *standing, const struct field *field, const char *name)
{
    GString *list = g_hash_table_lookup(standing->lists, field);

    if (!list)
        g_hash_table_insert(standing->lists, (gpointer)field, list = g_string_new(NULL));
    g_string_append_printf(list, "%s,", name);
}

static int read_hosts(struct maui_reader *reader, const struct field *field, const char *value,
                      struct standing *standing)
{
    g_auto(GStrv) patterns = g_strsplit(g_str_equal(value, "ALL") ? "." : value, ",", -1);

    for (char **pattern = patterns; *pattern; pattern++) {
        if (host_pattern_check(*pattern, reader->err) < 0)
            return -1;
        add_name(standing, field, *pattern);
    }
    return 0;
}

/* A mark after a name says how much its jobs like the reservation. */
static int read_access_list(struct maui_reader *reader, const struct field *field,
                            struct keyed item, struct standing *standing)
{
    g_auto(GStrv) names = g_strsplit_set(item.value, ",:", -1);

    for (char **name = names; *name; name++) {
        char *last = *name + MAX(strlen(*name), 1) - 1;

        if (strpbrk(*name, "!&*~")) {
            maui_leave_out(reader, "SRCFG %s=%s", item.key, *name);
            continue;
        }
        if (*last == '-' || *last == '=')
            maui_leave_out(reader, "the affinity in SRCFG %s=%s", item.key, *name);
        if (*last && strchr("+-=", *last))
            *last = '\0';
        add_name(standing, field, *name);
    }
    return 0;
}

static int read_period(struct maui_reader *reader, const char *value, struct recurring_span *when)
{
    static const enum recurrence periods[] = { RECUR_DAILY, RECUR_WEEKLY, RECUR_ALWAYS };
    const int32_t place = word_choose(
        "DAY WEEK INFINITY", word_place("INFINITE", value) < 0 ? value : "INFINITY", reader->err);

    if (place >= 0)
        when->recurrence = periods[place];
    return MIN(place, 0);
}

static int read_standing_key(struct maui_reader *reader, struct keyed item)
{
    struct standing *standing = standing_named(reader, item.index);
    struct reservation *reservation = &standing->reservation;
    const struct field *field = maui_field(reservation_fields, item.key);
    const int32_t time = word_place(TIME_KEYS, item.key);

    if (time >= 0) {
        if (parse_time(item.value, &standing->times[time], reader->err) < 0)
            return -1;
        if (standing->times[time] > 7 * DAY)
            return error_set(reader->err, ERR_INVALID, "%s is more than a week", item.value);
        return 0;
    }
    if (g_str_equal(item.key, "PERIOD"))
        return read_period(reader, item.value, &reservation->when);
    if (g_str_equal(item.key, "DAYS"))
        return field_parse(&days_field, item.value, &reservation->when, NULL, reader->err);
    if (g_str_equal(item.key, "HOSTLIST"))
        return read_hosts(reader, field, item.value, standing);
    if (field && field->type == FIELD_NAMES)
        return read_access_list(reader, field, item, standing);
    if (field)
        return field_parse(field, item.value, reservation, reader->config->policy, reader->err);
    if (g_str_equal(item.key, "ACCESS") && word_place("DEDICATED", item.value) == 0)
        return 0;
    return maui_leave_out(reader, "SRCFG %s", item.key);
}

static void finish_standing(struct maui_reader *reader, struct standing *standing)
{
    struct recurring_span *when = &standing->reservation.when;
    const bool weekly = when->recurrence == RECUR_WEEKLY;
    const int64_t period = weekly ? 7 * DAY : DAY;
    const int64_t *times = &standing->times[weekly ? 2 : 0];

    for (const struct field *field = reservation_fields; field->name; field++) {
        const GString *list = g_hash_table_lookup(standing->lists, field);

        if (list)
            field_parse(field, list->str, &standing->reservation, reader->config->policy, NULL);
    }
    reader->line = standing->line;
    if (weekly && (standing->times[0] || standing->times[1]))
        maui_leave_out(reader, "STARTTIME and ENDTIME of a week, which Maui ignores too");
    if (when->recurrence != RECUR_DAILY)
        when->days = EVERY_DAY;
    if (when->recurrence != RECUR_ALWAYS) {
        when->start = times[0] % period;
        when->end = times[1] % period ? times[1] % period : period;
    }
    if (standing->reservation.host_patterns)
        LIST_APPEND(reader->config->policy->reservations, standing->reservation);
    else
        maui_leave_out(reader, "SRCFG[%s], which has no HOSTLIST", standing->reservation.name);
}

/* ---- A line ---- */

static int read_key(struct maui_reader *reader, int32_t kind, struct keyed item, const char *word)
{
    const char *equals = strchr(word, '=');

    if (!equals || equals == word || !equals[1])
        return error_set(reader->err, ERR_INVALID, "\"%s\" is not KEY=value", word);

    g_autofree char *key = g_strndup(word, (gsize)(equals - word));

    /* Brackets may hold a user's name. */
    for (char *letter = key; *letter && *letter != '['; letter++)
        *letter = g_ascii_toupper(*letter);
    item.key = key;
    item.value = equals + 1;
    if ((kind == KIND_STANDING ? read_standing_key(reader, item)
                               : read_credential_key(reader, (enum credential_kind)kind, item)) < 0)
        return error_prefix(reader->err, "%s: ", key);
    return 0;
}

int maui_read_keys(struct maui_reader *reader, const char *kind, const char *index,
                   const char *words)
{
    const int32_t place = word_place(KINDS, kind);

    if (place < 0)
        return 1;
    if (!*index)
        return error_set(reader->err, ERR_INVALID, "it needs a name, as in %s[name]", kind);

    /* White space may stand beside an equals sign or a comma. */
    g_auto(GStrv) list = g_regex_split_simple("(?<![=,\\s])\\s++(?![=,])", words, G_REGEX_RAW, 0);

    for (char **word = list; *word; word++) {
        g_auto(GStrv) bits = g_strsplit_set(*word, " \t", -1);
        g_autofree char *joined = g_strjoinv("", bits);

        if (*joined &&
            read_key(reader, place, (struct keyed){ .kind = kind, .index = index }, joined) < 0)
            return -1;
    }
    return 0;
}

void maui_finish_keys(struct maui_reader *reader)
{
    struct site_policy *policy = reader->config->policy;

    for (guint i = 0; i < reader->standing_in_order->len; i++)
        finish_standing(reader, reader->standing_in_order->pdata[i]);
    for (int32_t i = 0; i < policy->credentials.count; i++)
        policy->credentials.items[i].from_maui = true;
    for (int32_t i = 0; i < policy->reservations.count; i++)
        policy->reservations.items[i].from_maui = true;
}
