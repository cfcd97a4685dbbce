#include "batch/queues/task_limits.h"

#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "lib/script/tasks.h"

#include <string.h>

static const char places[] = "node socket numanode core thread";

static bool is_setting(const struct attribute *item, const char *suffix)
{
    return g_str_has_prefix(item->name, JOB_TASKS "_") && g_str_has_suffix(item->name, suffix);
}

/* The group with that setting as one more field. */
static char *with_field(const char *group, const struct attribute *setting)
{
    return g_strconcat(group, word_listed(places, setting->resource) ? ":place=" : ":",
                       setting->resource, "=", setting->value, NULL);
}

/* 0 if the group is malformed, or lacks the field. */
static int64_t amount_in(const char *group, const char *name)
{
    g_auto(attribute_list_t) fields = { 0 };

    return tasks_read_group(&group, &fields, NULL) < 0 || group ? 0 : tasks_amount(&fields, name);
}

static int64_t amount_of(const struct attribute *setting)
{
    g_autofree char *group = with_field("tasks=1", setting);

    return amount_in(group, setting->resource);
}

int task_limits_check_values(const struct attribute_list *queue, struct error *err)
{
    for (size_t i = 0; i < queue->count; i++) {
        const struct attribute *item = &queue->items[i];

        if (is_setting(item, "") && strcmp(item->value, "0") != 0 && amount_of(item) == 0)
            return error_set_pbs(err, PBSE_BADATVAL, "%s.%s", item->name, item->resource);
    }
    return 0;
}

void task_limits_add_defaults(const struct attribute_list *queue, struct attribute_list *job)
{
    const char *text = attributes_value(job, JOB_TASKS, NULL);

    if (!text)
        return;

    g_auto(GStrv) groups = g_strsplit(text, "+", -1);

    for (size_t i = 0; i < queue->count; i++) {
        for (char **group = groups; is_setting(&queue->items[i], "_default") && *group; group++) {
            char *longer = with_field(*group, &queue->items[i]);
            /* The reader refuses a field that the group has, or that contradicts one. */
            const bool fits = amount_in(longer, queue->items[i].resource) > 0;

            g_free(fits ? *group : longer);
            *group = fits ? longer : *group;
        }
    }

    g_autofree char *joined = g_strjoinv("+", groups);
    list_set(job, JOB_TASKS, NULL, joined);
}

static bool breaks(const struct attribute *limit, const struct attribute_list *fields)
{
    const char *given = attributes_value(fields, limit->resource, NULL);
    const int64_t bound = amount_of(limit);
    const int64_t amount = !given                      ? strcmp(limit->resource, "lprocs") == 0
                           : strcmp(given, "all") == 0 ? INT64_MAX
                                                       : tasks_amount(fields, limit->resource);

    return bound && amount && (is_setting(limit, "_max") ? amount > bound : amount < bound);
}

int task_limits_check_job(const struct attribute_list *queue, const struct attribute_list *job,
                          struct error *err)
{
    g_auto(attribute_list_t) fields = { 0 };

    for (const char *rest = attributes_value(job, JOB_TASKS, NULL);
         rest && tasks_read_group(&rest, &fields, NULL) == 0;) {
        for (size_t i = 0; i < queue->count; i++) {
            const struct attribute *limit = &queue->items[i];

            if ((is_setting(limit, "_max") || is_setting(limit, "_min")) && breaks(limit, &fields))
                return error_set_pbs(err, PBSE_EXCQRESC, "cannot satisfy queue %s %s requirement",
                                     limit->name + strlen(JOB_TASKS "_"), limit->resource);
        }
    }
    return 0;
}
