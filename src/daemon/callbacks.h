/* callbacks.h - what the daemons have libevent do on a timer or a signal. */
#ifndef PBSGRID_DAEMON_CALLBACKS_H
#define PBSGRID_DAEMON_CALLBACKS_H

#include <event2/event.h>
#include <stdbool.h>

/* The context is a bool. */
static inline void callback_set_flag(evutil_socket_t fd, short what, void *flag)
{
    (void)fd;
    (void)what;
    *(bool *)flag = true;
}

/* The context is the struct event_base. */
static inline void callback_stop_loop(evutil_socket_t fd, short what, void *base)
{
    (void)fd;
    (void)what;
    event_base_loopbreak(base);
}

#endif
