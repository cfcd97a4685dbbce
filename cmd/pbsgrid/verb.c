#include "cmd/pbsgrid/verb.h"

#include "cmd/options/parse.h"

#include <stdio.h>
#include <stdlib.h>

int verb_fail(const struct error *err)
{
    fprintf(stderr, "pbsgrid: %s\n", err->message);
    return err->code == ERR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

char *verb_parse_folder(int argc, char **argv, const char *summary, struct error *err)
{
    g_auto(GStrv) folders = NULL;
    const GOptionEntry entries[] = {
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&folders, NULL, "DIR" },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    const char *verb = argv[0];

    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, entries, NULL);
    if (options_parse(context, &argc, &argv, err) < 0)
        return NULL;
    if (folders && g_strv_length(folders) == 1)
        return g_strdup(folders[0]);
    error_set(err, ERR_USAGE, "%s needs one folder, written by pbsgrid replay --out", verb);
    return NULL;
}
