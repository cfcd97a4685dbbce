#include "gridfile/settings.h"

#include <glib.h>
#include <string.h>

static const struct engine_option workload_options[] = {
    { "from", "TIME", "replay the workload from this time", NULL },
    { "to", "TIME", "replay the workload up to this time", NULL },
    { "sites-from", "KEY", "make a site of each server (the default for logs), partition or queue",
      NULL },
    { "load", "X", "divide the gaps between arrivals by X", NULL },
    { "slack", "X", "give each job a deadline of X times its walltime", NULL },
    { "data", "SPEC", "give jobs synthetic inputs: files=500,size=2gb,per-job=3,popularity=zipf",
      NULL },
    { "add-nodes", "SPEC", "add nodes, or remove them: 4, -2, 20%, 4x32:mem=256gb or 4@NAME",
      NULL },
    { "max-walltime", "TIME", "cap each job's walltime; a longer run is killed at it", NULL },
    { "estimates", "X|exact", "make each job's walltime X times its run time", NULL },
    { "shake", "TIME", "move each submission at random, by up to this much", NULL },
};

struct given_setting {
    char *value;  /* NULL when not set */
    char *source; /* NULL for the command line */
};

struct settings {
    const struct policy_set *policies;
    struct maui_config *maui;
    size_t count;
    struct given_setting items[]; /* in the order of settings_option_at */
};

static size_t engine_option_count(void)
{
    size_t count = 0;

    while (engine_option_at(count))
        count++;
    return count;
}

const struct engine_option *settings_option_at(size_t index)
{
    const size_t first = engine_option_count();

    if (index < first)
        return engine_option_at(index);
    return index - first < G_N_ELEMENTS(workload_options) ? &workload_options[index - first] : NULL;
}

bool settings_is_workload_option(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(workload_options); i++)
        if (strcmp(workload_options[i].name, name) == 0)
            return true;
    return false;
}

struct settings *settings_create(void)
{
    const size_t count = engine_option_count() + G_N_ELEMENTS(workload_options);
    struct settings *settings = g_malloc0(sizeof *settings + count * sizeof(struct given_setting));

    settings->count = count;
    return settings;
}

void settings_destroy(struct settings *settings)
{
    if (!settings)
        return;
    for (size_t i = 0; i < settings->count; i++) {
        g_free(settings->items[i].value);
        g_free(settings->items[i].source);
    }
    maui_config_unref(settings->maui);
    g_free(settings);
}

void settings_allow(struct settings *settings, const struct policy_set *policies)
{
    settings->policies = policies;
}

/* Returns settings->count for an unknown name. */
static size_t index_of(const struct settings *settings, const char *name)
{
    size_t index = 0;

    while (index < settings->count && strcmp(settings_option_at(index)->name, name) != 0)
        index++;
    return index;
}

static void assign(struct given_setting *setting, const char *value, const char *source)
{
    const struct given_setting old = *setting;

    *setting = (struct given_setting){ g_strdup(value), g_strdup(source) };
    g_free(old.value);
    g_free(old.source);
}

static int refuse_name(const struct settings *settings, const char *name, struct error *err)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < settings->count; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", settings_option_at(i)->name);
    return error_set(err, ERR_USAGE, "there is no option \"%s\"; the options are %s", name,
                     names->str);
}

static int try_value(const struct settings *settings, const char *name, const char *value,
                     struct error *err)
{
    struct grid_options trial;

    engine_options_init(&trial);
    trial.policies = settings->policies;
    return engine_options_set(&trial, name, value, err);
}

int settings_set(struct settings *settings, const char *name, const char *value, const char *source,
                 struct error *err)
{
    const size_t index = index_of(settings, name);

    if (index == settings->count)
        return refuse_name(settings, name, err);

    const bool later = settings_is_workload_option(name) ||
                       (source && policy_set_extends(settings_option_at(index)->choices));

    if (!later && try_value(settings, name, value, err) < 0)
        return -1;
    assign(&settings->items[index], value, source);
    return 0;
}

static void keep_maui(struct settings *settings, struct maui_config *config)
{
    struct maui_config *old = settings->maui;

    settings->maui = maui_config_ref(config);
    maui_config_unref(old);
}

void settings_set_maui(struct settings *settings, struct maui_config *config)
{
    struct given_setting *discipline = &settings->items[index_of(settings, "discipline")];

    keep_maui(settings, config);
    if (!discipline->value || discipline->source)
        assign(discipline, "maui", NULL);
}

struct maui_config *settings_maui(const struct settings *settings)
{
    return settings->maui;
}

const char *settings_get(const struct settings *settings, const char *name)
{
    const size_t index = index_of(settings, name);

    return index < settings->count ? settings->items[index].value : NULL;
}

void settings_overlay(struct settings *base, const struct settings *over)
{
    if (over->maui)
        keep_maui(base, over->maui);
    if (over->policies)
        base->policies = over->policies;
    for (size_t i = 0; i < over->count; i++)
        if (over->items[i].value)
            assign(&base->items[i], over->items[i].value, over->items[i].source);
}

int settings_blame(const struct settings *settings, const char *name, struct error *err)
{
    const size_t index = index_of(settings, name);
    const char *source = index < settings->count ? settings->items[index].source : NULL;

    if (err)
        err->code = source ? ERR_INVALID : ERR_USAGE;
    return source ? error_prefix(err, "%s: %s: ", source, name) : error_prefix(err, "--%s: ", name);
}

/* Returns the source of a value that came from a file, or NULL when none did. */
static const char *fill_options(const struct settings *settings, bool files_only,
                                struct grid_options *options)
{
    const char *source = NULL;

    engine_options_init(options);
    options->policies = settings->policies;
    for (size_t i = 0; engine_option_at(i); i++) {
        const struct given_setting *setting = &settings->items[i];

        /* Only an unknown policy can fail, and check_policies reports that. */
        if (setting->value && (setting->source || !files_only))
            engine_options_set(options, engine_option_at(i)->name, setting->value, NULL);
        if (setting->source)
            source = setting->source;
    }
    return source;
}

static int check_policies(const struct settings *settings, struct error *err)
{
    struct error cause;

    for (size_t i = 0; engine_option_at(i); i++) {
        const struct given_setting *setting = &settings->items[i];

        if (setting->source &&
            try_value(settings, engine_option_at(i)->name, setting->value, &cause) < 0)
            return error_set(err, ERR_INVALID, "%s: %s", setting->source, cause.message);
    }
    return 0;
}

int settings_to_options(const struct settings *settings, struct grid_options *options,
                        struct error *err)
{
    struct error cause;

    fill_options(settings, false, options);
    if (check_policies(settings, err) < 0)
        return -1;
    if (engine_options_check(options, &cause) == 0)
        return 0;

    struct grid_options of_file;
    struct error file_cause;
    const char *source = fill_options(settings, true, &of_file);

    if (source && engine_options_check(&of_file, &file_cause) < 0 &&
        strcmp(file_cause.message, cause.message) == 0)
        return error_set(err, ERR_INVALID, "%s: %s", source, cause.message);
    return error_set(err, ERR_USAGE, "%s", cause.message);
}

void settings_each(const struct settings *settings, settings_visitor *visit, void *context)
{
    struct grid_options options;

    fill_options(settings, false, &options);
    for (size_t i = 0; i < settings->count; i++) {
        const char *name = settings_option_at(i)->name;
        const char *value = settings->items[i].value;

        if (*engine_options_get(&options, name).text &&
            (!value || try_value(settings, name, value, NULL) == 0))
            visit(name, engine_options_get(&options, name).text, context);
        else if (value)
            visit(name, value, context);
    }
}
