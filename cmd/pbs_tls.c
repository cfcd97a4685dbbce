/* pbs_tls - does all that needs OpenSSL. No other program then pays for loading it. pbsgrid runs it
 * for certify, connect and join, and the server for its gate. */
#include "cmd/options/live.h"
#include "cmd/pbs_tls/partner.h"
#include "cmd/pbsgrid/verbs.h"
#include "daemon/daemon.h"
#include "join/join.h"
#include "live/endpoint.h"
#include "live/folder.h"
#include "live/gate_protocol.h"
#include "tls/authority.h"
#include "tls/gate.h"
#include "tls/proxy.h"

#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_LIFETIME "365d"
#define LIFETIME_MAX (36500 * DAY)

/* ---- certify ---- */

static int find_holder(const char *user, const char *node, const char *server,
                       struct identity *holder, struct error *err)
{
    const struct passwd *account = user ? getpwnam(user) : NULL;
    int64_t number = account ? account->pw_uid : geteuid();

    if (user && node)
        return error_set(err, ERR_USAGE, "a certificate is for a --user or a --node, not both");
    if (server && (user || node))
        return error_set(err, ERR_USAGE, "a certificate for a --server is for nobody else");
    if (server)
        return authority_name(IDENTITY_SERVER, server, holder, err);
    if (node)
        return authority_name(IDENTITY_NODE, node, holder, err);
    if (user && !account && parse_integer(user, 0, UINT32_MAX - 1, &number, NULL) < 0)
        return error_set(err, ERR_USAGE,
                         "there is no user \"%s\" here; for one with no account, give a number",
                         user);
    *holder = (struct identity){ IDENTITY_USER, (uid_t)number, "" };
    return 0;
}

static char *describe_holder(const struct identity *holder)
{
    return holder->role == IDENTITY_USER
               ? g_strdup_printf("user %u", holder->uid)
               : g_strconcat(holder->role == IDENTITY_NODE ? "node " : "server ", holder->name,
                             NULL);
}

/* The lock keeps a starting server from making the system's key at the same time. */
static int enter_system(const struct location *location, struct error *err)
{
    if (folder_confirm(location, err) < 0)
        return -1;
    if (folder_live_access(location->folder).proxy)
        return error_set(err, ERR_STATE, "%s only leads to another machine's system; certify there",
                         location->folder);
    return folder_enter(location->folder, err) < 0 ? -1 : 0;
}

static int issue(const struct location *location, const struct identity *holder, const char *valid,
                 const char *file, struct error *err)
{
    g_autofree char *path = g_canonicalize_filename(file, NULL);
    g_autofree char *who = describe_holder(holder);
    g_auto(credentials_t) system = { 0 };
    struct stat status;
    int64_t lifetime;

    if (parse_time(valid, &lifetime, NULL) < 0 || lifetime < SECOND || lifetime > LIFETIME_MAX)
        return error_set(err, ERR_USAGE, "--valid takes a time from 1s to %dd, not \"%s\"",
                         (int)(LIFETIME_MAX / DAY), valid);
    if (lstat(path, &status) == 0)
        return error_set(err, ERR_STATE, "%s exists, and is not replaced", file);
    if (enter_system(location, err) < 0 || authority_open(&system, err) < 0 ||
        authority_issue(&system, holder, lifetime, path, err) < 0)
        return -1;
    printf("Whoever has %s is %s to the system in %s, for %s.\n", file, who, location->folder,
           valid);
    return 0;
}

static int revoke_all(const struct location *location, const struct identity *holder,
                      struct error *err)
{
    const int count = enter_system(location, err) < 0 ? -1 : authority_revoke(holder, err);
    g_autofree char *who = describe_holder(holder);

    if (count == 0)
        return error_set(err, ERR_STATE, "%s has no certificate from the system in %s", who,
                         location->folder);
    if (count > 0)
        printf("%c%s's %d certificate%s revoked.\n", g_ascii_toupper(*who), who + 1, count,
               count > 1 ? "s are" : " is");
    return count < 0 ? -1 : 0;
}

