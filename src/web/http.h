/* http.h - serves the live page (docs/guides/watching.md). */
#ifndef PBSGRID_WEB_HTTP_H
#define PBSGRID_WEB_HTTP_H

#include "web/answers.h"

struct web_server;

/* Listens on that port of 127.0.0.1, or for 0 on a free one. The system is borrowed. NULL on
 * failure. */
struct web_server *web_server_open(const struct web_system *system, uint16_t port,
                                   struct error *err);

/* With the token. The caller frees it. */
char *web_server_address(const struct web_server *server);

/* Returns after SIGINT or SIGTERM. */
void web_server_run(struct web_server *server);

/* Waits for the commands that are under way. */
void web_server_close(struct web_server *server);

#endif
