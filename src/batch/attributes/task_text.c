#include "batch/attributes/task_text.h"

#include "lib/script/job_values.h"

#include <string.h>

/* How each line's value goes on a group; any other is NAME=VALUE already. */
static const char *const leads[][2] = {
    { "task count", "+tasks=" }, { "mem", ":memory=" },          { "gpu mode", ":" },
    { "max tpn", ":maxtpn=" },   { "thread usage policy", ":" }, { "placement type", ":place=" },
    { "os", ":opsys=" },         { "features", ":feature=" },
};

static void append_line(GString *text, char *value)
{
    const char *name = strsep(&value, ":");

    /* The placement type repeats these counts, and the totals follow from a task's sizes. */
    if (!*name || g_str_has_prefix(name, "req[") ||
        word_listed("node socket numanode core thread total_mem total_swap", name))
        return;
    for (size_t i = 0; value && i < G_N_ELEMENTS(leads); i++) {
        if (strcmp(name, leads[i][0]) == 0) {
            g_string_append_printf(text, "%s%s", leads[i][1] + !text->len, g_strchug(value));
            return;
        }
    }
    g_string_append_printf(text, ":%s%s%s", name, value ? "=" : "", value ? g_strchug(value) : "");
}

char *tasks_spell(const char *sent)
{
    if (!g_str_has_prefix(sent + strspn(sent, " "), "req["))
        return g_strdup(sent);

    g_auto(GStrv) lines = g_strsplit(sent, "\n", -1);
    GString *text = g_string_new(NULL);

    for (char **line = lines; *line; line++)
        append_line(text, g_strstrip(*line));
    return g_string_free(text, false);
}

static void show_field(struct attribute_list *out, int32_t group, const char *name,
                       const char *value)
{
    g_autofree char *resource = g_strdup_printf("%s.%d", name, group);

    list_add(out, JOB_TASKS, resource, value);
}

void tasks_show(const char *text, struct attribute_list *out)
{
    g_auto(attribute_list_t) fields = { 0 };

    for (int32_t group = 0; text && tasks_read_group(&text, &fields, NULL) == 0; group++) {
        for (size_t i = 0; i < fields.count; i++) {
            show_field(out, group, fields.items[i].name, fields.items[i].value);
            if (i == 0 && !attributes_find(&fields, "lprocs", NULL))
                show_field(out, group, "lprocs", "1");
        }
        if (!attributes_find(&fields, "thread_usage_policy", NULL))
            show_field(out, group, "thread_usage_policy",
                       tasks_amount(&fields, "core")     ? "usecores"
                       : tasks_amount(&fields, "thread") ? "usethreads"
                                                         : "allowthreads");
    }
}
