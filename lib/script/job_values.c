#include "lib/script/job_values.h"

#include "lib/base/pbs_error.h"
#include "lib/base/typography.h"
#include "lib/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

static const char torque_times[] = "walltime cput pcput";
static const char own_times[] = "runtime deadline";
static const char sizes[] = "mem pmem vmem pvmem file mppmem";
static const char counts[] = "ncpus procs gpus ngpus mppwidth mppdepth mppnppn size";
static const char part_counts[] = "ppn mpiprocs ompthreads";
static const char others[] =
    "advres arch cpuclock ddisk depend dmem epilogue excludenodes feature flags gattr geometry "
    "gmetric gres "
    "host hostlist image jgroup jobflags latency loglevel mics minpreempttime minprocspeed "
    "minwclimit maxmem mpparch mpphost mpplabels mppnodect mppnodes mpptime naccesspolicy "
    "nallocpolicy neednodes nice nodect nodes nodeset opsys origin os other partition place pref "
    "procct procs_bitmap prologue qos queuejob rmtype select reqattr retrycc retrycount sid signal "
    "software spriority "
    "subnode taskdistpolicy template termsig termtime tid tpn trig trl var vcores wcrequeue";

bool word_listed(const char *list, const char *word)
{
    const size_t length = strlen(word);

    for (const char *at = list; length > 0 && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && strcspn(at, " ") == length)
            return true;
    return false;
}

static bool is_time(const char *name)
{
    return word_listed(torque_times, name) || word_listed(own_times, name);
}

bool resource_is_size(const char *name)
{
    return word_listed(sizes, name);
}

bool resource_name_is_sound(const char *name)
{
    const size_t length = strspn(name, LETTERS DIGITS "-_");

    return strspn(name, LETTERS) > 0 && !name[length] && length <= 64;
}

bool resource_is_known(const char *name)
{
    return is_time(name) || resource_is_size(name) || word_listed(counts, name) ||
           word_listed(others, name);
}

static bool has_placeholder(const char *value)
{
    const char *percent = strchr(value, '%');

    /* 1-9%2 is a slot limit, and 1:00#note a comment that lacks its space. */
    return strpbrk(value, "${}<>@?") || strchr(value, '#') != strrchr(value, '#') ||
           strstr(value, "__") || strcasestr(value, "xx") ||
           (percent && !strchr(DIGITS, percent[1]));
}

int value_diagnose(const char *value, struct error *err)
{
    const struct lookalike *found = lookalike_in(value);

    if (found)
        return lookalike_refuse(found, err);
    if (!has_placeholder(value))
        return -1;
    return error_set(err, ERR_INVALID, "\"%.200s\" is an unfilled template placeholder%s", value,
                     strchr(value, '$') ? " (directives do not expand variables): put in a value"
                                        : ": put in a value");
}

static int check_plain(const char *name, const char *value, struct error *err)
{
    int64_t number;
    int result = 0;

    if (!*value)
        return error_set(err, ERR_INVALID, "%s has an empty value", name);
    if (is_time(name))
        result = parse_time(value, &number, err);
    else if (resource_is_size(name))
        result = parse_size(value, &number, err);
    else if (word_listed(counts, name) || word_listed(part_counts, name))
        result = parse_integer(value, 0, INT32_MAX, &number, err);
    if (result == 0)
        return 0;
    value_diagnose(value, err);
    return error_prefix(err, "%s: ", name);
}

static int check_part(char *part, struct error *err)
{
    const char *const first = part;

    for (char *field; (field = strsep(&part, ":"));) {
        const char *name = strsep(&field, "=");

        if (!field && name == first && (strpbrk(name, "${}<>@?#%") || lookalike_in(name))) {
            error_set(err, ERR_INVALID, "\"%s\" is not a count or a host name", name);
            return value_diagnose(name, err);
        }
        if (field && is_time(name))
            return error_set(err, ERR_INVALID, "put a comma before %s, not a colon", name);
        if (field && check_plain(name, field, err) < 0)
            return -1;
    }
    return 0;
}

static int check_parts(const char *name, const char *value, struct error *err)
{
    char *const copy = strdup(value);
    char *rest = copy;
    int result = 0;

    if (!copy)
        return error_set(err, ERR_SYSTEM, "out of memory");

    char *mode = strrchr(copy, '#');

    if (mode && word_listed("#excl #shared", mode))
        *mode = '\0';
    for (char *part; result == 0 && (part = strsep(&rest, "+"));)
        result = check_part(part, err);
    free(copy);
    return result < 0 ? error_prefix(err, "%s=%.200s: ", name, value) : 0;
}

