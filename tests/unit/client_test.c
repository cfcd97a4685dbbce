#include "lib/base/job_id.h"
#include "lib/base/pbs_error.h"
#include "lib/wire/client.h"
#include "tests/unit/runner.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A server for one connection, in a folder whose path is too long for a socket address. */
static struct {
    char *root, *folder;
    int listener;
    GThread *thread;
    const char *const *replies; /* it hangs up at the NULL */
    struct batch_request requests[8];
    int count;
} server;

static void *serve(void *unused)
{
    const int fd = accept(server.listener, NULL, NULL);
    struct batch_decoder decoder = { 0 };
    GString *in = g_string_new("");
    char block[4096];

    for (ssize_t length; (length = read(fd, block, sizeof block)) > 0;) {
        g_string_append_len(in, block, length);

        const enum dis_status status =
            batch_request_decode(&decoder, in->str, in->len, &server.requests[server.count], NULL);

        g_string_erase(in, 0, (gssize)decoder.used);
        if (status == DIS_NEED_MORE)
            continue;

        const char *reply = server.replies[server.count++];

        if (!reply || send(fd, reply, strlen(reply), MSG_NOSIGNAL) < 0)
            break;
    }
    g_string_free(in, TRUE);
    close(fd);
    return unused;
}

static struct client *start(const char *const *replies)
{
    struct error err;

    memset(&server, 0, sizeof server);
    server.root = g_dir_make_tmp("pbsgrid-XXXXXX", NULL);
    server.folder = g_strdup_printf("%s/%0200d", server.root, 0);

    g_autofree char *private = g_build_filename(server.folder, "server_priv", NULL);

    ck_assert_int_eq(g_mkdir_with_parents(private, 0700), 0);
    /* A dead server's socket refuses connections, and does not stop the next server. */
    close(locate_listen(server.folder, NULL));
    ck_assert_ptr_null(client_connect(server.folder, &err));
    ck_assert_int_eq(err.pbs_code, ECONNREFUSED);
    server.listener = locate_listen(server.folder, &err);
    ck_assert_msg(server.listener >= 0, "%s", err.message);
    server.replies = replies;
    server.thread = g_thread_new("server", serve, NULL);

    struct client *client = client_connect(server.folder, &err);

    ck_assert_msg(client, "%s", err.message);
    return client;
}

static void stop(struct client *client)
{
    static const char *const made[] = { LOCATE_SOCKET, "server_priv", "" };

    client_disconnect(client);
    g_thread_join(server.thread);
    close(server.listener);
    for (int i = 0; i < COUNT(made); i++) {
        g_autofree char *path = g_build_filename(server.folder, made[i], NULL);

        ck_assert_int_eq(remove(path), 0);
    }
    ck_assert_int_eq(remove(server.root), 0);
    g_free(server.folder);
    g_free(server.root);
}

static void forget_requests(void)
{
    for (int i = 0; i < COUNT(server.requests); i++)
        batch_request_clear(&server.requests[i]);
}

#define QUEUED "+2+2+0+0+2+37.s"
#define DONE "+2+2+0+0+1"

static const struct {
    size_t length;
    int chunks;
} scripts[] = { { 0, 1 }, { 65535, 1 }, { 65536, 2 }, { 65537, 2 }, { 131072, 3 } };

START_TEST(submits_in_chunks)
{
    struct client *client = start((const char *[]){ QUEUED, DONE, DONE, DONE, NULL });
    const size_t length = scripts[_i].length;
    const int chunks = scripts[_i].chunks;
    g_autofree char *script = g_malloc(length + 1);
    char *id;
    size_t received = 0;

    for (size_t i = 0; i < length; i++)
        script[i] = (char)(i % 127);
    ck_assert_int_eq(client_submit(client, "short", NULL, script, length, &id, NULL), 0);
    ck_assert_str_eq(id, "7.s");
    stop(client);
    ck_assert_int_eq(server.count, chunks + 2);
    ck_assert_uint_eq(server.requests[0].type, BATCH_QUEUE_JOB2);
    ck_assert_str_eq(server.requests[0].destination, "short");
    for (int i = 0; i < chunks; i++) {
        const struct batch_request *chunk = &server.requests[i + 1];

        ck_assert_uint_eq(chunk->type, BATCH_JOB_SCRIPT2);
        ck_assert_uint_eq(chunk->number, i);
        ck_assert_str_eq(chunk->id, "7.s");
        ck_assert_uint_eq(chunk->data.length, MIN(length - received, BATCH_SCRIPT_CHUNK));
        ck_assert_mem_eq(chunk->data.data, script + received, chunk->data.length);
        received += chunk->data.length;
    }
    ck_assert_uint_eq(received, length);
    ck_assert_uint_eq(server.requests[chunks + 1].type, BATCH_DISCONNECT);
    free(id);
    forget_requests();
}
END_TEST