static int certify(int argc, char **argv, struct error *err)
{
    g_autoptr(GOptionContext) context = g_option_context_new("FILE");
    g_autofree char *user = NULL;
    g_autofree char *node = NULL;
    g_autofree char *server = NULL;
    g_autofree char *valid = NULL;
    gboolean revoke = false;
    const GOptionEntry entries[] = {
        { "user", 0, 0, G_OPTION_ARG_FILENAME, &user,
          "an account of this machine, or a user id (default: you)", "USER" },
        { "node", 0, 0, G_OPTION_ARG_FILENAME, &node,
          "for a machine that is to be this node, and not for a user", "NAME" },
        { "server", 0, 0, G_OPTION_ARG_FILENAME, &server,
          "for the system of this name, which may then hand jobs to this one", "NAME" },
        { "valid", 0, 0, G_OPTION_ARG_FILENAME, &valid,
          "how long it lasts (default: " DEFAULT_LIFETIME ")", "TIME" },
        { "revoke", 0, 0, G_OPTION_ARG_NONE, &revoke,
          "write no file, and withdraw all that holder's certificates", NULL },
        { 0 },
    };
    struct location location;
    struct identity holder = { 0 };

    g_option_context_set_summary(
        context, "Writes the key and certificates with which \"pbsgrid "
                 "connect\" or \"pbsgrid join\" reaches this system from another machine.");
    if (live_parse_verb(context, entries, &argc, &argv, &location, err) < 0 ||
        find_holder(user, node, server, &holder, err) < 0)
        return -1;
    if (revoke ? argc != 1 || valid : argc != 2)
        return error_set(err, ERR_USAGE,
                         "certify needs one file to write, or --revoke without one or --valid");
    return revoke ? revoke_all(&location, &holder, err)
                  : issue(&location, &holder, valid ? valid : DEFAULT_LIFETIME, argv[1], err);
}

/* ---- connect ---- */

typedef struct addrinfo addrinfo_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(addrinfo_t, freeaddrinfo)

/* It holds the folder as a server would, so "pbsgrid down" stops it. */
static int run_proxy(const char *folder, SSL_CTX *context, const char *server,
                     const struct addrinfo *addresses, struct error *err)
{
    const int lock = folder_enter(folder, err);

    if (lock < 0)
        return -1;
    if (access(FOLDER_STORE, F_OK) == 0)
        return error_set(err, ERR_STATE,
                         "%s holds a system of its own; name another folder in PBSGRID_DIR",
                         folder);
    if (!folder_claim(lock, false))
        return error_set(err, ERR_STATE, "%s is connected already; \"pbsgrid down\" ends that",
                         folder);

    const int listener = locate_listen(".", err);
    struct proxy *proxy =
        listener < 0 ? NULL : proxy_create(listener, context, server, addresses, err);
    int result = -1;

    if (proxy && folder_publish(lock, "", &(struct access){ .proxy = true }, err) == 0 &&
        daemon_announce_ready(err) == 0)
        result = proxy_run(proxy, err);
    proxy_destroy(proxy);
    return folder_withdraw(lock, result == 0 ? err : NULL) < 0 ? -1 : result;
}

/* One real request proves the way, the certificates and the user's admission. */
static int greet(const struct location *location, const char *server, struct error *err)
{
    struct client *client = client_connect_at(location, err);
    struct batch_reply reply = { 0 };
    int result =
        client ? client_status(client, BATCH_STATUS_SERVER, NULL, NULL, NULL, &reply, err) : -1;

    if (result == 0)
        result =
            folder_mark_defaults(location->folder, err) < 0
                ? -1
                : folder_name_server(location->folder,
                                     reply.objects.count ? reply.objects.items[0].name : "", err);
    batch_reply_clear(&reply);
    client_disconnect(client);
    if (result == 0)
        printf("The system at %s is now reached through %s.\n", server, location->folder);
    else
        folder_stop_server(location->folder, NULL);
    return result;
}

static int connect_to_system(int argc, char **argv, struct error *err)
{
    g_autoptr(GOptionContext) options = g_option_context_new("HOST:PORT FILE");
    g_auto(credentials_t) credentials = { 0 };
    struct location location;
    struct identity holder;
    bool is_daemon = false;

    g_option_context_set_summary(
        options, "Lets this machine's commands use a system that is up with --tls, until \"pbsgrid "
                 "down\".\nFILE comes from \"pbsgrid certify\" there.");
    if (live_parse_verb(options, NULL, &argc, &argv, &location, err) < 0)
        return -1;
    if (argc != 3)
        return error_set(err, ERR_USAGE, "connect needs HOST:PORT and a certificate's file");
    if (location.port)
        return error_set(err, ERR_USAGE,
                         "the commands would go to %s:%u; name a folder in PBSGRID_DIR",
                         location.name, location.port);

    if (credentials_read(argv[2], &credentials, err) < 0)
        return -1;
    if (authority_identify(credentials.own, &holder) && holder.role != IDENTITY_USER)
        return error_set(err, ERR_INVALID, "%s is for the machine %s, and connect needs a user's",
                         argv[2], holder.name);

    g_autoptr(SSL_CTX) context = credentials_context(&credentials, NULL, err);
    g_autoptr(addrinfo_t) addresses = context ? endpoint_find(argv[1], err) : NULL;
    const int status = addresses ? daemon_start(&is_daemon, err) : -1;
    if (status != EXIT_SUCCESS)
        return status;
    return is_daemon ? run_proxy(location.folder, context, argv[1], addresses, err)
                     : greet(&location, argv[1], err);
}

/* ---- join ---- */

struct joining {
    const char *server, *node;
    char *folder;
};

