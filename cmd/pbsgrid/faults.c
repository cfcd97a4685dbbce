/* faults.c - the verbs that change a live grid, and inject faults for a test. */
#include "batch/attributes/packed.h"
#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "lib/script/script.h"
#include "live/control.h"

#include <stdlib.h>
#include <string.h>

/* status may be NULL. */
static int act_on_jobs(const struct location *location, const char *command, const char *status,
                       char **ids)
{
    int result = EXIT_SUCCESS;
    struct error err;

    if (!*ids) {
        error_set(&err, ERR_USAGE, "%s needs the id of a job", command);
        return verb_fail(&err);
    }
    for (; *ids; ids++) {
        g_auto(attribute_list_t) arguments = { 0 };

        list_add(&arguments, CONTROL_JOB, NULL, *ids);
        if (status)
            list_add(&arguments, CONTROL_EXIT, NULL, status);
        if (live_control(location, command, &arguments, NULL, &err) < 0)
            result = verb_fail(&err);
    }
    return result;
}

int verb_fail_jobs(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("JOB...");
    g_autofree char *status = NULL;
    const GOptionEntry entries[] = {
        { "status", 0, 0, G_OPTION_ARG_FILENAME, &status, "its exit status (default: 1)", "N" },
        { 0 },
    };
    struct location location;
    struct error err;
    int64_t number;

    g_option_context_set_summary(context, "Ends a running job with an exit status that is not 0, "
                                          "and aborts one that has not started.");
    if (live_parse_verb(context, entries, &argc, &argv, &location, &err) < 0)
        return verb_fail(&err);
    if (status && parse_integer(status, 1, INT32_MAX, &number, NULL) < 0) {
        error_set(&err, ERR_USAGE, "--status takes a number from 1 up, not \"%s\"", status);
        return verb_fail(&err);
    }
    return act_on_jobs(&location, CONTROL_FAIL, status ? status : "1", argv + 1);
}

int verb_requeue(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("JOB...");
    struct location location;
    struct error err;

    g_option_context_set_summary(context, "Ends a job's run and puts the job back in its queue, "
                                          "whether or not it is rerunnable.");
    if (live_parse_verb(context, NULL, &argc, &argv, &location, &err) < 0)
        return verb_fail(&err);
    return act_on_jobs(&location, CONTROL_REQUEUE, NULL, argv + 1);
}

static int read_change(int argc, char **argv, struct attribute_list *arguments, struct error *err)
{
    const bool link = argc > 1 && strcmp(argv[1], "link") == 0;

    if (argc != 4 + link || !g_strv_contains(CONTROL_KINDS, argv[1]) ||
        !g_strv_contains(CONTROL_CONDITIONS, argv[argc - 1]))
        return error_set(err, ERR_USAGE,
                         "set takes \"node NAME\", \"site NAME\", \"storage NAME\" or \"link END "
                         "END\", and then up, offline or down");
    list_add(arguments, CONTROL_KIND, NULL, argv[1]);
    list_add(arguments, CONTROL_NAME, NULL, argv[2]);
    list_add(arguments, CONTROL_OTHER_END, NULL, link ? argv[3] : "");
    list_add(arguments, CONTROL_STATE, NULL, argv[argc - 1]);
    return 0;
}

int verb_set(int argc, char **argv)
{
    g_autoptr(GOptionContext) context =
        g_option_context_new("{node NAME | site NAME | storage NAME | link END END} STATE");
    g_auto(attribute_list_t) arguments = { 0 };
    struct location location;
    struct error err;

    g_option_context_set_summary(context, "STATE is up; offline, which takes no new work; or down, "
                                          "which also loses the work that it has.");
    if (live_parse_verb(context, NULL, &argc, &argv, &location, &err) < 0 ||
        read_change(argc, argv, &arguments, &err) < 0 ||
        live_control(&location, CONTROL_SET, &arguments, NULL, &err) < 0)
        return verb_fail(&err);
    return EXIT_SUCCESS;
}

static int add_file(const struct location *location, const char *path, struct error *err)
{
    g_auto(attribute_list_t) arguments = { 0 };
    struct script file;
    int status = script_load(&file, path, err);

    if (status == 0) {
        list_add(&arguments, CONTROL_NAME, NULL, file.label);
        list_add(&arguments, CONTROL_GRID, NULL, file.text);
        status = live_control(location, CONTROL_ADD, &arguments, NULL, err);
    }
    script_clear(&file);
    return status;
}

int verb_add(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("FILE");
    struct location location;
    struct error err;

    g_option_context_set_summary(
        context, "Adds the sites, routers, nodes, storage and links of a grid file, or of - for\n"
                 "standard input, to a live system. The file may name what the system has.");
    if (live_parse_verb(context, NULL, &argc, &argv, &location, &err) < 0)
        return verb_fail(&err);
    if (argc != 2) {
        error_set(&err, ERR_USAGE, "add takes one grid file");
        return verb_fail(&err);
    }
    return add_file(&location, argv[1], &err) < 0 ? verb_fail(&err) : EXIT_SUCCESS;
}
