#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "live/folder.h"
#include "live/mom_stop.h"

#include <stdio.h>
#include <stdlib.h>

/* Joined nodes listen only to a server, so one is started at their address for just that. */
static int recall_nodes(const char *folder, struct error *err)
{
    g_auto(GStrv) noted = folder_far_runs(folder);

    if (!noted)
        return 0;

    char *const words[] = { (char[]){ "--tls" }, noted[0], (char[]){ "--going-down" } };
    if (live_start_server(words, G_N_ELEMENTS(words), folder) != EXIT_SUCCESS)
        return error_set(err, ERR_STATE, "jobs may still run on joined nodes");
    return folder_stop_server(folder, err);
}

static int check_nodes(const char *folder, struct error *err)
{
    g_auto(GStrv) noted = folder_far_runs(folder);

    return noted ? error_set(err, ERR_STATE,
                             "the system is down, but jobs may still run on %s, which could not "
                             "be reached; stop \"pbsgrid join\" there, or try again",
                             *noted[1] ? noted[1] : "joined nodes")
                 : 0;
}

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

    const struct access access = folder_live_access(location.folder);
    const int stopped = folder_stop_server(location.folder, &err);
    if (stopped < 0)
        return verb_fail(&err);

    const int recalled = *access.tls ? 0 : recall_nodes(location.folder, &err);
    moms_stop(location.folder);
    if (recalled < 0 || check_nodes(location.folder, &err) < 0)
        return verb_fail(&err);
    if (access.proxy)
        printf("%s is disconnected; the system that it led to goes on.\n", location.folder);
    else
        printf("The system in %s %s.\n", location.folder, stopped ? "is down" : "was not up");
    return EXIT_SUCCESS;
}
