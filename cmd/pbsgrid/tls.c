#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "live/gate_protocol.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int verb_tls(int argc, char **argv)
{
    struct error err;
    g_autofree char *folder = live_program_folder(&err);

    if (!folder)
        return verb_fail(&err);

    g_autofree char *program = g_build_filename(folder, TLS_PROGRAM, NULL);
    g_autofree char **words = g_new0(char *, (size_t)argc + 2);
    words[0] = program;
    memcpy((void *)(words + 1), (const void *)argv, (size_t)argc * sizeof *argv);
    execv(program, words);
    error_set(&err, ERR_SYSTEM, "cannot run %s: %s", program, g_strerror(errno));
    return verb_fail(&err);
}
