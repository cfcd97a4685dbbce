#include "lib/script/tasks.h"

#include "lib/base/pbs_error.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char sizes[] = "memory swap disk";
static const char places[] = "node socket numanode core thread";

static int set(struct attribute_list *fields, const char *name, const char *value,
               struct error *err)
{
    return attributes_set(fields, name, NULL, value) ? 0
                                                     : error_set(err, ERR_SYSTEM, "out of memory");
}

static int add(struct attribute_list *fields, const char *name, const char *value,
               struct error *err)
{
    if (attributes_find(fields, name, NULL))
        return error_set(err, ERR_INVALID, "%s is given twice", name);
    return *value ? set(fields, name, value, err)
                  : error_set(err, ERR_INVALID, "%s has an empty value", name);
}

static int add_count(struct attribute_list *fields, const char *name, const char *text,
                     struct error *err)
{
    int64_t count;

    if (parse_integer(text, 1, INT32_MAX, &count, err) == 0)
        return add(fields, name, text, err);
    value_diagnose(text, err);
    return error_prefix(err, "%s: ", name);
}

/* Here a number without a unit counts kilobytes. */
static int add_size(struct attribute_list *fields, const char *name, const char *text,
                    struct error *err)
{
    int64_t size;
    char shown[32];

    if (parse_size(text, &size, err) < 0) {
        value_diagnose(text, err);
        return error_prefix(err, "%s: ", name);
    }
    if (text[strspn(text, "0123456789")])
        size = scale_up(size, 1, 1024);
    if (size == 0 || size > BYTES_MAX / 1024)
        return error_set(err, ERR_INVALID, "%s: \"%.200s\" is out of range", name, text);
    snprintf(shown, sizeof shown, "%" PRId64 "kb", size);
    return add(fields, name, shown, err);
}

static int add_place(struct attribute_list *fields, char *text, struct error *err)
{
    const char *unit = strsep(&text, "=");

    if (!word_listed(places, unit))
        return error_set(err, ERR_INVALID, "place: \"%.200s\" is not one of: %s", unit, places);
    for (size_t i = 0; i < fields->count; i++)
        if (word_listed(places, fields->items[i].name))
            return error_set(err, ERR_INVALID, "place is given twice");
    return add_count(fields, unit, text ? text : "1", err);
}

static int add_word(struct attribute_list *fields, char *word, struct error *err)
{
    const char *mode = attributes_value(fields, "gpu_mode", NULL);
    char modes[64];

    for (char *c = word; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if (word_listed("usecores usethreads allowthreads usefastcores", word))
        return add(fields, "thread_usage_policy", word, err);
    if (word_listed("cpt cgroup_per_task", word))
        return add(fields, "cpt", "true", err);
    if (word_listed("cph cgroup_per_host", word))
        return add(fields, "cpt", "false", err);
    if (strcmp(word, "pack") == 0)
        return add(fields, word, "true", err);
    if (!word_listed(GPU_WORDS, word))
        return error_set(err, ERR_INVALID, "\"%.200s\" is no part of a request for tasks", word);
    if (!mode || strchr(mode, ':') ||
        (strcmp(word, "reseterr") == 0) == (strcmp(mode, "reseterr") == 0))
        return add(fields, "gpu_mode", word, err);
    snprintf(modes, sizeof modes, "%s:%s", mode, word);
    return set(fields, "gpu_mode", modes, err);
}

static int add_field(struct attribute_list *fields, char *value, struct error *err)
{
    char *name = strsep(&value, "=");

    if (!value)
        return add_word(fields, name, err);
    if (strcmp(name, "tasks") == 0)
        return add_count(fields, "task_count", value, err);
    if (strcmp(name, "lprocs") == 0 && strcmp(value, "all") == 0)
        return add(fields, name, value, err);
    if (word_listed("lprocs gpus mics maxtpn", name))
        return add_count(fields, name, value, err);
    if (word_listed(sizes, name))
        return add_size(fields, name, value, err);
    if (strcmp(name, "place") == 0)
        return add_place(fields, value, err);
    if (strcmp(name, "feature") == 0)
        return add(fields, "features", value, err);
    if (word_listed("gres opsys reqattr", name))
        return add(fields, name, value, err);
    return error_set(err, ERR_INVALID, "%.200s= is no part of a request for tasks", name);
}

static int check_together(const struct attribute_list *fields, struct error *err)
{
    const char *lprocs = attributes_value(fields, "lprocs", NULL);
    const int64_t placed = tasks_amount(fields, "core") + tasks_amount(fields, "thread");
    const int64_t swap = tasks_amount(fields, "swap");

    if (lprocs && strcmp(lprocs, "all") == 0 && !tasks_amount(fields, "node"))
        return error_set(err, ERR_INVALID, "lprocs=all needs place=node");
    if (placed > 1 && placed < tasks_amount(fields, "lprocs"))
        return error_set(err, ERR_INVALID, "place has fewer cores or threads than lprocs");
    if (swap && swap < tasks_amount(fields, "memory"))
        return error_set(err, ERR_INVALID, "swap includes memory, and cannot be less");
    return 0;
}

static int read_fields(char *text, struct attribute_list *fields, struct error *err)
{
    if (strncmp(text, "tasks=", strlen("tasks=")) != 0)
        return error_set(err, ERR_INVALID, "\"%.200s\" does not begin with tasks=COUNT", text);
    for (char *field; (field = strsep(&text, ":"));)
        if (*field && add_field(fields, field, err) < 0)
            return -1;
    return check_together(fields, err);
}

int tasks_read_group(const char **rest, struct attribute_list *fields, struct error *err)
{
    const char *end = strchrnul(*rest, '+');
    char *text = strndup(*rest, (size_t)(end - *rest));

    attributes_clear(fields);
    *rest = *end ? end + 1 : NULL;

    const int result =
        text ? read_fields(text, fields, err) : error_set(err, ERR_SYSTEM, "out of memory");

    free(text);
    if (result < 0 && err)
        err->pbs_code = PBSE_BADATVAL;
    return result;
}

int64_t tasks_amount(const struct attribute_list *fields, const char *name)
{
    const char *value = attributes_value(fields, name, NULL);
    int64_t amount;

    return value && parse_size(value, &amount, NULL) == 0 ? amount : 0;
}
