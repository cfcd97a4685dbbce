#include "cmd/common/holds.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct hold_change {
    __typeof__(pbs_holdjob) *call;
    char *holds, *extension;
};

void check_holds(const struct command *command, const char *holds)
{
    if (!*holds || (holds[strspn(holds, "uos")] && strcmp(holds, NO_HOLD) != 0))
        command_usage(command, "illegal -h value");
}

static int change_job(int connection, char *id, void *settings)
{
    const struct hold_change *change = settings;

    return change->call(connection, id, change->holds, change->extension);
}

int change_holds(struct command *command, int argc, char *argv[], __typeof__(pbs_holdjob) *call)
{
    struct hold_change change = { .call = call, .holds = USER_HOLD };
    const char *range = NULL;

    command->options = ":h:t:";
    for (int option; (option = command_next_option(command, argc, argv)) != -1;) {
        if (option == 'h')
            change.holds = optarg;
        else
            range = optarg;
    }
    check_holds(command, change.holds);
    if (range)
        change.extension = command_array_range(command, range);

    const int status = command_for_each_job(command, argc, argv, change_job, &change);

    free(change.extension);
    return status;
}
