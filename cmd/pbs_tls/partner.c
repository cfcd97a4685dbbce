#include "cmd/pbs_tls/partner.h"

#include "batch/handover/messages.h"
#include "cmd/options/live.h"
#include "lib/base/descriptors.h"
#include "lib/base/pbs_error.h"
#include "live/control.h"
#include "live/folder.h"
#include "tls/authority.h"
#include "tls/proxy.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTNERS_FOLDER FOLDER_PRIVATE "/partners"
#define GREETING_MAX 4096
#define GREETING_SECONDS 60

static char *credentials_of(const char *folder, const char *name)
{
    return g_strconcat(folder, "/" PARTNERS_FOLDER "/", name, ".pem", NULL);
}

int verb_dial(int argc, char **argv, struct error *err)
{
    g_auto(credentials_t) credentials = { 0 };
    struct stat status;
    struct error cause;

    if (argc != 3 || fstat(DIAL_FD, &status) < 0 || !S_ISSOCK(status.st_mode))
        return error_set(err, ERR_USAGE, "a server dials its partners itself");

    g_autofree char *path = credentials_of(".", argv[1]);
    if (credentials_read(path, &credentials, &cause) < 0)
        proxy_refuse(DIAL_FD, argv[2], PBSE_BADCRED, cause.message);
    else
        proxy_carry(DIAL_FD, &credentials, argv[2]);
    return 0;
}

/* ---- Adding one ---- */

struct call {
    int fd;
    const struct credentials *credentials;
    const char *address;
};

static void *carry(void *context)
{
    const struct call *call = context;

    proxy_carry(call->fd, call->credentials, call->address);
    return NULL;
}

static int read_reply(int fd, struct batch_reply *reply, struct error *err)
{
    char bytes[GREETING_MAX];
    struct batch_decoder decoder = { 0 };
    enum dis_status status = DIS_NEED_MORE;

    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = GREETING_SECONDS },
               sizeof(struct timeval));
    for (size_t used = 0, length = 0; status == DIS_NEED_MORE; used += decoder.used) {
        const ssize_t count = read(fd, bytes + length, sizeof bytes - length);

        if (count <= 0)
            return error_set(err, ERR_SYSTEM, "it does not answer");
        length += (size_t)count;
        status = batch_reply_decode(&decoder, bytes + used, length - used, reply, err);
    }
    return status == DIS_OK ? 0 : -1;
}

static char *hear_name(int fd, const char *own_name, struct error *err)
{
    struct dis_buffer hello = { 0 };
    struct batch_reply message = { 0 };
    g_auto(handover_reply_t) reply = { 0 };
    char *name = NULL;

    handover_request_write(&hello, &(struct handover_request){ HANDOVER_HELLO, .server = own_name },
                           NULL);
    write_fully(fd, hello.data, hello.length);
    if (read_reply(fd, &message, err) == 0 && handover_reply_read(&reply, &message, err) == 0)
        name = g_strdup(reply.text);
    batch_reply_clear(&message);
    dis_buffer_clear(&hello);
    return name;
}

/* One real greeting proves the way and the certificate, and gives the server's name. */
static char *greet(const struct credentials *credentials, const char *address, const char *own_name,
                   struct error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_set(err, ERR_SYSTEM, "cannot make a socket: %s", g_strerror(errno));
        return NULL;
    }

    struct call call = { ends[1], credentials, address };
    GThread *carrier = g_thread_new("carrier", carry, &call);
    char *name = hear_name(ends[0], own_name, err);

    close(ends[0]);
    g_thread_join(carrier);
    return name;
}

static int tell_server(const struct location *location, const char *name, const char *address,
                       struct error *err)
{
    g_auto(attribute_list_t) arguments = { 0 };

    list_add(&arguments, CONTROL_NAME, NULL, name);
    list_add(&arguments, CONTROL_ADDRESS, NULL, address);
    return live_control(location, CONTROL_PARTNER, &arguments, NULL, err);
}

static int keep_credentials(const char *folder, const char *name,
                            const struct credentials *credentials, struct error *err)
{
    g_autofree char *path = credentials_of(folder, name);
    g_autofree char *parent = g_path_get_dirname(path);

    if (mkdir(parent, S_IRWXU) < 0 && errno != EEXIST)
        return error_set(err, ERR_SYSTEM, "cannot make %s: %s", parent, g_strerror(errno));
    return credentials_write(path, credentials, err);
}

static char *mark_of(const char *folder, const char *name)
{
    return g_build_filename(folder, LOCATE_PARTNERS, name, NULL);
}

