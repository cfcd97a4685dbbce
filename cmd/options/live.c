#include "cmd/options/live.h"

#include "live/endpoint.h"
#include "live/live_clock.h"
#include "live/plain_cluster.h"
#include "live/setup.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void add_dir_option(GOptionContext *context, char **dir, bool hidden)
{
    const GOptionEntry entries[] = {
        { "dir", 0, hidden ? G_OPTION_FLAG_HIDDEN : 0, G_OPTION_ARG_FILENAME, dir,
          "the system's folder (default: $PBSGRID_DIR, else under $XDG_STATE_HOME)", "DIR" },
        { 0 },
    };

    g_option_context_add_main_entries(context, entries, NULL);
}

static int check_access(struct live_options *options, struct error *err)
{
    int64_t port = 0;

    if (options->port && parse_integer(options->port, 0, UINT16_MAX, &port, NULL) < 0)
        return error_set(err, ERR_USAGE,
                         "--port takes a number up to %d, or 0 for any free port, not \"%s\"",
                         UINT16_MAX, options->port);
    options->port_number = (uint16_t)port;
    if (options->shared && options->execute && geteuid() != 0)
        return error_set(
            err, ERR_USAGE,
            "--shared with --execute needs root: other users' scripts would run as you");
    if (options->shared && !options->port && !options->tls)
        return error_set(err, ERR_USAGE,
                         "--shared needs --port or --tls, which other users connect to");
    return options->tls ? endpoint_check(options->tls, err) : 0;
}

static int check_options(struct live_options *options, struct error *err)
{
    int64_t rate;
    int64_t scripts;
    enum dialect dialect;
    struct plain_cluster cluster;

    if (check_access(options, err) < 0)
        return -1;
    if (options->strict && options->lenient)
        return error_set(err, ERR_USAGE, "--strict and --lenient exclude each other");
    if (options->name && setup_check_name(options->name, err) < 0)
        return -1;
    if (options->dialect && dialect_parse(options->dialect, &dialect, err) < 0)
        return -1;
    if (options->nodes && (options->simulation.grid_path || options->empty))
        return error_set(err, ERR_USAGE, "--nodes and %s exclude each other",
                         options->empty ? "--empty" : "--grid");
    if (options->nodes && plain_cluster_parse(options->nodes, &cluster, err) < 0)
        return -1;
    if (options->max_running &&
        parse_integer(options->max_running, 1, INT32_MAX, &scripts, NULL) < 0)
        return error_set(err, ERR_USAGE, "--max-running takes a number from 1 up, not \"%s\"",
                         options->max_running);
    return options->clock ? live_clock_parse(options->clock, &rate, err) : 0;
}

int live_options_parse(struct live_options *options, GOptionContext *context, int *argc,
                       char ***argv, struct error *err)
{
    const GOptionEntry entries[] = {
        { "clock", 0, 0, G_OPTION_ARG_FILENAME, &options->clock,
          "real (the default), manual, or how many times faster than real", "MODE" },
        { "name", 0, 0, G_OPTION_ARG_FILENAME, &options->name,
          "the server's name in job ids (default: " DEFAULT_SERVER_NAME ")", "SERVER" },
        { "dialect", 0, 0, G_OPTION_ARG_FILENAME, &options->dialect,
          "what the commands and jobs see: torque (the default) or openpbs", "NAME" },
        { "nodes", 0, 0, G_OPTION_ARG_FILENAME, &options->nodes,
          "a plain cluster in place of the built-in grid, as in 2x4", "COUNTxCORES" },
        { "port", 0, 0, G_OPTION_ARG_FILENAME, &options->port,
          "also listen on this TCP port of 127.0.0.1; 0 picks a free one", "N" },
        { "tls", 0, 0, G_OPTION_ARG_FILENAME, &options->tls,
          "also listen there, for those with a file from \"pbsgrid certify\"", "ADDRESS:PORT" },
        { "shared", 0, 0, G_OPTION_ARG_NONE, &options->shared,
          "admit other users than you, on --port and --tls", NULL },
        { "strict", 0, 0, G_OPTION_ARG_NONE, &options->strict,
          "refuse what Torque refuses (the default with --grid)", NULL },
        { "lenient", 0, 0, G_OPTION_ARG_NONE, &options->lenient,
          "accept other clusters' queues and resources (the default without --grid)", NULL },
        { "execute", 0, 0, G_OPTION_ARG_NONE, &options->execute,
          "really run the scripts, each as its owner", NULL },
        { "no-profile", 0, 0, G_OPTION_ARG_NONE, &options->no_profile,
          "with --execute, start jobs without the login shell's profile", NULL },
        { "max-running", 0, 0, G_OPTION_ARG_FILENAME, &options->max_running,
          "with --execute, how many scripts may run at once (default: 64)", "N" },
        { "empty", 0, 0, G_OPTION_ARG_NONE, &options->empty,
          "start as a new Torque server: no queue, and no node but those of --grid", NULL },
        { 0 },
    };

    g_option_context_set_strict_posix(context, true);
    add_dir_option(context, &options->dir, options->makes_folder);
    g_option_context_add_main_entries(context, entries, NULL);
    simulation_add_options(&options->simulation, context, SIMULATION_BUILTIN_GRID);
    if (simulation_parse(&options->simulation, context, argc, argv, err) < 0)
        return -1;
    return check_options(options, err);
}

