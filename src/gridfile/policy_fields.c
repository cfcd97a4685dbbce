#include "gridfile/policy_fields.h"

#include "lib/base/suggestion.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DAY_NAMES "sun mon tue wed thu fri sat"
#define FULL_DAY_NAMES "sunday monday tuesday wednesday thursday friday saturday"
#define MAX_WEIGHT 1e15
#define MAX_AMOUNT (INT64_C(1) << 53)
#define MAX_PERIODS 1000

#define IN(type, member) .offset = offsetof(struct type, member)
#define WEIGHT(name, maui, which) \
    { \
        name, maui, FIELD_WEIGHT, IN(site_policy, priority.weights[which]) \
    }
#define MOST(name, maui, which) \
    { \
        name, maui, FIELD_LEVELS, IN(credential_policy, most[which]) \
    }

const struct field priority_fields[] = {
    WEIGHT("service", "SERVICEWEIGHT", WEIGHT_SERVICE),
    WEIGHT("queue-time", "QUEUETIMEWEIGHT", WEIGHT_QUEUE_TIME),
    WEIGHT("expansion", "XFACTORWEIGHT", WEIGHT_EXPANSION),
    WEIGHT("credential", "CREDWEIGHT", WEIGHT_CREDENTIAL),
    WEIGHT("user", "USERWEIGHT", WEIGHT_USER),
    WEIGHT("group", "GROUPWEIGHT", WEIGHT_GROUP),
    WEIGHT("queue", "CLASSWEIGHT", WEIGHT_QUEUE),
    WEIGHT("account", "ACCOUNTWEIGHT", WEIGHT_ACCOUNT),
    WEIGHT("qos", "QOSWEIGHT", WEIGHT_QOS),
    WEIGHT("fair-share", "FSWEIGHT", WEIGHT_FAIR_SHARE),
    WEIGHT("user-share", "FSUSERWEIGHT", WEIGHT_USER_SHARE),
    WEIGHT("group-share", "FSGROUPWEIGHT", WEIGHT_GROUP_SHARE),
    WEIGHT("queue-share", "FSCLASSWEIGHT", WEIGHT_QUEUE_SHARE),
    WEIGHT("account-share", "FSACCOUNTWEIGHT", WEIGHT_ACCOUNT_SHARE),
    WEIGHT("qos-share", "FSQOSWEIGHT", WEIGHT_QOS_SHARE),
    WEIGHT("resource", "RESWEIGHT", WEIGHT_RESOURCE),
    WEIGHT("nodes", "NODEWEIGHT", WEIGHT_NODES),
    WEIGHT("cores", "PROCWEIGHT", WEIGHT_CORES),
    WEIGHT("walltime", "WALLTIMEWEIGHT", WEIGHT_WALLTIME),
    { "negative", "ENABLENEGJOBPRIORITY", FIELD_FLAG, IN(site_policy, priority.negative) },
    { "fitted", NULL, FIELD_FLAG, IN(site_policy, priority.fitted) },
    { 0 },
};

const struct field fair_share_fields[] = {
    { "usage", "FSPOLICY", FIELD_WORD, IN(site_policy, fair_share.metric),
      .words = "none cores equivalent", .maui_words = "NONE DEDICATEDPS DEDICATEDPES" },
    { "interval", "FSINTERVAL", FIELD_TIME, IN(site_policy, fair_share.interval), SECOND },
    { "depth", "FSDEPTH", FIELD_COUNT, IN(site_policy, fair_share.depth), 1, FAIR_SHARE_MAX_DEPTH },
    { "decay", "FSDECAY", FIELD_FRACTION, IN(site_policy, fair_share.decay) },
    { "fitted", NULL, FIELD_FLAG, IN(site_policy, fair_share.fitted) },
    { 0 },
};

