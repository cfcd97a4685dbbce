#include "study/data_spec.h"

#include <string.h>

#define MAX_SKEW 10

static const char *const popularity_names[] = { "zipf", "uniform", "geometric", NULL };
static const char *const masters_names[] = { "spread", "root", NULL };

static const struct data_spec defaults = {
    .files = 500,
    .size = INT64_C(2) << 30,
    .popularity = POPULARITY_ZIPF,
    .skew = FACTOR_ONE,
    .masters = MASTERS_UNSTATED,
    .fabric = { .link_rate = 1000000000 / 8,
                .latency = SECOND / 100,
                .capacity = INT64_C(10) << 40,
                .storage_rate = INT64_C(2) << 30 },
};

/* Returns the index of the name, or -1. */
static int read_name(const char *text, const char *const *names, struct error *err)
{
    for (int i = 0; names[i]; i++)
        if (g_ascii_strcasecmp(text, names[i]) == 0)
            return i;

    g_autofree char *list = g_strjoinv(", ", (char **)names);

    return error_set(err, ERR_INVALID, "\"%s\" is not one of %s", text, list);
}

static int read_count(const char *text, int32_t max, int32_t *count, struct error *err)
{
    int64_t value;

    if (parse_integer(text, 1, max, &value, err) < 0)
        return -1;
    *count = (int32_t)value;
    return 0;
}

static int read_limit(const char *text, int (*parse)(const char *, int64_t *, struct error *),
                      int64_t *limit, struct error *err)
{
    if (g_ascii_strcasecmp(text, "unlimited") == 0) {
        *limit = UNLIMITED;
        return 0;
    }
    if (parse(text, limit, err) < 0)
        return -1;
    if (*limit == 0 && parse == parse_rate)
        return error_set(err, ERR_INVALID, "a rate must be above 0");
    return 0;
}

int parse_sigma(const char *text, int64_t *sigma, struct error *err)
{
    *sigma = 0;
    if (*text && !text[strspn(text, "0.")])
        return 0;
    if (parse_factor(text, sigma, err) < 0)
        return -1;
    if (*sigma > DATA_MAX_SIGMA * FACTOR_ONE)
        return error_set(err, ERR_INVALID, "a sigma may be at most %d", DATA_MAX_SIGMA);
    return 0;
}

enum key {
    KEY_FILES,
    KEY_SIZE,
    KEY_SIZE_SIGMA,
    KEY_PER_JOB,
    KEY_POPULARITY,
    KEY_SKEW,
    KEY_MASTERS,
    KEY_LINK, /* the first of the fabric's */
    KEY_LATENCY,
    KEY_STORAGE,
    KEY_STORAGE_RATE,
    KEY_SITE_SIGMA,
};

static const char *const key_names[] = { "files",      "size",    "size-sigma",   "per-job",
                                         "popularity", "skew",    "masters",      "link",
                                         "latency",    "storage", "storage-rate", "site-sigma",
                                         NULL };

static int read_value(struct data_spec *spec, enum key key, const char *text, struct error *err)
{
    int choice;

    switch (key) {
    case KEY_FILES:
        return read_count(text, DATA_MAX_FILES, &spec->files, err);
    case KEY_SIZE:
        return parse_size(text, &spec->size, err);
    case KEY_SIZE_SIGMA:
        return parse_sigma(text, &spec->size_sigma, err);
    case KEY_SITE_SIGMA:
        return parse_sigma(text, &spec->fabric.sigma, err);
    case KEY_PER_JOB:
        return read_count(text, DATA_MAX_PER_JOB, &spec->per_job, err);
    case KEY_POPULARITY:
        if ((choice = read_name(text, popularity_names, err)) >= 0)
            spec->popularity = (enum popularity_law)choice;
        return choice;
    case KEY_SKEW:
        return parse_factor(text, &spec->skew, err);
    case KEY_MASTERS:
        if ((choice = read_name(text, masters_names, err)) >= 0)
            spec->masters = (enum masters)choice;
        return choice;
    case KEY_LINK:
        return read_limit(text, parse_rate, &spec->fabric.link_rate, err);
    case KEY_LATENCY:
        return parse_time(text, &spec->fabric.latency, err);
    case KEY_STORAGE:
        return read_limit(text, parse_size, &spec->fabric.capacity, err);
    case KEY_STORAGE_RATE:
        return read_limit(text, parse_rate, &spec->fabric.storage_rate, err);
    }
    return 0;
}

static int read_pair(struct data_spec *spec, char *pair, unsigned *seen, struct error *err)
{
    char *value = strchr(pair, '=');

    if (!value)
        return error_set(err, ERR_INVALID,
                         "\"%s\" is not KEY=VALUE, as in files=500,size=2gb,per-job=3", pair);
    *value++ = '\0';

    const int key = read_name(g_strdelimit(g_strstrip(pair), "_", '-'), key_names, err);

    if (key < 0)
        return -1;
    if (*seen & 1U << key)
        return error_set(err, ERR_INVALID, "%s is given twice", key_names[key]);
    *seen |= 1U << key;
    if (read_value(spec, (enum key)key, g_strstrip(value), err) < 0)
        return error_prefix(err, "%s: ", key_names[key]);
    return 0;
}

int data_spec_parse(struct data_spec *spec, const char *text, struct error *err)
{
    g_auto(GStrv) pairs = g_strsplit(text, ",", -1);
    unsigned seen = 0;

    *spec = defaults;
    for (char **pair = pairs; *pair; pair++)
        if (*g_strstrip(*pair) && read_pair(spec, *pair, &seen, err) < 0)
            return -1;
    spec->fabric_stated = seen >> KEY_LINK;
    if (spec->per_job == 0)
        spec->per_job = MIN(3, spec->files);
    if (spec->per_job > spec->files)
        return error_set(err, ERR_INVALID, "per-job is %d, but files is only %d", spec->per_job,
                         spec->files);
    if (spec->size > BYTES_MAX / spec->files)
        return error_set(err, ERR_INVALID, "the files may come to at most %s",
                         describe_size(BYTES_MAX).text);
    if (spec->skew > MAX_SKEW * FACTOR_ONE)
        return error_set(err, ERR_INVALID, "skew may be at most %d", MAX_SKEW);
    if (seen & 1U << KEY_SKEW && spec->popularity == POPULARITY_UNIFORM)
        return error_set(err, ERR_INVALID, "uniform popularity has no skew");
    return 0;
}

void data_spec_describe(const struct data_spec *spec, GString *out)
{
    g_string_append_printf(out, "each job reads %d of %d file%s of %s", spec->per_job, spec->files,
                           spec->files == 1 ? "" : "s", describe_size(spec->size).text);
    if (spec->size_sigma > 0)
        g_string_append_printf(out, " on average (lognormal, sigma %s)",
                               format_seconds(spec->size_sigma).text);
    g_string_append_printf(out, ", with %s popularity", popularity_names[spec->popularity]);
    if (spec->skew != FACTOR_ONE)
        g_string_append_printf(out, " of skew %s", format_seconds(spec->skew).text);
}
