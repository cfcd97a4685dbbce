/* The loop only judges requests and sends replies. Threads get the answers, which may take long. */
#include "web/http.h"

#include "live/control.h"
#include "report/page.h"
#include "text/embedded.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

#define MAX_THREADS 32
#define MAX_HEADERS (64 << 10) /* a browser sends the cookies of every program on this host */
#define IDLE_SECONDS 60

enum { EVENT_ANSWERED, EVENT_INTERRUPT, EVENT_TERMINATE, EVENTS };

struct web_server {
    const struct web_system *system;
    struct web_door door;
    char *page, *policy;
    struct event_base *base;
    struct evhttp *http;
    struct event *events[EVENTS];
    GThreadPool *workers;
    GAsyncQueue *answered; /* of struct errand */
    int bell;              /* an eventfd, which says so */
};

struct errand {
    struct evhttp_request *connection; /* only for the loop's thread */
    struct web_request request;
    json_t *answer;
};

/* ---- Replies ---- */

static void send_text(const struct web_server *server, struct evhttp_request *connection,
                      enum web_status status, const char *type, const char *text)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(connection);

    evhttp_add_header(headers, "Content-Type", type);
    evhttp_add_header(headers, "Content-Security-Policy", server->policy);
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "Referrer-Policy", "same-origin");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evbuffer_add(evhttp_request_get_output_buffer(connection), text, strlen(text));
    evhttp_send_reply(connection, (int)status, NULL, NULL);
}

static void send_json(const struct web_server *server, struct evhttp_request *connection,
                      enum web_status status, const json_t *json)
{
    g_autofree char *text = json_dumps(json, JSON_COMPACT | STATUS_PRECISION);

    send_text(server, connection, status, "application/json", text);
}

static void work(void *pointer, void *context)
{
    const struct web_server *server = context;
    struct errand *errand = pointer;

    errand->answer = web_answer(server->system, &errand->request);
    g_async_queue_push(server->answered, errand);
    eventfd_write(server->bell, 1);
}

/* libevent keeps a request whose client has gone until it is answered. */
static void send_answers(evutil_socket_t bell, short what, void *context)
{
    const struct web_server *server = context;
    eventfd_t count;

    (void)what;
    eventfd_read(bell, &count);
    for (struct errand *errand; (errand = g_async_queue_try_pop(server->answered));
         g_free(errand)) {
        send_json(server, errand->connection, WEB_OK, errand->answer);
        json_decref(errand->answer);
        web_request_clear(&errand->request);
    }
}

/* ---- Requests ---- */

static struct web_message message_of(struct evhttp_request *connection)
{
    const struct evkeyvalq *headers = evhttp_request_get_input_headers(connection);
    struct evbuffer *body = evhttp_request_get_input_buffer(connection);

    return (struct web_message){
        .method = evhttp_request_get_command(connection) == EVHTTP_REQ_GET ? "GET" : "POST",
        .target = evhttp_request_get_uri(connection),
        .host = evhttp_find_header(headers, "Host"),
        .origin = evhttp_find_header(headers, "Origin"),
        .authorization = evhttp_find_header(headers, "Authorization"),
        .body = (const char *)evbuffer_pullup(body, -1),
        .length = evbuffer_get_length(body),
    };
}

static void take_request(struct evhttp_request *connection, void *context)
{
    const struct web_server *server = context;
    const struct web_message message = message_of(connection);
    struct errand errand = { .connection = connection };
    struct error err;
    const enum web_status status = web_request_read(&errand.request, &server->door, &message, &err);

    if (status == WEB_OK && errand.request.action != WEB_PAGE) {
        g_thread_pool_push(server->workers, g_memdup2(&errand, sizeof errand), NULL);
        return;
    }

    json_auto_t *failure = status == WEB_OK ? NULL : web_failure(&err);

    if (failure)
        send_json(server, connection, status, failure);
    else
        send_text(server, connection, status, "text/html; charset=utf-8", server->page);
    web_request_clear(&errand.request);
}

/* ---- The server ---- */