const struct field scheduler_fields[] = {
    { "poll", "RMPOLLINTERVAL", FIELD_TIME, IN(site_policy, pass.poll), SECOND },
    { "backfill", "BACKFILLPOLICY", FIELD_WORD, IN(site_policy, pass.backfill),
      .words = "first-fit best-fit none", .maui_words = "FIRSTFIT BESTFIT NONE" },
    { "backfill-metric", "BACKFILLMETRIC", FIELD_WORD, IN(site_policy, pass.metric),
      .words = "cores seconds core-seconds", .maui_words = "PROCS SECONDS PROCSECONDS" },
    { "backfill-depth", "BACKFILLDEPTH", FIELD_COUNT, IN(site_policy, pass.backfill_depth), 0,
      INT32_MAX },
    { "reservation-depth", "RESERVATIONDEPTH", FIELD_COUNT, IN(site_policy, pass.reservation_depth),
      0, INT32_MAX },
    { "node-order", "NODEALLOCATIONPOLICY", FIELD_WORD, IN(site_policy, pass.node_order),
      .words = "last-available first-available least-memory",
      .maui_words = "LASTAVAILABLE FIRSTAVAILABLE MINRESOURCE" },
    { "exact-nodes", "JOBNODEMATCHPOLICY", FIELD_FLAG, IN(site_policy, pass.exact_nodes),
      .maui_words = "NONE EXACTNODE" },
    { "whole-nodes", "NODEACCESSPOLICY", FIELD_FLAG, IN(site_policy, pass.whole_nodes),
      .maui_words = "SHARED SINGLEJOB" },
    { 0 },
};

const struct field preemption_fields[] = {
    { "by", "PREEMPTPOLICY", FIELD_WORD, IN(site_policy, preemption), .words = "requeue suspend",
      .maui_words = "REQUEUE SUSPEND" },
    { 0 },
};

const struct field credential_fields[] = {
    { "priority", "PRIORITY", FIELD_NUMBER, IN(credential_policy, priority), -MAX_AMOUNT,
      MAX_AMOUNT },
    { "target", "FSTARGET", FIELD_TARGET, .offset = 0 },
    MOST("jobs", "MAXJOB", MOST_JOBS),
    MOST("cores", "MAXPROC", MOST_CORES),
    MOST("nodes", "MAXNODE", MOST_NODES),
    MOST("core-seconds", "MAXPS", MOST_CORE_SECONDS),
    MOST("waiting", "MAXIJOB", MOST_WAITING),
    { "default-account", "ADEF", FIELD_TEXT, IN(credential_policy, default_account) },
    { "default-qos", "QDEF", FIELD_TEXT, IN(credential_policy, default_qos) },
    { "preempts", NULL, FIELD_FLAG, IN(credential_policy, preemptor) },
    { "preemptible", NULL, FIELD_FLAG, IN(credential_policy, preemptee) },
    { "wide-alone", NULL, FIELD_FLAG, IN(credential_policy, wide_alone) },
    { "maui", NULL, FIELD_FLAG, IN(credential_policy, from_maui) },
    { "fitted", NULL, FIELD_FLAG, IN(credential_policy, fitted) },
    { 0 },
};

const struct field reservation_fields[] = {
    { "name", NULL, FIELD_TEXT, IN(reservation, name) },
    { "owner", NULL, FIELD_TEXT, IN(reservation, owner) },
    { "hosts", NULL, FIELD_NAMES, IN(reservation, hosts) },
    { "host-patterns", "HOSTLIST", FIELD_NAMES, IN(reservation, host_patterns) },
    { "users", "USERLIST", FIELD_NAMES, IN(reservation, admits[CREDENTIAL_USER]) },
    { "groups", "GROUPLIST", FIELD_NAMES, IN(reservation, admits[CREDENTIAL_GROUP]) },
    { "queues", "CLASSLIST", FIELD_NAMES, IN(reservation, admits[CREDENTIAL_QUEUE]) },
    { "accounts", "ACCOUNTLIST", FIELD_NAMES, IN(reservation, admits[CREDENTIAL_ACCOUNT]) },
    { "qos", "QOSLIST", FIELD_NAMES, IN(reservation, admits[CREDENTIAL_QOS]) },
    { "max-overlap", "MAXTIME", FIELD_TIME, IN(reservation, max_overlap) },
    { "depth", "DEPTH", FIELD_COUNT, IN(reservation, depth), 1, MAX_PERIODS },
    { "maui", NULL, FIELD_FLAG, IN(reservation, from_maui) },
    { 0 },
};

