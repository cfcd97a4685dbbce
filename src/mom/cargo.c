#include "mom/cargo.h"

#include "lib/base/descriptors.h"
#include "mom/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_SIZE (256 << 10)
#define FRAME_MAX (16U << 20)
/* A smaller file is not worth the wait for an answer. */
#define RESUMED_FROM (1 << 20)
#define DEPTH_MAX (PATH_MAX / 2)

/* ---- The connection ---- */

static bool await(const struct line *line, short events)
{
    for (;;) {
        struct pollfd sources[] = { { line->fd, events, 0 }, { line->alarm, POLLIN, 0 } };

        if (TEMP_FAILURE_RETRY(poll(sources, G_N_ELEMENTS(sources), -1)) < 0 ||
            (sources[1].revents && !line->goes_on(line->context)))
            return false;
        if (sources[0].revents)
            return true;
    }
}

static bool move_bytes(const struct line *line, char *bytes, size_t size, short way)
{
    while (size > 0 && await(line, way)) {
        const ssize_t count = way == POLLIN
                                  ? recv(line->fd, bytes, size, MSG_DONTWAIT)
                                  : send(line->fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);

        if (count == 0 || (count < 0 && errno != EAGAIN))
            return false;
        bytes += MAX(count, 0);
        size -= (size_t)MAX(count, 0);
    }
    return size == 0;
}

bool line_write(const struct line *line, xdrproc_t codec, const void *value)
{
    size_t size;
    g_autofree char *frame = frame_encode(codec, value, &size);

    return move_bytes(line, frame, size, POLLOUT);
}

bool line_read(const struct line *line, xdrproc_t codec, void *value)
{
    char head[FRAME_HEAD];

    if (!move_bytes(line, head, sizeof head, POLLIN) || frame_length(head) > FRAME_MAX)
        return false;

    const uint32_t length = frame_length(head);
    g_autofree char *body = g_malloc(length);
    return move_bytes(line, body, length, POLLIN) && frame_decode(codec, body, length, value);
}

bool cargo_write(const struct line *line, mom_cargo cargo)
{
    return line_write(line, (xdrproc_t)xdr_mom_cargo, &cargo);
}

bool cargo_read(const struct line *line, mom_cargo *cargo)
{
    return line_read(line, (xdrproc_t)xdr_mom_cargo, cargo);
}

/* ---- Sending ---- */

struct sender {
    const struct line *line;
    const struct snapshot *earlier;
    const char *top;
};

/* It ends the whole tree. */
static enum carriage send_fault(const struct sender *sender, const char *path, const char *cause)
{
    const bool inner = strcmp(path, sender->top) != 0;
    g_autofree char *text = g_strconcat(inner ? path : "", inner ? ": " : "", cause, NULL);

    return cargo_write(sender->line, (mom_cargo){ CARGO_FAULT, { .text = text } })
               ? CARRIAGE_FAILED
               : CARRIAGE_BROKEN;
}

static enum carriage send_one(const struct sender *sender, mom_cargo cargo)
{
    return cargo_write(sender->line, cargo) ? CARRIAGE_DONE : CARRIAGE_BROKEN;
}

static enum carriage send_content(const struct sender *sender, const char *path, int fd, off_t size)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *block = g_malloc(BLOCK_SIZE);
    g_auto(mom_cargo) answer = { 0 };

    if (size >= RESUMED_FROM && (!cargo_read(sender->line, &answer) || answer.kind != CARGO_RESUME))
        return CARRIAGE_BROKEN;

    const off_t start = CLAMP(answer.mom_cargo_u.offset, 0, size);
    for (off_t at = 0; at < size;) {
        const off_t wanted = MIN((at < start ? start : size) - at, BLOCK_SIZE);
        const ssize_t count = pread(fd, block, (size_t)wanted, at);

        if (count <= 0)
            return send_fault(sender, path,
                              count ? g_strerror(errno) : "it became shorter while it was read");
        g_checksum_update(sum, (const guchar *)block, count);
        if (at >= start &&
            !cargo_write(sender->line,
                         (mom_cargo){ CARGO_BYTES, { .bytes = { (u_int)count, block } } }))
            return CARRIAGE_BROKEN;
        at += count;
    }
    return send_one(sender,
                    (mom_cargo){ CARGO_DIGEST, { .text = (char *)g_checksum_get_string(sum) } });
}

static mom_cargo head_of(mom_cargo_kind kind, const char *name, const struct stat *status,
                         const char *target)
{
    const mom_item item = {
        (char *)name,           status->st_mode & ACCESSPERMS,  status->st_size,
        status->st_mtim.tv_sec, (u_int)status->st_mtim.tv_nsec, (char *)target
    };

    return (mom_cargo){ kind, { .item = item } };
}

