#include "mom/far_terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define BLOCK_SIZE 4096
#define FRAME_MAX (2 * BLOCK_SIZE)

struct far_terminal {
    int line, terminal;
    bool tells_size;
    struct winsize size; /* the last that was told */
    /* Nothing is read while what came of the last read is still to be written. */
    GByteArray *to_line, *to_terminal;
    GByteArray *heard; /* the start of a frame */
    bool drained;
};

struct far_terminal *far_terminal_create(int line, int terminal, bool tells_size)
{
    struct far_terminal *end = g_new(struct far_terminal, 1);

    fcntl(line, F_SETFL, O_NONBLOCK);
    fcntl(terminal, F_SETFL, O_NONBLOCK);
    *end = (struct far_terminal){ line,
                                  terminal,
                                  tells_size,
                                  .to_line = g_byte_array_new(),
                                  .to_terminal = g_byte_array_new(),
                                  .heard = g_byte_array_new() };
    return end;
}

void far_terminal_destroy(struct far_terminal *end)
{
    if (!end)
        return;
    close(end->line);
    close(end->terminal);
    g_byte_array_unref(end->to_line);
    g_byte_array_unref(end->to_terminal);
    g_byte_array_unref(end->heard);
    g_free(end);
}

static struct pollfd source(int fd, const GByteArray *to_it, const GByteArray *from_it)
{
    const short events = (short)((to_it->len ? POLLOUT : 0) | (from_it->len ? 0 : POLLIN));

    return (struct pollfd){ events ? fd : -1, events, 0 };
}

void far_terminal_sources(const struct far_terminal *end,
                          struct pollfd sources[FAR_TERMINAL_SOURCES])
{
    static const struct pollfd none = { -1, 0, 0 };

    sources[0] = end ? source(end->line, end->to_line, end->to_terminal) : none;
    sources[1] = end ? source(end->terminal, end->to_terminal, end->to_line) : none;
}

/* This and the next two return whether that side is still there. */
static bool flush(int fd, GByteArray *bytes)
{
    const ssize_t count = bytes->len ? write(fd, bytes->data, bytes->len) : 0;

    g_byte_array_remove_range(bytes, 0, (guint)MAX(count, 0));
    return count >= 0 || errno == EAGAIN;
}

static bool read_terminal(struct far_terminal *end)
{
    char block[BLOCK_SIZE];
    const struct winsize before = end->size;
    const ssize_t count = read(end->terminal, block, sizeof block);

    end->drained = count < 0 && errno == EAGAIN;
    if (count <= 0 && !end->drained)
        return false;
    if (end->tells_size)
        ioctl(end->terminal, TIOCGWINSZ, &end->size);
    if (end->drained && end->size.ws_row == before.ws_row && end->size.ws_col == before.ws_col)
        return true;

    const mom_screen screen = { end->size.ws_row,
                                end->size.ws_col,
                                { (u_int)MAX(count, 0), block } };
    size_t size;
    g_autofree char *frame = frame_encode(
        (xdrproc_t)xdr_mom_cargo, &(mom_cargo){ CARGO_TERMINAL, { .screen = screen } }, &size);

    g_byte_array_append(end->to_line, (const guint8 *)frame, (guint)size);
    return true;
}

static bool read_line(const struct far_terminal *end)
{
    GByteArray *heard = end->heard;
    guint8 block[BLOCK_SIZE];
    const ssize_t count = read(end->line, block, sizeof block);

    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    g_byte_array_append(heard, block, (guint)count);
    while (heard->len >= FRAME_HEAD) {
        const char *frame = (const char *)heard->data;
        const uint32_t length = frame_length(frame);
        g_auto(mom_cargo) cargo = { 0 };
        const mom_screen *screen = &cargo.mom_cargo_u.screen;

        if (heard->len - FRAME_HEAD < length)
            return length <= FRAME_MAX;
        if (!frame_decode((xdrproc_t)xdr_mom_cargo, frame + FRAME_HEAD, length, &cargo) ||
            cargo.kind != CARGO_TERMINAL)
            return false;
        if (!end->tells_size)
            far_terminal_set_size(end->terminal, screen);
        if (screen->bytes.bytes_len > 0)
            g_byte_array_append(end->to_terminal, (const guint8 *)screen->bytes.bytes_val,
                                screen->bytes.bytes_len);
        g_byte_array_remove_range(heard, 0, FRAME_HEAD + length);
    }
    return true;
}

bool far_terminal_work(struct far_terminal *end)
{
    end->drained = false;
    return (end->to_line->len > 0 || read_terminal(end)) && flush(end->line, end->to_line) &&
           (end->to_terminal->len > 0 || read_line(end)) && flush(end->terminal, end->to_terminal);
}

bool far_terminal_is_drained(const struct far_terminal *end)
{
    return end->drained && end->to_line->len == 0;
}

void far_terminal_set_size(int terminal, const mom_screen *screen)
{
    const struct winsize size = { .ws_row = (unsigned short)screen->rows,
                                  .ws_col = (unsigned short)screen->columns };

    ioctl(terminal, TIOCSWINSZ, &size);
}