/* A count, and then perhaps modes, which the server judges. */
static int check_gpus(const char *value, struct error *err)
{
    char count[256];

    snprintf(count, sizeof count, "%.*s", (int)strcspn(value, ":"), value);
    return check_plain("gpus", count, err);
}

static int check_value(const char *name, const char *value, struct error *err)
{
    if (!*value && strcmp(name, "procs") == 0)
        return 0;
    return strcmp(name, "gpus") == 0 ? check_gpus(value, err) : check_plain(name, value, err);
}

int resource_check(const char *name, const char *value, struct error *err)
{
    const bool has_parts = *value && word_listed("nodes select", name);

    if ((has_parts ? check_parts(name, value, err) : check_value(name, value, err)) == 0)
        return 0;
    if (err)
        err->pbs_code = has_parts && *name == 'n' ? PBSE_INVALID_SYNTAX : PBSE_BADATVAL;
    return -1;
}

int resource_check_strictly(const char *name, const char *value, struct error *err)
{
    if (word_listed(torque_times, name) && value[strspn(value, DIGITS ":.")])
        return error_set_pbs(err, PBSE_BADATVAL, "%s=%s: Torque takes only [[[D:]H:]M:]S", name,
                             value);
    if (word_listed("procs gpus", name) && (!*value || strchr(value, ':')))
        return error_set_pbs(err, PBSE_BADATVAL, "%s=%s: Torque takes only a number", name, value);
    if (word_listed(sizes, name) && strpbrk(value, ". iI"))
        return error_set_pbs(err, PBSE_BADATVAL,
                             "%s=%s: Torque takes only a whole number and a unit, as in 1536mb",
                             name, value);
    return 0;
}

int staged_file_split(char *entry, struct staged_file *file, struct error *err)
{
    char *at = strchr(entry, '@');
    char *colon = at ? strchr(at, ':') : NULL;

    if (!colon || at == entry || colon == at + 1 || !colon[1])
        return error_set_pbs(err, PBSE_BADATVAL, "\"%.200s\" is not of the form LOCAL@HOST:REMOTE",
                             entry);
    *at = *colon = '\0';
    *file = (struct staged_file){ .local = entry, .host = at + 1, .remote = colon + 1 };
    return 0;
}

static int two_digits(const char *text)
{
    return 10 * (text[0] - '0') + (text[1] - '0');
}

/* Fills the fields that text gives, of which there are length digits before any seconds. */
static bool read_date_fields(const char *text, size_t length, struct tm *fields)
{
    const char *end = text + length;

    if (length < 4 || length > 12 || length % 2 != 0 ||
        (*end && (*end != '.' || strspn(end + 1, DIGITS) != 2 || end[3])))
        return false;
    fields->tm_sec = *end ? two_digits(end + 1) : 0;
    fields->tm_min = two_digits(end - 2);
    fields->tm_hour = two_digits(end - 4);
    if (length >= 6)
        fields->tm_mday = two_digits(end - 6);
    if (length >= 8)
        fields->tm_mon = two_digits(end - 8) - 1;
    if (length == 10)
        fields->tm_year = two_digits(text) + (two_digits(text) < 69 ? 100 : 0);
    if (length == 12)
        fields->tm_year = 100 * two_digits(text) + two_digits(text + 2) - 1900;
    fields->tm_isdst = -1;
    return fields->tm_sec <= 60 && fields->tm_min < 60 && fields->tm_hour < 24 &&
           fields->tm_mon >= 0 && fields->tm_mon < 12;
}

int parse_date(const char *text, time_t now, time_t *date, struct error *err)
{
    const size_t length = strspn(text, DIGITS);
    struct tm fields;

    localtime_r(&now, &fields);

    int *open_field = length == 4   ? &fields.tm_mday
                      : length == 6 ? &fields.tm_mon
                                    : &fields.tm_year;
    /* 29 February may be eight years away. */
    int tries = !read_date_fields(text, length, &fields) ? 0 : length > 8 ? 1 : 9;

    for (; tries > 0; tries--, ++*open_field) {
        struct tm normal = fields;

        *date = mktime(&normal);
        if ((length == 4 || normal.tm_mday == fields.tm_mday) && (length > 8 || *date >= now))
            return 0;
    }
    return error_set(err, ERR_INVALID, "\"%s\" is not a date: write [[[[CC]YY]MM]DD]hhmm[.SS]",
                     text);
}
