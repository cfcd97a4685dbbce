/* pbs_server - the daemon of a live system. The command returns once a server accepts connections
 * in the folder, or with the reason why none can. */
#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "daemon/daemon.h"
#include "daemon/loopback.h"
#include "gridfile/grid_xml.h"
#include "lib/base/pbs_error.h"
#include "live/control.h"
#include "live/endpoint.h"
#include "live/folder.h"
#include "live/gate_protocol.h"
#include "server/net/loop.h"
#include "server/turn/turn.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* What the command line asks for. The parameters are stored with the system; the rest is not. */
struct orders {
    struct attribute_list parameters;
    bool tcp;
    gboolean going_down;
    struct access access; /* with tcp, a port of 0 is any */
};

/* Listening sockets, or -1. */
struct ports {
    int loopback, tls;
};

static int fail(const struct error *err)
{
    fprintf(stderr, "pbs_server: %s\n", err->message);
    return err->code == ERR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

/* ---- The command line ---- */

static void add_options(struct attribute_list *parameters, const struct settings *settings)
{
    const struct engine_option *option;

    for (size_t i = 0; (option = settings_option_at(i)); i++) {
        const char *value = settings_get(settings, option->name);

        if (value && settings_is_workload_option(option->name))
            fprintf(stderr, "pbs_server: the grid's \"%s\" is ignored: it shapes a replay\n",
                    option->name);
        else if (value)
            list_add(parameters, SETUP_OPTION, option->name, value);
    }
}

/* Only what was given is passed on, for a stored system's options stand in for the defaults. */
static int read_parameters(struct live_options *options, struct attribute_list *parameters,
                           struct error *err)
{
    struct simulation *simulation = &options->simulation;

    if ((simulation->grid_path || simulation->maui_path) && simulation_load(simulation, err) < 0)
        return -1;
    if (simulation->maui_path) {
        g_autofree char *policy = grid_xml_format_policy(settings_maui(simulation->given)->policy);
        list_add(parameters, SETUP_POLICY, NULL, policy);
    }
    if (simulation->grid_path) {
        g_autofree char *grid = grid_xml_format(simulation->topology, NULL, NULL);
        list_add(parameters, SETUP_GRID, NULL, grid);
    }
    add_options(parameters, simulation->grid_path ? simulation->settings : simulation->given);
    for (size_t i = 0; i < simulation->plugins.count; i++)
        list_add(parameters, SETUP_PLUGIN, simulation->plugins.paths[i], "");
    if (options->clock)
        list_add(parameters, SETUP_CLOCK, NULL, options->clock);
    if (options->max_running)
        list_add(parameters, SETUP_MAX_RUNNING, NULL, options->max_running);
    if (options->name)
        list_add(parameters, SETUP_NAME, NULL, options->name);
    if (options->dialect)
        list_add(parameters, SETUP_DIALECT, NULL, options->dialect);
    if (options->nodes)
        list_add(parameters, SETUP_NODES, NULL, options->nodes);
    if (options->execute)
        list_add(parameters, SETUP_EXECUTE, NULL, "");
    if (options->no_profile)
        list_add(parameters, SETUP_NO_PROFILE, NULL, "");
    if (options->empty)
        list_add(parameters, SETUP_EMPTY, NULL, "");
    if (options->strict || options->lenient)
        list_add(parameters, SETUP_RULES, NULL, options->strict ? "strict" : "lenient");
    return 0;
}

static int read_command_line(int argc, char **argv, struct location *location,
                             struct orders *orders, struct error *err)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_auto(live_options_t) options = { 0 };
    const GOptionEntry own[] = { { "going-down", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE,
                                   &orders->going_down, NULL, NULL },
                                 { 0 } };

    g_set_prgname("pbs_server");
    g_option_context_add_main_entries(context, own, NULL);
    g_option_context_set_summary(context, "The server of a live system; \"pbsgrid up\" runs it.");
    if (live_options_parse(&options, context, &argc, &argv, err) < 0 ||
        live_no_operands(argc, argv, err) < 0 || live_locate(options.dir, location, err) < 0)
        return -1;
    orders->tcp = options.port != NULL;
    orders->access = (struct access){ .port = options.port_number, .shared = options.shared };
    g_strlcpy(orders->access.tls, options.tls ? options.tls : "", sizeof orders->access.tls);
    return read_parameters(&options, &orders->parameters, err);
}

/* ---- The daemon ---- */

/* listener is -1 without --tls. */
static int open_tls(struct loop *loop, int listener, struct error *err)
{
    g_autofree char *folder = live_program_folder(err);
    g_autofree char *program = folder ? g_build_filename(folder, TLS_PROGRAM, NULL) : NULL;

    if (!program || loop_reach_partners(loop, program, err) < 0)
        return -1;
    return listener < 0 ? 0 : loop_open_gate(loop, program, listener, err);
}

static int open_sockets(struct loop *loop, struct ports ports, struct error *err)
{
    if ((ports.loopback >= 0 && loop_listen(loop, ports.loopback, err) < 0) ||
        open_tls(loop, ports.tls, err) < 0)
        return -1;

    const int local = locate_listen(".", err);
    return local < 0 ? -1 : loop_listen(loop, local, err);
}

