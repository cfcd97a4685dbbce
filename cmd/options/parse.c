#include "cmd/options/parse.h"

#include "cmd/common/examples.h"
#include "lib/base/suggestion.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* g_print would turn the help's UTF-8 into question marks, for no locale is set. */
static void print_unconverted(const char *text)
{
    fputs(text, stdout);
}

static gboolean print_version(const char *option, const char *value, void *data, GError **failure)
{
    (void)option, (void)value, (void)data, (void)failure;
    puts(PACKAGE_STRING);
    exit(EXIT_SUCCESS);
}

/* The first long option among the arguments that is not known; NULL if there is none. */
static char *unknown_option(char *const *arguments, const char *const *known)
{
    for (; *arguments; arguments++) {
        g_autofree char *name = g_strndup(*arguments, strcspn(*arguments, "="));

        if (g_str_has_prefix(name, "--") && !g_strv_contains(known, name))
            return g_steal_pointer(&name);
    }
    return NULL;
}

/* A context does not list its options, except in its help. */
static int refuse_options(GOptionContext *context, char *const *arguments, const GError *failure,
                          struct error *err)
{
    g_autofree char *help = g_option_context_get_help(context, FALSE, NULL);
    g_auto(GStrv) words = g_strsplit_set(help, " =,;\n", -1);
    g_autofree char *typed = unknown_option(arguments, (const char *const *)words);
    struct suggestion suggestion = { .typed = typed };

    if (typed && g_error_matches(failure, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
        for (char **word = words; *word; word++)
            if (g_str_has_prefix(*word, "--") && (*word)[2])
                suggestion_offer(&suggestion, *word);
    return error_set(err, ERR_USAGE, "%s%s; see \"%s --help\"", failure->message,
                     suggestion_hint(&suggestion), g_get_prgname());
}

int options_parse(GOptionContext *context, int *argc, char ***argv, struct error *err)
{
    const GOptionEntry entries[] = {
        { "version", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, print_version,
          "print the version", NULL },
        { 0 },
    };
    g_autoptr(GError) failure = NULL;

    if (!g_get_prgname()) {
        g_autofree char *command = g_strconcat("pbsgrid ", (*argv)[0], NULL);

        g_set_prgname(command);
    }
    g_set_print_handler(print_unconverted);
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_description(context, command_example(g_get_prgname()));
    if (!g_option_context_parse(context, argc, argv, &failure))
        return refuse_options(context, *argv, failure, err);
    return 0;
}
