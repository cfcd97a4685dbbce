/* pbs_mom - runs one site's jobs, or carries the files of a run on a joined node.
 * The server of a system with --execute starts it. */
#include "cmd/common/command.h"
#include "courier/courier.h"
#include "daemon/daemon.h"
#include "mom/mom.h"
#include "mom/wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_listening(int fd)
{
    int listening = 0;

    return getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &(socklen_t){ sizeof(int) }) ==
               0 &&
           listening;
}

int main(int argc, char **argv)
{
    static const char usage[] =
        "usage: pbs_mom FOLDER\n"
        "Not for use by hand: \"pbsgrid up --execute\" starts one for each site.\n";
    const struct command command = { .name = "pbs_mom", .usage = usage, .help = usage };
    struct error err;

    if (command_describe(&command, argc, argv))
        return EXIT_SUCCESS;

    const bool carries = argc == 2 && strcmp(argv[1], COURIER_OPTION) == 0;
    if (!carries && (argc != 2 || !is_listening(MOM_SERVER_FD) || !is_listening(MOM_MONITOR_FD)))
        command_usage(&command, NULL);
    daemon_prepare();
    if ((carries ? courier_serve(&err) : mom_serve(argv[1], &err)) == 0)
        return EXIT_SUCCESS;
    fprintf(stderr, "pbs_mom: %s\n", err.message);
    return EXIT_FAILURE;
}
