/* descriptors.h - moving bytes over blocking descriptors. Failure leaves errno. */
#ifndef PBSGRID_BASE_DESCRIPTORS_H
#define PBSGRID_BASE_DESCRIPTORS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

bool read_fully(int fd, void *bytes, size_t count);
bool write_fully(int fd, const void *bytes, size_t count);
bool copy_to_end(int from, int to);

/* One message on a Unix socket, with a copy of fd. */
bool send_with_descriptor(int socket, const void *bytes, size_t count, int fd);
/* As recv. *fd is close-on-exec and the caller's, or -1 if none came. */
ssize_t receive_with_descriptor(int socket, void *bytes, size_t count, int *fd, int flags);

#endif
