#include "batch/attributes/packed.h"
#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "live/control.h"

#include <stdlib.h>
#include <string.h>

static int read_operands(int argc, char **argv, struct attribute_list *arguments, struct error *err)
{
    int64_t interval;

    if (argc == 2 && strcmp(argv[1], CONTROL_DRAIN) == 0)
        return 0;
    if (argc != 3 || strcmp(argv[1], CONTROL_ADVANCE) != 0)
        return error_set(err, ERR_USAGE, "clock takes \"advance TIME\" or \"drain\"");
    if (parse_time(argv[2], &interval, err) < 0) {
        err->code = ERR_USAGE;
        return -1;
    }
    list_add(arguments, CONTROL_TIME, NULL, argv[2]);
    return 0;
}

int verb_clock(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("advance TIME | drain");
    g_auto(attribute_list_t) arguments = { 0 };
    struct location location;
    struct error err;

    g_option_context_set_summary(context, "Moves a live system's clock on by TIME (such as 90s or "
                                          "2h), or until no job or transfer can progress.");
    if (live_parse_verb(context, NULL, &argc, &argv, &location, &err) < 0 ||
        read_operands(argc, argv, &arguments, &err) < 0 ||
        live_control(&location, argv[1], &arguments, NULL, &err) < 0)
        return verb_fail(&err);
    return EXIT_SUCCESS;
}