static void tell_standing(void *context, const char *trouble)
{
    const struct joining *joining = context;

    if (trouble)
        fprintf(stderr, "pbsgrid: no contact with %s, so trying on: %s\n", joining->server,
                trouble);
    else
        printf("This machine is node %s of the system at %s; its folder is %s.\n", joining->node,
               joining->server, joining->folder);
    fflush(stdout);
}

static int check_node(const struct credentials *credentials, const char *file, const char *node,
                      struct identity *holder, struct error *err)
{
    if (!authority_identify(credentials->own, holder) || holder->role != IDENTITY_NODE)
        return error_set(
            err, ERR_INVALID,
            "%s is not a node's certificate; \"pbsgrid certify --node NAME\" makes one", file);
    if (node && strcmp(node, holder->name) != 0)
        return error_set(err, ERR_INVALID, "%s is the certificate of node %s, and not of %s", file,
                         holder->name, node);
    return 0;
}

/* It holds the node's folder as a proxy would, so no system is made there. */
static int run_node(const struct joining *joining, const struct join_orders *orders,
                    struct error *err)
{
    const int lock = folder_enter(joining->folder, err);

    if (lock < 0)
        return -1;
    if (!folder_claim(lock, false))
        return error_set(err, ERR_STATE, "%s has joined from this machine already", joining->node);
    /* Jobs inherit this input, and shepherds must be waited for. */
    if (!freopen("/dev/null", "r", stdin) || signal(SIGCHLD, SIG_DFL) == SIG_ERR)
        return error_set(err, ERR_SYSTEM, "cannot open /dev/null");
    if (folder_publish(lock, "", &(struct access){ .proxy = true }, err) < 0)
        return -1;

    const int result = join_run(orders, err);
    folder_withdraw(lock, NULL);
    return result < 0 ? error_prefix(err, "cannot be a node of %s: ", joining->server) : 0;
}

static int join_system(int argc, char **argv, struct error *err)
{
    g_autoptr(GOptionContext) options = g_option_context_new("HOST:PORT FILE");
    g_auto(credentials_t) credentials = { 0 };
    g_autofree char *node = NULL;
    const GOptionEntry entries[] = {
        { "node", 0, 0, G_OPTION_ARG_FILENAME, &node,
          "the node that this machine is (default: the one that FILE names)", "NAME" },
        { 0 },
    };
    struct location location;
    struct identity holder;

    g_option_context_set_summary(
        options, "Runs jobs on this machine, as a node of a system that is up with --execute and "
                 "--tls, until it is stopped.\nFILE comes from \"pbsgrid certify --node\" there.");
    if (live_parse_verb(options, entries, &argc, &argv, &location, err) < 0)
        return -1;
    if (argc != 3)
        return error_set(err, ERR_USAGE, "join needs HOST:PORT and a certificate's file");
    if (credentials_read(argv[2], &credentials, err) < 0 ||
        check_node(&credentials, argv[2], node, &holder, err) < 0)
        return -1;

    g_autoptr(addrinfo_t) addresses = endpoint_find(argv[1], err);
    g_autofree char *commands = g_canonicalize_filename(location.folder, NULL);
    g_autofree char *folder = g_build_filename(commands, "nodes", holder.name, NULL);
    struct joining joining = { argv[1], holder.name, folder };
    const struct join_orders orders = { &credentials, addresses, commands, tell_standing,
                                        &joining };

    return addresses ? run_node(&joining, &orders, err) : -1;
}

/* Returns an exit status, or -1. */
static int dispatch(int argc, char **argv, struct error *err)
{
    const char *verb = argc > 1 ? argv[1] : "";
    g_autofree char *name = g_strconcat("pbsgrid ", verb, NULL);

    g_set_prgname(*verb == '-' ? TLS_PROGRAM : name);
    if (strcmp(verb, "certify") == 0)
        return certify(argc - 1, argv + 1, err);
    if (strcmp(verb, "connect") == 0)
        return connect_to_system(argc - 1, argv + 1, err);
    if (strcmp(verb, "join") == 0)
        return join_system(argc - 1, argv + 1, err);
    if (strcmp(verb, "partner") == 0)
        return verb_partner(argc - 1, argv + 1, err);
    if (strcmp(verb, DIAL_VERB) == 0)
        return verb_dial(argc - 1, argv + 1, err);
    if (strcmp(verb, GATE_VERB) == 0)
        return gate_run(err);

    static const char purpose[] =
        TLS_PROGRAM " is run by \"pbsgrid certify\", \"pbsgrid connect\", \"pbsgrid join\" and "
                    "\"pbsgrid up --tls\"";
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);

    g_option_context_set_summary(context, purpose);
    if (options_parse(context, &argc, &argv, err) < 0)
        return -1;
    return error_set(err, ERR_USAGE, "%s", purpose);
}

int main(int argc, char **argv)
{
    struct error err = { 0 };

    daemon_prepare();

    const int status = dispatch(argc, argv, &err);
    if (status >= 0)
        return status;
    fprintf(stderr, "pbsgrid: %s\n", err.message);
    return err.code == ERR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
