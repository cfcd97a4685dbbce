/* wire.h - the messages of protocol.x on sockets and in files: a length, then that much XDR. */
#ifndef PBSGRID_MOM_WIRE_H
#define PBSGRID_MOM_WIRE_H

#include "mom_protocol.h"

#include <event2/event.h>
#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

/* The listening sockets that a mom is started with. */
#define MOM_SERVER_FD 3
#define MOM_MONITOR_FD 4

/* A mom's folder of runs, and the name of each there, from its key. */
#define MOM_RUNS "jobs"
#define MOM_RUN_NAME "%" PRId64 ".%d"

/* Frees what a message points to, and zeroes it. */
void message_clear(mom_message *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mom_message, message_clear)

void errand_clear(mom_errand *errand);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mom_errand, errand_clear)
void cargo_clear(mom_cargo *cargo);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mom_cargo, cargo_clear)

#define FRAME_HEAD 4U

/* The caller frees the frame, whose size includes its head. */
char *frame_encode(xdrproc_t codec, const void *value, size_t *size);
/* Of the body that follows that head. */
uint32_t frame_length(const char *head);
/* Fills a zeroed value, which the caller clears either way. */
bool frame_decode(xdrproc_t codec, const char *body, uint32_t length, void *value);

/* These two block. Reading needs a zeroed message, which the caller clears either way. */
bool message_write(int fd, const mom_message *message);
bool message_read(int fd, mom_message *message);

/* For a new socket, which has room for them. */
void message_greet(int fd);
void message_refuse(int fd, bool is_final, const char *text);

struct channel;

struct channel_handlers {
    /* It may take the message's contents, leaving it zeroed, but must not close this channel. */
    void (*message)(void *context, mom_message *message);
    /* The other end is gone, or spoke nonsense. It must close the channel. */
    void (*ended)(void *context);
};

/* Takes the socket, also on failure, when the result is NULL. */
struct channel *channel_open(struct event_base *base, int fd,
                             const struct channel_handlers *handlers, void *context);
void channel_close(struct channel *channel);                            /* may be NULL */
void channel_send(struct channel *channel, const mom_message *message); /* to NULL: nothing */

/* For another machine's end. It counts as gone if it says nothing for that many microseconds, or a
 * message of more than that many bytes. */
void channel_set_patience(struct channel *channel, int64_t patience);
void channel_set_limit(struct channel *channel, uint32_t limit);

#endif