/* For the commands of every user, which must not take that name for this system's. */
static int publish_name(const char *folder, const char *name, struct error *err)
{
    g_autofree char *path = mark_of(folder, name);
    g_autofree char *parent = g_path_get_dirname(path);
    const mode_t public = S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH;

    if ((mkdir(parent, public) < 0 && errno != EEXIST) || chmod(parent, public) < 0 ||
        (mknod(path, S_IFREG | S_IRUSR, 0) < 0 && errno != EEXIST))
        return error_set(err, ERR_SYSTEM, "cannot make %s: %s", path, g_strerror(errno));
    return 0;
}

static int add_partner(const struct location *location, const char *address, const char *file,
                       struct error *err)
{
    g_auto(credentials_t) credentials = { 0 };
    struct identity holder;

    if (credentials_read(file, &credentials, err) < 0)
        return -1;
    if (!authority_identify(credentials.own, &holder) || holder.role != IDENTITY_SERVER)
        return error_set(err, ERR_INVALID,
                         "%s is not a server's certificate; \"pbsgrid certify --server %s\" makes "
                         "one at the other system",
                         file, location->name);

    g_autofree char *name = greet(&credentials, address, location->name, err);
    if (!name)
        return -1;
    if (!handover_is_name(name) || handover_names(name, location->name))
        return error_set(err, ERR_INVALID,
                         "the server at %s is called \"%s\"; give each system its own --name",
                         address, name);
    if (keep_credentials(location->folder, name, &credentials, err) < 0 ||
        tell_server(location, name, address, err) < 0 ||
        publish_name(location->folder, name, err) < 0)
        return -1;
    printf("Jobs can now be routed and moved to QUEUE@%s, at %s.\n", name, address);
    return 0;
}

/* ---- The verb ---- */

static int remove_partner(const struct location *location, const char *name, struct error *err)
{
    g_autofree char *path = credentials_of(location->folder, name);
    g_autofree char *mark = mark_of(location->folder, name);

    if (!handover_is_name(name))
        return error_set(err, ERR_STATE, "there is no partner %s", name);
    if (tell_server(location, name, "", err) < 0)
        return -1;
    unlink(path);
    unlink(mark);
    return 0;
}

static void print_partners(const struct batch_reply *reply)
{
    for (size_t i = 0; i < reply->objects.count; i++) {
        const struct batch_object *partner = &reply->objects.items[i];
        const char *trouble = attributes_value(&partner->attributes, CONTROL_OBSTACLE, NULL);
        g_autofree char *safe = g_strescape(trouble, "\"");

        printf("%s at %s: %s jobs there%s%s\n", partner->name,
               attributes_value(&partner->attributes, CONTROL_ADDRESS, NULL),
               attributes_value(&partner->attributes, CONTROL_JOB, NULL), *safe ? "; " : "", safe);
    }
}

int verb_partner(int argc, char **argv, struct error *err)
{
    g_autoptr(GOptionContext) context = g_option_context_new("[HOST:PORT FILE]");
    g_autofree char *unwanted = NULL;
    const GOptionEntry entries[] = {
        { "remove", 0, 0, G_OPTION_ARG_FILENAME, &unwanted, "hand no more jobs to that server",
          "NAME" },
        { 0 },
    };
    struct location location;
    struct batch_reply partners = { 0 };

    g_option_context_set_summary(
        context,
        "Lets this system route and move jobs to one that is up with --tls, or lists those "
        "to which it can.\nFILE comes from \"pbsgrid certify --server\" there.");
    if (live_parse_verb(context, entries, &argc, &argv, &location, err) < 0)
        return -1;
    if (argc != 1 && (argc != 3 || unwanted))
        return error_set(err, ERR_USAGE,
                         "partner takes HOST:PORT and a certificate's file, or --remove NAME");
    if (live_control(&location, CONTROL_PARTNER, &(struct attribute_list){ 0 }, &partners, err) < 0)
        return -1;
    if (argc == 1 && !unwanted)
        print_partners(&partners);
    batch_reply_clear(&partners);
    if (argc == 1 && !unwanted)
        return 0;
    if (folder_confirm(&location, err) < 0)
        return -1;
    if (folder_live_access(location.folder).proxy)
        return error_set(err, ERR_STATE, "%s only leads to another machine's system; do this there",
                         location.folder);
    return unwanted ? remove_partner(&location, unwanted, err)
                    : add_partner(&location, argv[1], argv[2], err);
}
