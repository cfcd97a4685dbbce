#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "live/folder.h"
#include "live/mom_stop.h"

#include <stdio.h>
#include <stdlib.h>

int verb_down(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    struct location location;
    struct error err;

    g_option_context_set_summary(
        context,
        "Stops a live system, and ends what it really runs as qdel does. Its jobs and bookings "
        "are kept.");
    if (live_parse_verb(context, NULL, &argc, &argv, &location, &err) < 0 ||
        live_no_operands(argc, argv, &err) < 0 || folder_confirm(&location, &err) < 0)
        return verb_fail(&err);

    const bool proxy = folder_live_access(location.folder).proxy;
    const int stopped = folder_stop_server(location.folder, &err);
    if (stopped < 0)
        return verb_fail(&err);
    moms_stop(location.folder);
    if (proxy)
        printf("%s is disconnected; the system that it led to goes on.\n", location.folder);
    else
        printf("The system in %s %s.\n", location.folder, stopped ? "is down" : "was not up");
    return EXIT_SUCCESS;
}