static enum carriage send_file(const struct sender *sender, const char *path, const char *name,
                               const struct stat *status)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return send_fault(sender, path, g_strerror(errno));

    const enum carriage result = cargo_write(sender->line, head_of(CARGO_FILE, name, status, ""))
                                     ? send_content(sender, path, fd, status->st_size)
                                     : CARRIAGE_BROKEN;
    close(fd);
    return result;
}

static enum carriage send_item(const struct sender *sender, const char *path, const char *name);

static enum carriage send_folder(const struct sender *sender, const char *path, const char *name,
                                 const struct stat *status)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    enum carriage result = folder ? send_one(sender, head_of(CARGO_FOLDER, name, status, ""))
                                  : send_fault(sender, path, g_strerror(errno));

    for (const char *entry; result == CARRIAGE_DONE && (entry = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, entry, NULL);

        if (!g_str_has_prefix(entry, STAGING_PREFIX) &&
            !(sender->earlier && snapshot_is_earlier(sender->earlier, inner)))
            result = send_item(sender, inner, entry);
    }
    return result == CARRIAGE_DONE ? send_one(sender, (mom_cargo){ .kind = CARGO_UP }) : result;
}

/* The top has no name, and alone is followed if it is a link. */
static enum carriage send_item(const struct sender *sender, const char *path, const char *name)
{
    struct stat status;

    if ((*name ? lstat : stat)(path, &status) < 0)
        return send_fault(sender, path, g_strerror(errno));
    if (S_ISDIR(status.st_mode))
        return send_folder(sender, path, name, &status);
    if (S_ISREG(status.st_mode))
        return send_file(sender, path, name, &status);

    g_autofree char *target = S_ISLNK(status.st_mode) ? g_file_read_link(path, NULL) : NULL;
    return target ? send_one(sender, head_of(CARGO_LINK, name, &status, target))
                  : send_fault(sender, path, "it is not a regular file");
}

bool cargo_send(const struct line *line, const char *path, const struct snapshot *earlier)
{
    return send_item(&(struct sender){ line, earlier, path }, path, "") != CARRIAGE_BROKEN;
}

/* ---- Receiving ---- */

/* After a failure of its own it reads on, so that both ends stay in step. */
struct receiver {
    const struct line *line;
    struct error *err;
    bool failed;
    bool over; /* the sender has given up */
};

static void fail(struct receiver *receiver, const char *cause)
{
    if (!receiver->failed)
        error_set(receiver->err, ERR_SYSTEM, "%s", cause);
    receiver->failed = true;
}

/* False if the connection is broken, or the tree is over. */
static bool next(struct receiver *receiver, mom_cargo *cargo)
{
    if (!cargo_read(receiver->line, cargo))
        return false;
    receiver->over = cargo->kind == CARGO_FAULT;
    if (receiver->over)
        fail(receiver, cargo->mom_cargo_u.text);
    return !receiver->over;
}

/* Gives how much of it an earlier try has left, which it adds to the sum. */
static off_t take_over(int fd, GChecksum *sum, off_t size)
{
    g_autofree guchar *block = g_malloc(BLOCK_SIZE);
    off_t at = 0;

    for (ssize_t count; (count = read(fd, block, (size_t)MIN(size - at, BLOCK_SIZE))) > 0;
         at += count)
        g_checksum_update(sum, block, count);
    return at;
}

static void seal(struct receiver *receiver, int fd, const mom_item *item)
{
    const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
                                      { item->seconds, item->nanoseconds } };

    if (ftruncate(fd, item->size) < 0 || fchmod(fd, item->mode & ACCESSPERMS) < 0 ||
        futimens(fd, times) < 0)
        fail(receiver, g_strerror(errno));
}

