#include "cmd/options/simulation.h"
#include "cmd/pbsgrid/verbs.h"
#include "engine/options.h"

#include <stdio.h>
#include <stdlib.h>

/* The engine is asked, so that this list cannot differ from what it refuses. */
static bool allows(const struct policy_set *policies, const char *model, const char *option,
                   const char *value, const char *period)
{
    struct grid_options options;

    engine_options_init(&options);
    options.policies = policies;
    return engine_options_set(&options, "model", model, NULL) == 0 &&
           engine_options_set(&options, "period", period, NULL) == 0 &&
           engine_options_set(&options, option, value, NULL) == 0 &&
           engine_options_check(&options, NULL) == 0;
}

static void print_choice(const struct policy_set *policies, const struct engine_option *option,
                         const struct choice *choice)
{
    g_autoptr(GString) allowing = g_string_new(NULL);
    bool online = false;

    for (size_t i = 0; engine_model_at(i); i++) {
        const struct model_traits model = engine_model_traits(engine_model_at(i));

        if (g_str_equal(option->name, "model")
                ? !g_str_equal(model.name, choice->name)
                : !allows(policies, model.name, option->name, choice->name, "1"))
            continue;
        g_string_append_printf(allowing, "%s ", model.numeral);
        online = online || allows(policies, model.name, option->name, choice->name, "0");
    }
    printf("  %-19s %-12s %s%s%s\n", choice->name, allowing->str, choice->help,
           choice == option->choices[0] ? " (default)" : "", online ? "" : " (needs --period)");
}

int verb_policies(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_auto(GStrv) paths = NULL;
    g_auto(plugins_t) plugins = { 0 };
    struct error err = { 0 };

    g_option_context_set_summary(
        context, "Lists every model, discipline and policy, and the models that allow it.");
    simulation_add_plugin_option(context, &paths);
    if (options_parse(context, &argc, &argv, &err) < 0 ||
        simulation_load_plugins(&plugins, paths, &err) < 0)
        return verb_fail(&err);
    if (argc > 1) {
        error_set(&err, ERR_USAGE, "policies takes no arguments");
        return verb_fail(&err);
    }
    printf("  %-19s %-12s %s\n", "NAME", "MODELS", "WHAT IT DOES");
    for (size_t i = 0; engine_option_at(i); i++) {
        const struct engine_option *option = engine_option_at(i);
        const struct choice *const *choices = policy_set_choices(plugins.policies, option->choices);

        if (choices)
            printf("\n--%s: %s\n", option->name, option->help);
        for (size_t j = 0; choices && choices[j]; j++)
            print_choice(plugins.policies, option, choices[j]);
    }
    return EXIT_SUCCESS;
}
