/* The table of connections, and the steps of a call on one. */
#include "lib/torque/call.h"

#include "lib/base/pbs_error.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONNECTIONS_MAX 1024

struct connection {
    pthread_mutex_t turn; /* guards the next two */
    struct client *client;
    char *message;
    bool taken; /* guarded by table_lock */
};

/* Handle 0 is never given out, for Galaxy takes it for a failure. An entry lasts for ever, so a
 * stale handle is an error and never a crash. */
static struct connection table[CONNECTIONS_MAX + 1];
static int handles_made;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static char server_name[SERVER_NAME_SIZE];
static _Thread_local struct error connect_error;

int pbs_errno;
char *pbs_server = server_name;

/* A free handle, or 0. */
static int take_handle(const char *name)
{
    int handle = 1;

    pthread_mutex_lock(&table_lock);
    while (handle <= handles_made && table[handle].taken)
        handle++;
    if (handle > CONNECTIONS_MAX) {
        handle = 0;
    } else {
        if (handle > handles_made)
            pthread_mutex_init(&table[++handles_made].turn, NULL);
        table[handle].taken = true;
        if (strcmp(server_name, name) != 0)
            snprintf(server_name, sizeof server_name, "%s", name);
    }
    pthread_mutex_unlock(&table_lock);
    return handle;
}

/* Waits for the turn on an open connection; NULL if the handle is not one. */
static struct connection *take_turn(int handle)
{
    pthread_mutex_lock(&table_lock);
    const bool made = handle >= 1 && handle <= handles_made;
    pthread_mutex_unlock(&table_lock);

    if (!made)
        return NULL;
    pthread_mutex_lock(&table[handle].turn);
    if (table[handle].client)
        return &table[handle];
    pthread_mutex_unlock(&table[handle].turn);
    return NULL;
}

int pbs_connect(char *server)
{
    struct client *client = client_connect(server, &connect_error);
    const int handle = client ? take_handle(client_location(client)->name) : 0;

    if (handle == 0) {
        if (client)
            error_set_pbs(&connect_error, PBSE_NOCONNECTS, "%d connections are open already",
                          CONNECTIONS_MAX);
        client_disconnect(client);

        const int code = connect_error.pbs_code > 0 ? connect_error.pbs_code : PBSE_SOCKET_FAULT;

        pbs_errno = code;
        return -code;
    }
    pthread_mutex_lock(&table[handle].turn);
    table[handle].client = client;
    pthread_mutex_unlock(&table[handle].turn);
    pbs_errno = PBSE_NONE;
    return handle;
}

/* Leaves pbs_errno alone: ood_core reads it only after disconnecting. */
int pbs_disconnect(int connection)
{
    struct connection *entry = take_turn(connection);

    if (!entry)
        return PBSE_IVALREQ;
    client_disconnect(entry->client);
    free(entry->message);
    entry->client = NULL;
    entry->message = NULL;
    pthread_mutex_unlock(&entry->turn);
    pthread_mutex_lock(&table_lock);
    entry->taken = false;
    pthread_mutex_unlock(&table_lock);
    return 0;
}

int pbs_query_max_connections(void)
{
    return CONNECTIONS_MAX;
}

char *pbs_default(void)
{
    static _Thread_local char name[SERVER_NAME_SIZE];
    struct location location;
    const bool named = locate_system(NULL, &location, NULL) == 0 && location.name[0];

    snprintf(name, sizeof name, "%s", named ? location.name : PACKAGE_NAME);
    return name;
}

char *pbs_fbserver(void)
{
    return "";
}

char *pbs_get_server_list(void)
{
    return pbs_default();
}

char *pbs_geterrmsg(int connection)
{
    if (connection < 0)
        return connect_error.message[0] ? connect_error.message : NULL;

    struct connection *entry = take_turn(connection);

    if (!entry)
        return NULL;

    char *message = entry->message;

    pthread_mutex_unlock(&entry->turn);
    return message;
}

char *pbs_strerror(int code)
{
    /* Some callers pass on what pbs_connect returned. */
    if (code < 0 && code > INT_MIN)
        code = -code;
    return code > 0 && code < PBSE_FLOOR ? strerror(code) : (char *)pbs_error_text(code);
}

char *pbse_to_txt(int code)
{
    return pbs_strerror(code);
}

void call_begin(struct call *call, int connection)
{
    *call = (struct call){ .connection = take_turn(connection) };
    if (call->connection)
        call->client = call->connection->client;
    else
        error_set_pbs(&call->err, PBSE_IVALREQ, "%d is not an open connection", connection);
}

bool call_allocated(struct call *call, const void *memory)
{
    if (!memory)
        error_set_pbs(&call->err, PBSE_SYSTEM, "out of memory");
    return memory;
}

void call_copy_list(struct call *call, struct attribute_list *copy, const void *list,
                    bool keep_operators)
{
    for (struct attrl item; list && !call_failed(call); list = item.next) {
        memcpy(&item, list, sizeof item);
        if (!item.name || copy->count == BATCH_ATTRIBUTES_MAX) {
            error_set_pbs(&call->err, PBSE_BADATLST, "%s",
                          item.name ? "the list of attributes is too long, or a circle"
                                    : "an attribute has no name");
            return;
        }

        struct attribute *added = attributes_append(
            copy, item.name, item.resource && *item.resource ? item.resource : NULL,
            item.value ? item.value : "");

        if (call_allocated(call, added) && keep_operators)
            added->op = item.op;
    }
}

bool call_exchange(struct call *call, struct batch_request request, enum batch_reply_choice choice)
{
    if (call_failed(call))
        return false;
    request.attributes = call->attributes;
    request.wanted = call->wanted;
    if (client_exchange(call->client, &request, &call->reply, &call->err) < 0) {
        if (!call_failed(call))
            call->err.pbs_code = PBSE_SYSTEM;
    } else if (choice && call->reply.choice != choice) {
        error_set_pbs(&call->err, PBSE_PROTOCOL,
                      "the server answered request %u with a reply of type %u", request.type,
                      call->reply.choice);
    }
    return !call_failed(call);
}

int call_end(struct call *call)
{
    /* A request that succeeds may have a remark. */
    const char *said = call_failed(call)                        ? call->err.message
                       : call->reply.choice == BATCH_REPLY_TEXT ? call->reply.text
                                                                : NULL;

    if (call->connection) {
        free(call->connection->message);
        call->connection->message = said ? strdup(said) : NULL;
        pthread_mutex_unlock(&call->connection->turn);
    }
    attributes_clear(&call->attributes);
    attributes_clear(&call->wanted);
    batch_reply_clear(&call->reply);
    pbs_errno = call->err.pbs_code;
    return call->err.pbs_code;
}

int call_order(int connection, struct batch_request request)
{
    struct call call;

    call_begin(&call, connection);
    call_exchange(&call, request, 0);
    return call_end(&call);
}
