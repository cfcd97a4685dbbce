/* pbs_rdel - deletes advance reservations. */
#include "cmd/reservations/requests.h"

#include <unistd.h>

int main(int argc, char *argv[])
{
    struct command command = { .name = "pbs_rdel",
                               .options = ":",
                               .usage = "usage: pbs_rdel reservation_identifier...\n",
                               .help = "usage: pbs_rdel RESERVATION[@SERVER]...\n"
                                       "Deletes reservations, and the jobs in them.\n" };
    struct attribute_list given = { 0 };
    struct batch_reply reply;

    command_next_option(&command, argc, argv);
    if (optind == argc)
        command_usage(&command, NULL);
    for (int i = optind; i < argc; i++)
        if (reservation_ask(&command, NULL, CONTROL_DELETE_RESERVATION, argv[i], &given, &reply))
            batch_reply_clear(&reply);
    attributes_clear(&given);
    return command_finish(&command);
}
