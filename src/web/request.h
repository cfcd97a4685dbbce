/* request.h - judges and reads a browser's request. Nothing here touches a socket. */
#ifndef PBSGRID_WEB_REQUEST_H
#define PBSGRID_WEB_REQUEST_H

#include "lib/base/error.h"

#include <glib.h>
#include <jansson.h>

#define WEB_TOKEN_LENGTH 32
#define WEB_MAX_BODY (1 << 20)

enum web_status {
    WEB_OK = 200,
    WEB_BAD_REQUEST = 400,
    WEB_FORBIDDEN = 403,
    WEB_NOT_FOUND = 404,
    WEB_BAD_METHOD = 405,
};

struct web_door {
    uint16_t port;
    char token[WEB_TOKEN_LENGTH + 1];
};

/* A header that is absent is NULL. */
struct web_message {
    const char *method, *target;
    const char *host, *origin, *authorization;
    const char *body;
    size_t length;
};

enum web_action {
    WEB_PAGE,
    WEB_VIEW,
    WEB_CHANGES,
    WEB_OUTPUT,
    WEB_EXPLAIN,
    WEB_PREVIEW,
    WEB_SUBMIT,
    WEB_HOLD,
    WEB_RELEASE,
    WEB_DELETE,
    WEB_ADVANCE,
    WEB_DRAIN,
};

typedef struct web_request {
    enum web_action action;
    json_t *arguments; /* an object of strings */
    GStrv command;     /* from WEB_EXPLAIN on, the command that does it */
} web_request_t;

/* For any status but WEB_OK, err says why. Clear the request either way. */
enum web_status web_request_read(struct web_request *request, const struct web_door *door,
                                 const struct web_message *message, struct error *err);
void web_request_clear(struct web_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(web_request_t, web_request_clear)

#endif
