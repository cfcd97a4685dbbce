#include "lib/base/descriptors.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool read_fully(int fd, void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        const ssize_t got = TEMP_FAILURE_RETRY(read(fd, (char *)bytes + done, count - done));

        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

bool write_fully(int fd, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        const ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, count - done));

        if (put < 0)
            return false;
        done += (size_t)put;
    }
    return true;
}

bool copy_to_end(int from, int to)
{
    char block[1 << 16];

    for (;;) {
        const ssize_t got = TEMP_FAILURE_RETRY(read(from, block, sizeof block));

        if (got <= 0 || !write_fully(to, block, (size_t)got))
            return got == 0;
    }
}

/* A message with room for one descriptor. */
struct descriptor_message {
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message;
};

static void wrap(struct descriptor_message *parcel, void *bytes, size_t count)
{
    *parcel =
        (struct descriptor_message){ .data = { bytes, count },
                                     .message = { .msg_iov = &parcel->data,
                                                  .msg_iovlen = 1,
                                                  .msg_control = parcel->control,
                                                  .msg_controllen = sizeof parcel->control } };
}

bool send_with_descriptor(int socket, const void *bytes, size_t count, int fd)
{
    struct descriptor_message parcel;

    wrap(&parcel, (void *)bytes, count);

    struct cmsghdr *head = CMSG_FIRSTHDR(&parcel.message);
    *head = (struct cmsghdr){ CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS };
    memcpy(CMSG_DATA(head), &fd, sizeof fd);
    return TEMP_FAILURE_RETRY(sendmsg(socket, &parcel.message, MSG_NOSIGNAL)) == (ssize_t)count;
}

ssize_t receive_with_descriptor(int socket, void *bytes, size_t count, int *fd, int flags)
{
    struct descriptor_message parcel;

    wrap(&parcel, bytes, count);

    const ssize_t got =
        TEMP_FAILURE_RETRY(recvmsg(socket, &parcel.message, flags | MSG_CMSG_CLOEXEC));
    const struct cmsghdr *head = got > 0 ? CMSG_FIRSTHDR(&parcel.message) : NULL;
    *fd = -1;
    if (head && head->cmsg_type == SCM_RIGHTS)
        memcpy(fd, CMSG_DATA(head), sizeof *fd);
    return got;
}