static int serve(struct system *system, int lock, struct ports ports, const struct access *access,
                 bool going_down, struct error *err)
{
    struct loop *loop = loop_create(system, access->shared, err);
    int result = -1;

    if (loop && going_down)
        loop_go_down(loop);
    if (loop && open_sockets(loop, ports, err) == 0 &&
        folder_set_dialect(".", system->setup.dialect, err) == 0 &&
        (!attributes_find(&system->batch->config->server, "default_qsub_arguments", NULL) ||
         folder_mark_defaults(".", err) == 0) &&
        folder_publish(lock, system->setup.name, access, err) == 0 &&
        daemon_announce_ready(err) == 0)
        result = loop_run(loop, err);
    /* Closing the store and the logs would remove and write files that may be a new system's. */
    if (loop && loop_lost_folder(loop))
        _exit(EXIT_FAILURE);
    loop_destroy(loop);
    /* Another SIGTERM must not cut the closing of the store short. */
    signal(SIGTERM, SIG_IGN);
    return folder_withdraw(lock, result == 0 ? err : NULL) < 0 ? -1 : result;
}

static int check_running_access(const struct orders *orders, struct error *err)
{
    const struct access wanted = orders->access, running = folder_access(".");
    const char *cure = "run \"pbsgrid down\" first, which keeps its jobs";

    if (orders->tcp && !running.port)
        return error_set(err, ERR_STATE, "the system is up without --port; %s", cure);
    if (wanted.port && wanted.port != running.port)
        return error_set(err, ERR_STATE, "the system is up on port %u; %s", running.port, cure);
    if (*wanted.tls && !*running.tls)
        return error_set(err, ERR_STATE, "the system is up without --tls; %s", cure);
    if (*wanted.tls && !endpoint_grants(running.tls, wanted.tls))
        return error_set(err, ERR_STATE, "the system is up with --tls %s; %s", running.tls, cure);
    if ((orders->tcp || *wanted.tls) && wanted.shared != running.shared)
        return error_set(err, ERR_STATE, "the system is up %s --shared; %s",
                         running.shared ? "with" : "without", cure);
    return 0;
}

/* Returns 1 with the folder claimed, 0 if a running server has accepted the parameters, or -1. */
static int claim_or_join(int lock, const struct orders *orders, struct error *err)
{
    const struct location here = { .folder = "." };

    if (folder_claim(lock, false))
        return 1;
    if (folder_access(".").proxy)
        return error_set(err, ERR_STATE,
                         "it leads to another machine's system; \"pbsgrid down\" ends that");
    if (live_control(&here, CONTROL_UP, &orders->parameters, NULL, err) == 0)
        return check_running_access(orders, err);
    if (err->pbs_code == PBSE_IVALREQ || err->pbs_code == PBSE_SYSTEM)
        return -1;
    /* The holder is on its way out, or has just been killed. */
    if (folder_claim(lock, true))
        return 1;
    return error_set(err, ERR_STATE, "its server does not answer; \"pbsgrid down\" stops it");
}

/* access gets the ports that were picked. */
static int open_ports(const struct orders *orders, struct ports *ports, struct access *access,
                      struct error *err)
{
    *access = orders->access;
    *ports = (struct ports){ -1, -1 };
    if (orders->tcp)
        ports->loopback = loopback_listen(&access->port, err);
    if (orders->tcp && ports->loopback < 0)
        return -1;
    if (!*access->tls)
        return 0;
    ports->tls = endpoint_listen(orders->access.tls, access->tls, err);
    return ports->tls < 0 ? -1 : 0;
}

static int run_in_folder(int lock, const struct orders *orders, struct error *err)
{
    const int claimed = claim_or_join(lock, orders, err);

    if (claimed <= 0)
        return claimed;

    /* A port that is taken must not leave a new system made. */
    struct access access;
    struct ports ports;
    if (open_ports(orders, &ports, &access, err) < 0)
        return -1;

    g_autoptr(GBytes) packed = packed_from_list(&orders->parameters);
    struct system *system = system_open(FOLDER_STORE, packed, err);
    const int result = system ? serve(system, lock, ports, &access, orders->going_down, err) : -1;

    system_close(system);
    return result;
}

static int run_daemon(const char *folder, const struct orders *orders)
{
    struct error err;
    const int lock = folder_enter(folder, &err);

    if (lock < 0)
        return fail(&err);
    if (run_in_folder(lock, orders, &err) == 0)
        return EXIT_SUCCESS;
    /* A long path would crowd the cause out of err. */
    fprintf(stderr, "pbs_server: %s: %s\n", folder, err.message);
    return err.code == ERR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

/* A server answers only after its first turn, which writes its first log and starts its moms. */
static void await_first_turn(const char *folder)
{
    struct location location;
    struct error err;

    if (locate_folder(folder, &location, &err) == 0)
        live_control(&location, CONTROL_STATUS, &(struct attribute_list){ 0 }, NULL, &err);
}

static int start_daemon(const char *folder, const struct orders *orders)
{
    struct error err;
    bool is_daemon;
    const int status = daemon_start(&is_daemon, &err);

    if (status < 0)
        return fail(&err);
    if (is_daemon)
        return run_daemon(folder, orders);
    if (status == EXIT_SUCCESS)
        await_first_turn(folder);
    return status;
}

int main(int argc, char **argv)
{
    struct orders orders = { 0 };
    struct location location;
    struct error err;

    daemon_prepare();

    const int status = read_command_line(argc, argv, &location, &orders, &err) < 0
                           ? fail(&err)
                           : start_daemon(location.folder, &orders);
    attributes_clear(&orders.parameters);
    return status;
}
