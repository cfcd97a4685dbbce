#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "web/http.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static int read_port(const char *text, int64_t *port, struct error *err)
{
    if (!text || parse_integer(text, 0, UINT16_MAX, port, err) == 0)
        return 0;
    err->code = ERR_USAGE;
    return error_prefix(err, "--port: ");
}

int verb_web(int argc, char **argv)
{
    g_autofree char *port_text = NULL;
    const GOptionEntry entries[] = {
        { "port", 0, 0, G_OPTION_ARG_FILENAME, (void *)&port_text,
          "listen on this port of 127.0.0.1; by default on a free one", "N" },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    struct web_system system;
    struct error err = { 0 };
    int64_t port = 0;

    g_option_context_set_summary(
        context, "Serves a page that shows a live system and acts on it, until it is interrupted.\n"
                 "It prints the page's address. Whoever has that address acts with your rights.");
    if (live_parse_verb(context, entries, &argc, &argv, &system.location, &err) < 0 ||
        live_no_operands(argc, argv, &err) < 0 || read_port(port_text, &port, &err) < 0)
        return verb_fail(&err);

    g_autofree char *programs = live_program_folder(&err);
    struct web_server *server = programs ? web_server_open(&system, (uint16_t)port, &err) : NULL;

    if (!server)
        return verb_fail(&err);

    g_autofree char *address = web_server_address(server);

    system.programs = programs;
    signal(SIGPIPE, SIG_IGN);
    if (puts(address) >= 0 && fflush(stdout) == 0)
        web_server_run(server);
    web_server_close(server);
    return EXIT_SUCCESS;
}
