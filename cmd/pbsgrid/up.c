#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "live/folder.h"

#include <stdio.h>
#include <stdlib.h>

int verb_up(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_auto(live_options_t) options = { 0 };
    g_auto(GStrv) given = g_strdupv(argv + 1);
    struct location location;
    struct error err;

    g_option_context_set_summary(context,
                                 "Starts a live system for qsub, qstat and qdel, or brings "
                                 "a stopped one back with its jobs.");
    if (live_options_parse(&options, context, &argc, &argv, &err) < 0 ||
        live_no_operands(argc, argv, &err) < 0 || live_locate(options.dir, &location, &err) < 0)
        return verb_fail(&err);

    const int status = live_start_server(given, (int)g_strv_length(given), NULL);
    if (status != EXIT_SUCCESS)
        return status;

    const struct access access = folder_live_access(location.folder);
    printf("The system in %s is up", location.folder);
    if (access.port)
        printf(", also at " LOOPBACK_NAME ":%u", access.port);
    if (*access.tls)
        printf(", with TLS at %s", access.tls);
    puts(".");
    return EXIT_SUCCESS;
}