const struct field hours_fields[] = {
    { "queue", NULL, FIELD_TEXT, IN(start_hours, queue) },
    { "longer-than", NULL, FIELD_TIME, IN(start_hours, longer_than) },
    { "wider-than", NULL, FIELD_NUMBER, IN(start_hours, wider_than), 0, INT32_MAX },
    { "fitted", NULL, FIELD_FLAG, IN(start_hours, fitted) },
    { 0 },
};

const struct field days_field = { "days", "DAYS", FIELD_DAYS, IN(recurring_span, days) };

/* ---- Words ---- */

int32_t word_place(const char *words, const char *word)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);

    for (int32_t i = 0; list[i]; i++)
        if (g_ascii_strcasecmp(list[i], word) == 0)
            return i;
    return -1;
}

int32_t word_choose(const char *words, const char *word, struct error *err)
{
    const int32_t place = word_place(words, word);

    if (place >= 0)
        return place;

    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    g_autofree char *listed = g_strjoinv(", ", list);
    struct suggestion suggestion = { .typed = word };

    for (char **each = list; *each; each++)
        suggestion_offer(&suggestion, *each);
    return error_set(err, ERR_INVALID, "\"%s\"%s is not one of %s", word,
                     suggestion_hint(&suggestion), listed);
}

char *word_at(const char *words, int32_t place)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);

    return g_strdup(list[place]);
}

/* ---- Reading ---- */

static int parse_real(const char *text, double min, double max, double *value, struct error *err)
{
    char *end;

    *value = g_ascii_strtod(text, &end);
    if (end == text || *end || !isfinite(*value))
        return error_set(err, ERR_INVALID, "\"%s\" is not a number", text);
    if (*value < min || *value > max)
        return error_set(err, ERR_INVALID, "%s is not from %g to %g", text, min, max);
    return 0;
}

static int parse_levels(const char *text, int64_t levels[LEVELS], struct error *err)
{
    g_auto(GStrv) parts = g_strsplit(*text ? text : ",", ",", 2);
    int64_t soft;
    int64_t hard;

    if (parse_integer(g_strstrip(parts[0]), 0, MAX_AMOUNT, &soft, err) < 0 ||
        parse_integer(g_strstrip(parts[parts[1] != NULL]), 0, MAX_AMOUNT, &hard, err) < 0)
        return -1;
    if (hard > 0 && soft > hard)
        return error_set(err, ERR_INVALID, "in \"%s\" the soft limit is above the hard one", text);
    levels[LEVEL_SOFT] = soft ? soft : hard;
    levels[LEVEL_HARD] = hard ? hard : soft;
    return 0;
}

static int parse_target(const char *text, struct credential_policy *credential, struct error *err)
{
    credential->target_kind = g_str_has_suffix(text, "+")   ? TARGET_FLOOR
                              : g_str_has_suffix(text, "-") ? TARGET_CEILING
                                                            : TARGET_EXACT;

    g_autofree char *number =
        g_strndup(text, strlen(text) - (credential->target_kind != TARGET_EXACT));

    return parse_real(number, 0, MAX_WEIGHT, &credential->target, err);
}

static int parse_days(const char *text, uint32_t *days, struct error *err)
{
    g_auto(GStrv) names = g_strsplit_set(text, ",: ", -1);

    *days = 0;
    for (char **name = names; *name; name++) {
        int32_t day = word_place(FULL_DAY_NAMES, *name);

        if (!**name)
            continue;
        if (day < 0 && (day = word_choose(DAY_NAMES " all", *name, err)) < 0)
            return -1;
        *days |= day < 7 ? 1U << day : EVERY_DAY;
    }
    return *days ? 0 : error_set(err, ERR_INVALID, "it names no day");
}