/* The sender sums the part that it skips while this end does. */
static bool receive_content(struct receiver *receiver, int fd, const mom_item *item)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    const bool resumes = item->size >= RESUMED_FROM;
    struct stat status = { .st_size = item->size };

    if (fd >= 0 && fstat(fd, &status) < 0)
        return false;

    const off_t start = resumes ? MIN(status.st_size, item->size) : 0;
    if (resumes && !cargo_write(receiver->line, (mom_cargo){ CARGO_RESUME, { .offset = start } }))
        return false;
    if (fd >= 0 && start > 0 && take_over(fd, sum, start) != start)
        fail(receiver, g_strerror(errno));
    for (off_t at = start;;) {
        g_auto(mom_cargo) cargo = { 0 };

        if (!next(receiver, &cargo))
            return false;
        if (cargo.kind == CARGO_DIGEST && at == item->size) {
            const bool right = strcmp(cargo.mom_cargo_u.text, g_checksum_get_string(sum)) == 0;

            /* The original may have changed between the tries, so the next one starts afresh. */
            if (!right && !receiver->failed && start > 0 && ftruncate(fd, 0) == 0)
                return false;
            if (!right)
                fail(receiver, "the copy's SHA-256 is not the original's");
            return true;
        }

        const char *bytes = cargo.mom_cargo_u.bytes.bytes_val;
        const u_int count = cargo.mom_cargo_u.bytes.bytes_len;
        if (cargo.kind != CARGO_BYTES || count == 0 || count > item->size - at)
            return false;
        at += count;
        if (!receiver->failed && !write_fully(fd, bytes, count))
            fail(receiver, g_strerror(errno));
        if (!receiver->failed)
            g_checksum_update(sum, (const guchar *)bytes, count);
    }
}

static bool receive_file(struct receiver *receiver, int folder, const char *name,
                         const mom_item *item)
{
    const mode_t own = S_IRUSR | S_IWUSR;
    struct stat status;

    if (!receiver->failed && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode))
        fchmodat(folder, name, own, 0);

    const int fd = receiver->failed
                       ? -1
                       : openat(folder, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, own);
    if (fd < 0)
        fail(receiver, g_strerror(errno));

    const bool whole = receive_content(receiver, fd, item);
    if (whole && !receiver->failed)
        seal(receiver, fd, item);
    if (fd >= 0 && close(fd) < 0)
        fail(receiver, g_strerror(errno));
    return whole;
}

static bool is_plain_name(const char *name)
{
    return *name && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

static bool receive_item(struct receiver *receiver, int folder, const char *name,
                         const mom_cargo *head, int depth);

static bool receive_entries(struct receiver *receiver, int folder, int depth)
{
    for (;;) {
        g_auto(mom_cargo) head = { 0 };

        if (!next(receiver, &head))
            return false;
        if (head.kind == CARGO_UP)
            return true;
        if (!receive_item(receiver, folder, NULL, &head, depth))
            return false;
    }
}

static bool receive_folder(struct receiver *receiver, int above, const char *name, mode_t mode,
                           int depth)
{
    const int fd = receiver->failed || (mkdirat(above, name, S_IRWXU) < 0 && errno != EEXIST)
                       ? -1
                       : openat(above, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0 || fchmod(fd, (mode & ACCESSPERMS) | S_IRWXU) < 0)
        fail(receiver, g_strerror(errno));

    const bool whole = depth < DEPTH_MAX && receive_entries(receiver, fd, depth + 1);
    if (fd >= 0)
        close(fd);
    return whole;
}

/* With no name, it has the sender's. */
static bool receive_item(struct receiver *receiver, int folder, const char *name,
                         const mom_cargo *head, int depth)
{
    const mom_item *item = &head->mom_cargo_u.item;

    if (head->kind != CARGO_FILE && head->kind != CARGO_FOLDER &&
        (head->kind != CARGO_LINK || name))
        return false;
    name = name ? name : item->name;
    if (!is_plain_name(name) || item->size < 0)
        return false;
    if (head->kind == CARGO_FILE)
        return receive_file(receiver, folder, name, item);
    if (head->kind == CARGO_FOLDER)
        return receive_folder(receiver, folder, name, item->mode, depth);
    if (!receiver->failed && ((unlinkat(folder, name, 0) < 0 && errno != ENOENT) ||
                              symlinkat(item->target, folder, name) < 0))
        fail(receiver, g_strerror(errno));
    return true;
}

enum carriage cargo_receive(const struct line *line, int folder, const char *name,
                            struct error *err)
{
    struct receiver receiver = { line, err, .failed = folder < 0 };
    g_auto(mom_cargo) head = { 0 };

    if ((!next(&receiver, &head) || !receive_item(&receiver, folder, name, &head, 0)) &&
        !receiver.over)
        return CARRIAGE_BROKEN;
    return receiver.failed ? CARRIAGE_FAILED : CARRIAGE_DONE;
}

char *cargo_name_like(const char *path, const char *folder, char **stand_in)
{
    g_autofree char *last = g_path_get_basename(path);
    char *name = g_strdup(is_plain_name(last) ? last : "folder");

    *stand_in = g_build_filename(folder, name, is_plain_name(last) ? NULL : ".", NULL);
    return name;
}