START_TEST(a_refusal_leaves_the_connection_usable)
{
    struct client *client = start((const char *[]){
        QUEUED, "+2+25+15056+0+7+3why", "+2+25+15020+0+1", DONE, "+2+2+0+0+6+1+0+1s+0", NULL });
    struct batch_reply reply;
    struct error err;
    char *id;

    ck_assert_int_eq(client_submit(client, NULL, NULL, "x", 1, &id, &err), -1);
    ck_assert_ptr_null(id);
    ck_assert_int_eq(err.pbs_code, PBSE_BADDEPEND);
    ck_assert_str_eq(err.message, "why");
    ck_assert_int_eq(client_submit(client, "none", NULL, "x", 1, &id, &err), -1);
    ck_assert_str_eq(err.message, "Unknown queue");
    ck_assert_int_eq(client_control(client, "status", NULL, &reply, &err), -1);
    ck_assert_int_eq(err.pbs_code, PBSE_PROTOCOL);
    ck_assert_int_eq(client_control(client, "status", NULL, &reply, &err), 0);
    ck_assert_str_eq(reply.objects.items[0].name, "s");
    batch_reply_clear(&reply);
    stop(client);
    ck_assert_uint_eq(server.requests[4].type, BATCH_CONTROL);
    ck_assert_str_eq(server.requests[4].text, "status");
    forget_requests();
}
END_TEST

START_TEST(writing_to_a_closed_connection_raises_no_signal)
{
    struct client *client = start((const char *[]){ NULL });
    g_autofree char *large = g_strnfill(BATCH_STRING_MAX + 1, 'x');
    struct batch_reply reply;
    struct error err;

    for (int i = 0; i < 2; i++) {
        ck_assert_int_eq(client_status(client, BATCH_STATUS_JOB, "1", NULL, large, &reply, &err),
                         -1);
        ck_assert_int_eq(err.pbs_code, PBSE_EOF);
    }
    stop(client);
    forget_requests();
}
END_TEST

static const struct {
    const char *server, *directory, *pbs_default, *pbs_server, *state, *folder;
} places[] = {
    { NULL, "", "", "", "", "/no/home/.local/state/pbsgrid" },
    { NULL, "", "", "", "relative", "/no/home/.local/state/pbsgrid" },
    { "", "", "head01", "/no/s", "/no/x", "/no/x/pbsgrid" },
    { NULL, "", "", "/no/s", "", "/no/s" },
    { NULL, "", "/no/p", "/no/s", "", "/no/p" },
    { "head01", "none", "head01:15001", "", "", "none" },
    { "./a:b", "/no/d", "", "", "", "./a:b" },
    { "head01:0", "/no/d", "", "", "", NULL },
    { NULL, "", "192.0.2.1:15001", "", "", NULL },
};

START_TEST(finds_the_system)
{
    struct location location;
    struct error err;

    setenv("HOME", "/no/home", 1);
    setenv("PBSGRID_DIR", places[_i].directory, 1);
    setenv("PBS_DEFAULT", places[_i].pbs_default, 1);
    setenv("PBS_SERVER", places[_i].pbs_server, 1);
    setenv("XDG_STATE_HOME", places[_i].state, 1);
    ck_assert_int_eq(locate_system(places[_i].server, &location, &err), places[_i].folder ? 0 : -1);
    if (places[_i].folder)
        ck_assert_str_eq(location.folder, places[_i].folder);
    else
        ck_assert_ptr_nonnull(strstr(err.message, "cannot connect"));
}
END_TEST

static const struct {
    const char *typed, *sent, *server;
} ids[] = {
    { "12", "12.s", "" },
    { "12.t\n", "12.t", "" },
    { " 12.t.example.org\r\n", "12.t.example.org", "" },
    { "12[]", "12[].s", "" },
    { "12[3].t@u", "12[3].t", "u" },
    { "12@/my grid\n", "12.s", "/my grid" },
    { "", NULL, NULL },
    { "x y", NULL, NULL },
    { "12 13", NULL, NULL },
    { "12.s\n13.s", NULL, NULL },
    { "12x", NULL, NULL },
    { "12[", NULL, NULL },
    { "12[1-3]", NULL, NULL },
    { "12@", NULL, NULL },
    { "99999999999999999999", NULL, NULL },
};

START_TEST(reads_job_ids)
{
    struct job_id id;
    char text[JOB_ID_SIZE];

    ck_assert_int_eq(job_id_parse(ids[_i].typed, &id, NULL), ids[_i].sent ? 0 : -1);
    if (!ids[_i].sent)
        return;
    job_id_format(&id, "s", text);
    ck_assert_str_eq(text, ids[_i].sent);
    ck_assert_str_eq(id.server, ids[_i].server);
}
END_TEST

SUITE("client")
{
    tcase_add_loop_test(tc, submits_in_chunks, 0, COUNT(scripts));
    tcase_add_test(tc, a_refusal_leaves_the_connection_usable);
    tcase_add_test(tc, writing_to_a_closed_connection_raises_no_signal);
    tcase_add_loop_test(tc, finds_the_system, 0, COUNT(places));
    tcase_add_loop_test(tc, reads_job_ids, 0, COUNT(ids));
}