void live_options_clear(struct live_options *options)
{
    simulation_clear(&options->simulation);
    g_free(options->dir);
    g_free(options->clock);
    g_free(options->name);
    g_free(options->dialect);
    g_free(options->nodes);
    g_free(options->port);
    g_free(options->tls);
    g_free(options->max_running);
}

int live_parse_verb(GOptionContext *context, const GOptionEntry *entries, int *argc, char ***argv,
                    struct location *location, struct error *err)
{
    g_autofree char *dir = NULL;

    add_dir_option(context, &dir, false);
    if (entries)
        g_option_context_add_main_entries(context, entries, NULL);
    if (options_parse(context, argc, argv, err) < 0)
        return -1;
    return live_locate(dir, location, err);
}

int live_no_operands(int argc, char **argv, struct error *err)
{
    if (argc > 1)
        return error_set(err, ERR_USAGE, "unexpected \"%s\"; see \"%s --help\"", argv[1],
                         g_get_prgname());
    return 0;
}

int live_locate(const char *dir, struct location *location, struct error *err)
{
    if (dir && !*dir)
        return error_set(err, ERR_USAGE, "--dir is empty");
    return dir ? locate_folder(dir, location, err) : locate_system(NULL, location, err);
}

char *live_program_folder(struct error *err)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *program = g_file_read_link("/proc/self/exe", &failure);

    if (program)
        return g_path_get_dirname(program);
    error_set(err, ERR_SYSTEM, "cannot find this program: %s", failure->message);
    return NULL;
}

static int run_server(GPtrArray *words, struct error *err)
{
    const char *program = words->pdata[0];
    int status;
    pid_t pid;

    signal(SIGCHLD, SIG_DFL);

    const int cause = posix_spawn(&pid, program, NULL, NULL, (char **)words->pdata, environ);
    if (cause != 0)
        return error_set(err, ERR_SYSTEM, "cannot run %s: %s", program, g_strerror(cause));
    if (waitpid(pid, &status, 0) < 0 || !WIFEXITED(status))
        return error_set(err, ERR_SYSTEM, "%s was killed while it started", program);
    return WEXITSTATUS(status);
}

int live_start_server(char *const *options, int count, const char *dir)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    struct error err;
    g_autofree char *folder = live_program_folder(&err);

    if (folder)
        g_ptr_array_add(words, g_build_filename(folder, "pbs_server", NULL));
    if (dir)
        g_ptr_array_add(words, g_strconcat("--dir=", dir, NULL));
    for (int i = 0; i < count; i++)
        g_ptr_array_add(words, g_strdup(options[i]));
    g_ptr_array_add(words, NULL);

    const int status = folder ? run_server(words, &err) : -1;
    if (status < 0)
        fprintf(stderr, "pbsgrid: %s\n", err.message);
    return status < 0 ? EXIT_FAILURE : status;
}
