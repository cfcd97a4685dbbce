/* qmove - moves waiting jobs to another queue. */
#include "cmd/common/command.h"

#include <unistd.h>

static int move(int connection, char *id, void *destination)
{
    return pbs_movejob(connection, id, destination, NULL);
}

int main(int argc, char *argv[])
{
    struct command command = {
        .name = "qmove",
        .options = ":",
        .usage = "usage: qmove destination job_identifier...\n",
        .help = "usage: qmove QUEUE[@SERVER] JOB[@SERVER]...\n"
                "Moves waiting jobs to another queue, which may be a partner server's.\n"
    };

    command_next_option(&command, argc, argv);

    char *destination = argv[optind++];

    return command_for_each_job(&command, argc, argv, move, destination);
}
