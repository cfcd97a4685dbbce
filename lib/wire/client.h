/* client.h - a connection to a server, and the requests that commands send on it.
 *
 * Every call that returns int gives 0, or -1 with err->pbs_code set. When the server refused, that
 * is its number, err->message is its text, and the connection stays usable. When no server
 * listens it is ECONNREFUSED, as in Torque. A command exits with pbs_code % 256. */
#ifndef PBSGRID_WIRE_CLIENT_H
#define PBSGRID_WIRE_CLIENT_H

#include "lib/base/attributes.h"
#include "lib/base/error.h"
#include "lib/wire/batch.h"
#include "lib/wire/locate.h"

#include <stddef.h>

struct client;

/* server is as for locate_system: NULL for the local system. The caller owns the result; NULL on
 * failure. */
struct client *client_connect(const char *server, struct error *err);
struct client *client_connect_at(const struct location *location, struct error *err);
/* Says goodbye and frees the client, which may be NULL. */
void client_disconnect(struct client *client);

/* Valid as long as the client. */
const struct location *client_location(const struct client *client);

/* How long the server may stay silent; 0 is for ever. The default is $PBSAPITIMEOUT, else 300. */
void client_set_timeout(struct client *client, int seconds);

/* Sends the request, with the version and user filled in, and reads its reply. Here and below,
 * reply need not be initialised; the caller clears it after success, and it is empty after
 * failure. */
int client_exchange(struct client *client, const struct batch_request *request,
                    struct batch_reply *reply, struct error *err);

/* Below, a NULL string or list is an empty one. */

/* queue has no @server; empty is the default queue. On success the caller frees *id. The last chunk
 * of the script is always shorter than BATCH_SCRIPT_CHUNK, so an empty script is one empty chunk.
 */
int client_submit(struct client *client, const char *queue, const struct attribute_list *attributes,
                  const char *script, size_t script_length, char **id, struct error *err);

/* type is BATCH_STATUS_JOB, _QUEUE, _SERVER or _NODE. The result is reply->objects. */
int client_status(struct client *client, enum batch_request_type type, const char *id,
                  const struct attribute_list *wanted, const char *extension,
                  struct batch_reply *reply, struct error *err);

/* BATCH_CONTROL. The result is reply->objects. */
int client_control(struct client *client, const char *command,
                   const struct attribute_list *arguments, struct batch_reply *reply,
                   struct error *err);

#endif
