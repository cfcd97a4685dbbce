/* momctl - asks a node's mom about the machine, or shuts it down. */
#include "cmd/common/command.h"
#include "lib/base/pbs_error.h"
#include "lib/base/units.h"
#include "lib/include/rm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] = "USAGE:  momctl [-h HOST[,HOST]...] [-p PORT] {-q ATTR... | -s}\n";
static const char help[] =
    "usage: momctl [-h HOST,...] [-p PORT] {-q ATTR... | -s}\n"
    "  -h HOSTS  the nodes to ask (default: localhost, which is a live system's first node)\n"
    "  -p PORT   the TCP port of a mom that is not a live system's\n"
    "  -q ATTR   arch, availmem, idletime, loadave, ncpus, nsessions, nusers, opsys, physmem,\n"
    "            totmem, uname or version; may be repeated\n"
    "  -s        shut the mom down, which ends its jobs; a live system starts another\n";

struct momctl {
    struct command command;
    char **queries;
    int query_count;
    int64_t port;
    bool shut_down;
};

static bool ask(const struct momctl *momctl, int stream, const char *host)
{
    for (int i = 0; i < momctl->query_count; i++) {
        char *answer = addreq(stream, momctl->queries[i]) == 0 ? getreq(stream) : NULL;

        if (!answer)
            return false;
        printf("%12s: %12s = '%s'\n", host, momctl->queries[i], answer);
        free(answer);
    }
    if (momctl->shut_down && downrm(NULL, stream) < 0)
        return false;
    if (momctl->shut_down)
        printf("shutdown request successful on %s\n", host);
    return true;
}

static void visit(struct momctl *momctl, char *host)
{
    const int stream = openrm(host, (unsigned)momctl->port);

    if (stream < 0 || !ask(momctl, stream, host))
        command_fail(&momctl->command, 0, "no answer from the mom of %s: %s", host,
                     pbs_errno < PBSE_FLOOR ? strerror(pbs_errno) : pbs_error_text(pbs_errno));
    if (stream >= 0)
        closerm(stream);
}

int main(int argc, char **argv)
{
    struct momctl momctl = { .command = { .name = "momctl",
                                          .options = ":h:p:q:s",
                                          .unsupported = "cCdflrv",
                                          .usage = usage,
                                          .help = help },
                             .queries = need_memory(calloc((size_t)argc, sizeof(char *))) };
    char *hosts = (char[]){ "localhost" };

    for (int letter; (letter = command_next_option(&momctl.command, argc, argv)) != -1;) {
        if (letter == 'h')
            hosts = optarg;
        if (letter == 'q')
            momctl.queries[momctl.query_count++] = optarg;
        if (letter == 'p' && parse_integer(optarg, 1, UINT16_MAX, &momctl.port, NULL) < 0)
            command_usage(&momctl.command, "momctl: illegal -p value");
        momctl.shut_down |= letter == 's';
    }
    if (optind < argc || (momctl.query_count == 0 && !momctl.shut_down))
        command_usage(&momctl.command, NULL);
    for (char *host; (host = strsep(&hosts, ","));)
        visit(&momctl, host);
    free(momctl.queries);
    return command_finish(&momctl.command);
}