static void make_page(struct web_server *server)
{
    g_autofree char *code =
        g_strconcat(embedded_common_js, embedded_live_grid_js, embedded_live_lists_js,
                    embedded_live_actions_js, embedded_live_js, NULL);
    g_autofree char *policy = page_policy(code);
    g_autofree char *style =
        g_strconcat("<style>", embedded_common_css, embedded_live_css, "</style></head>", NULL);
    g_autofree char *script = g_strconcat("<script>", code, "</script></body>", NULL);
    GString *page = g_string_new(embedded_live_html);

    g_string_replace(page, "</body>", script, 1);
    g_string_replace(page, "</head>", style, 1);
    server->page = g_string_free(page, FALSE);
    server->policy = g_strconcat(
        policy, "; connect-src 'self'; frame-ancestors 'none'; form-action 'none'", NULL);
}

static int make_token(struct web_door *door, struct error *err)
{
    uint8_t bytes[WEB_TOKEN_LENGTH / 2];

    if (getentropy(bytes, sizeof bytes) < 0)
        return error_set(err, ERR_SYSTEM, "cannot make a token: %s", g_strerror(errno));
    for (size_t i = 0; i < sizeof bytes; i++)
        g_snprintf(door->token + 2 * i, 3, "%02x", bytes[i]);
    return 0;
}

static int listen_on(struct web_server *server, uint16_t port, struct error *err)
{
    struct sockaddr_in address = loopback_address(port);
    socklen_t size = sizeof address;
    struct evconnlistener *listener = evconnlistener_new_bind(
        server->base, NULL, NULL, LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_CLOSE_ON_FREE,
        SOMAXCONN, (struct sockaddr *)&address, (int)size);

    if (!listener)
        return error_set(err, ERR_SYSTEM,
                         "cannot listen on port %u: %s; without --port it picks a free one", port,
                         g_strerror(errno));
    evhttp_bind_listener(server->http, listener);
    getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&address, &size);
    server->door.port = ntohs(address.sin_port);
    return 0;
}

static void stop(evutil_socket_t number, short what, void *base)
{
    (void)number;
    (void)what;
    event_base_loopbreak(base);
}

struct web_server *web_server_open(const struct web_system *system, uint16_t port,
                                   struct error *err)
{
    struct event_base *base = event_base_new();
    const int bell = base ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1;

    if (bell < 0) {
        error_set(err, ERR_SYSTEM, "cannot make an event loop: %s", g_strerror(errno));
        g_clear_pointer(&base, event_base_free);
        return NULL;
    }

    struct web_server *server = g_new(struct web_server, 1);

    *server = (struct web_server){
        .system = system,
        .base = base,
        .http = evhttp_new(base),
        .events = { event_new(base, bell, EV_READ | EV_PERSIST, send_answers, server),
                    evsignal_new(base, SIGINT, stop, base),
                    evsignal_new(base, SIGTERM, stop, base) },
        .workers = g_thread_pool_new(work, server, MAX_THREADS, FALSE, NULL),
        .answered = g_async_queue_new(),
        .bell = bell,
    };
    make_page(server);
    for (size_t i = 0; i < EVENTS; i++)
        event_add(server->events[i], NULL);
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_POST);
    evhttp_set_max_body_size(server->http, WEB_MAX_BODY);
    evhttp_set_flags(server->http, EVHTTP_SERVER_LINGERING_CLOSE);
    evhttp_set_max_headers_size(server->http, MAX_HEADERS);
    evhttp_set_timeout(server->http, IDLE_SECONDS);
    evhttp_set_gencb(server->http, take_request, server);
    if (make_token(&server->door, err) == 0 && listen_on(server, port, err) == 0)
        return server;
    web_server_close(server);
    return NULL;
}

char *web_server_address(const struct web_server *server)
{
    return g_strdup_printf("http://127.0.0.1:%u/?token=%s", server->door.port, server->door.token);
}

void web_server_run(struct web_server *server)
{
    event_base_dispatch(server->base);
}

/* The signals are let go first, so that a second one ends the wait. */
void web_server_close(struct web_server *server)
{
    for (size_t i = 0; i < EVENTS; i++)
        event_free(server->events[i]);
    g_thread_pool_free(server->workers, FALSE, TRUE);
    send_answers(server->bell, 0, server);
    evhttp_free(server->http);
    event_base_free(server->base);
    g_async_queue_unref(server->answered);
    close(server->bell);
    g_free(server->page);
    g_free(server->policy);
    g_free(server);
}