/* Adds to the names that are there. */
static const char *add_names(struct site_policy *policy, const char *present, const char *text)
{
    g_auto(GStrv) names = g_strsplit_set(text, ", \t\r\n", -1);
    g_autoptr(GString) list = g_string_new(present);

    for (char **name = names; *name; name++)
        if (**name)
            g_string_append_printf(list, "%s%s", list->len ? "," : "", *name);
    return list->len ? site_policy_keep(policy, list->str) : NULL;
}

/* Of the types that are one whole number. */
static int parse_whole(const struct field *field, const char *text, void *member, struct error *err)
{
    int64_t value = 0;
    const int status = field->type == FIELD_FLAG   ? parse_flag(text, &value, err)
                       : field->type == FIELD_TIME ? parse_time(text, &value, err)
                       : field->type == FIELD_WORD
                           ? (int)(value = word_choose(field->words, text, err))
                           : parse_integer(text, field->min, field->max, &value, err);

    if (status < 0)
        return -1;
    if (field->type == FIELD_TIME && value < field->min)
        return error_set(err, ERR_INVALID, "\"%s\" is less than a second", text);
    if (field->type == FIELD_FLAG)
        *(bool *)member = value;
    else if (field->type == FIELD_WORD || field->type == FIELD_COUNT)
        *(int32_t *)member = (int32_t)value;
    else
        *(int64_t *)member = value;
    return 0;
}

int field_parse(const struct field *field, const char *text, void *object,
                struct site_policy *policy, struct error *err)
{
    void *member = (char *)object + field->offset;

    switch (field->type) {
    case FIELD_WEIGHT:
        return parse_real(text, -MAX_WEIGHT, MAX_WEIGHT, member, err);
    case FIELD_FRACTION:
        return parse_real(text, 0, 1, member, err);
    case FIELD_LEVELS:
        return parse_levels(text, member, err);
    case FIELD_TARGET:
        return parse_target(text, object, err);
    case FIELD_DAYS:
        return parse_days(text, member, err);
    case FIELD_TEXT:
        *(const char **)member = *text ? site_policy_keep(policy, text) : NULL;
        return 0;
    case FIELD_NAMES:
        *(const char **)member = add_names(policy, *(const char **)member, text);
        return 0;
    default:
        return parse_whole(field, text, member, err);
    }
}

/* ---- Writing ---- */

static char *format_real(double value, const char *suffix)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL) != value)
        g_ascii_dtostr(text, sizeof text, value);
    return g_strconcat(text, suffix, NULL);
}

static char *format_days(uint32_t days)
{
    GString *text = g_string_new(NULL);

    for (size_t day = 0; day < 7; day++)
        if (days & 1U << day)
            g_string_append_printf(text, "%s%.3s", text->len ? "," : "", &DAY_NAMES[4 * day]);
    return g_string_free(text, FALSE);
}

char *field_format(const struct field *field, const void *object)
{
    static const char *const marks[] = { "", [TARGET_FLOOR] = "+", [TARGET_CEILING] = "-" };
    const void *member = (const char *)object + field->offset;
    const struct credential_policy *credential = object;
    const int64_t *numbers = member;

    switch (field->type) {
    case FIELD_WEIGHT:
    case FIELD_FRACTION:
        return format_real(*(const double *)member, "");
    case FIELD_FLAG:
        return g_strdup(*(const bool *)member ? "yes" : "no");
    case FIELD_WORD:
        return word_at(field->words, *(const int32_t *)member);
    case FIELD_TIME:
        return g_strdup(format_seconds(*numbers).text);
    case FIELD_COUNT:
        return g_strdup_printf("%d", *(const int32_t *)member);
    case FIELD_LEVELS:
    case FIELD_NUMBER:
        return field->type == FIELD_LEVELS && numbers[LEVEL_SOFT] != numbers[LEVEL_HARD]
                   ? g_strdup_printf("%" PRId64 ",%" PRId64, numbers[0], numbers[1])
                   : g_strdup_printf("%" PRId64, *numbers);
    case FIELD_TARGET:
        return format_real(credential->target, marks[credential->target_kind]);
    case FIELD_DAYS:
        return format_days(*(const uint32_t *)member);
    default:
        return g_strdup(*(const char *const *)member ? *(const char *const *)member : "");
    }
}
