#include "mom/hook_orders.h"

#include "lib/base/descriptors.h"
#include "mom/lodging.h"

#include <sys/socket.h>
#include <unistd.h>

#define NOT_RUN 254

static int32_t stand_in(const struct run *run, const struct hook_order *order)
{
    int32_t status;
    int ends[2];
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) < 0 ||
        !send_with_descriptor(ends[0], "", 1, run->streams[STREAM_OUTPUT]) ||
        !send_with_descriptor(ends[0], "", 1, run->streams[STREAM_ERROR]) ||
        !send_with_descriptor(run->setting->lodging->porter, order, sizeof *order, ends[1]))
        return NOT_RUN;
    close(ends[1]);
    return read_fully(ends[0], &status, sizeof status) ? status : NOT_RUN;
}

pid_t hook_order_give(const struct run *run, const struct hook_order *order)
{
    const pid_t child = fork();

    if (child == 0)
        _exit(stand_in(run, order));
    return child;
}
