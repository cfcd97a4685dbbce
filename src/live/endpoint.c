#include "live/endpoint.h"

#include "lib/base/units.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

/* The gate of a server that was killed keeps the port for a moment. */
#define BIND_TRIES 50
#define BIND_PAUSE (SECOND / 50)

static struct addrinfo *resolve(const char *text, int flags, struct error *err)
{
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM,
                                    .ai_flags = flags | AI_NUMERICSERV };
    const char *colon = strrchr(text, ':');
    struct addrinfo *found = NULL;
    int64_t port;

    if (!colon || colon == text || parse_integer(colon + 1, 0, UINT16_MAX, &port, NULL) < 0) {
        error_set(err, ERR_USAGE, "\"%s\" is not HOST:PORT, such as %s:15001", text,
                  flags & AI_PASSIVE ? "0.0.0.0" : "head.example.org");
        return NULL;
    }

    const size_t bracket = *text == '[' && colon[-1] == ']';
    g_autofree char *host = g_strndup(text + bracket, (size_t)(colon - text) - 2 * bracket);
    const int cause = getaddrinfo(host, colon + 1, &hints, &found);
    if (cause == 0)
        return found;
    if (flags & AI_NUMERICHOST)
        error_set(err, ERR_USAGE, "\"%s\" is not a numeric address, such as 0.0.0.0 or [::]", host);
    else
        error_set(err, ERR_INVALID, "cannot find the host %s: %s", host, gai_strerror(cause));
    return NULL;
}

struct addrinfo *endpoint_find(const char *text, struct error *err)
{
    return resolve(text, 0, err);
}

int endpoint_check(const char *text, struct error *err)
{
    if (strlen(text) >= ENDPOINT_SIZE)
        return error_set(err, ERR_USAGE, "\"%s\" is too long for an address and a port", text);

    struct addrinfo *address = resolve(text, AI_PASSIVE | AI_NUMERICHOST, err);
    if (!address)
        return -1;
    freeaddrinfo(address);
    return 0;
}

static bool describe(const struct addrinfo *address, char text[ENDPOINT_SIZE])
{
    char host[ENDPOINT_SIZE - sizeof "[]:65535"], port[sizeof "65535"];
    const bool bracket = address->ai_family == AF_INET6;

    if (getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    g_snprintf(text, ENDPOINT_SIZE, "%s%s%s:%s", bracket ? "[" : "", host, bracket ? "]" : "",
               port);
    return true;
}

static bool bind_patiently(int fd, const struct addrinfo *address)
{
    for (int tries = 1; bind(fd, address->ai_addr, address->ai_addrlen) < 0; tries++) {
        if (errno != EADDRINUSE || tries == BIND_TRIES)
            return false;
        g_usleep(BIND_PAUSE);
    }
    return true;
}

int endpoint_listen(const char *text, char bound[ENDPOINT_SIZE], struct error *err)
{
    struct addrinfo *address = resolve(text, AI_PASSIVE | AI_NUMERICHOST, err);
    const int on = 1;

    if (!address)
        return -1;

    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        !bind_patiently(fd, address) || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, address->ai_addr, &address->ai_addrlen) < 0 || !describe(address, bound)) {
        error_set(err, ERR_SYSTEM, "cannot listen at %s: %s", text, g_strerror(errno));
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    freeaddrinfo(address);
    return fd;
}

bool endpoint_grants(const char *bound, const char *wanted)
{
    struct addrinfo *address = resolve(wanted, AI_PASSIVE | AI_NUMERICHOST, NULL);
    char text[ENDPOINT_SIZE];

    if (!address)
        return false;

    const bool known = describe(address, text);
    freeaddrinfo(address);
    return known && (g_str_has_suffix(text, ":0") ? strncmp(bound, text, strlen(text) - 1)
                                                  : strcmp(bound, text)) == 0;
}
