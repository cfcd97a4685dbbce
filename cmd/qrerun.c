/* qrerun - ends running jobs and queues them again. */
#include "cmd/common/command.h"

#include <string.h>
#include <unistd.h>

static int rerun(int connection, char *id, void *extension)
{
    return pbs_rerunjob(connection, id, extension);
}

int main(int argc, char *argv[])
{
    struct command command = { .name = "qrerun",
                               .options = ":f",
                               .usage = "usage: qrerun [-f] job_identifier...\n",
                               .help = "usage: qrerun [-f] JOB[@SERVER]...\n"
                                       "  -f  even a job that was submitted as not rerunnable\n" };
    char *extension = NULL;

    for (int option; (option = command_next_option(&command, argc, argv)) != -1;) {
        if (option == 'W' && strcmp(optarg, "force") != 0)
            command_usage(&command, "illegal -W value");
        extension = RERUNFORCE;
    }
    return command_for_each_job(&command, argc, argv, rerun, extension);
}
