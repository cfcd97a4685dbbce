/* Uses inflate, because gzread silently drops whatever follows the gzip data. */
#include "text/byte_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_ONLY (MAX_WBITS + 16)

struct byte_stream {
    int descriptor;
    bool ended; /* a terminal would wait for another end */
    bool gzipped, between_members;
    z_stream zip; /* next_in and avail_in are what is left of block, also in a plain file */
    uint64_t taken, given;
    Bytef block[64 << 10];
};

static ssize_t read_fully(struct byte_stream *stream, void *buffer, size_t room, struct error *err)
{
    size_t filled = 0;

    while (filled < room && !stream->ended) {
        const ssize_t count = read(stream->descriptor, (char *)buffer + filled, room - filled);

        if (count < 0 && errno != EINTR)
            return error_set(err, ERR_SYSTEM, "%s", g_strerror(errno));
        stream->ended = count == 0;
        filled += (size_t)MAX(count, 0);
    }
    return (ssize_t)filled;
}

static int next_block(struct byte_stream *stream, struct error *err)
{
    const ssize_t count = read_fully(stream, stream->block, sizeof stream->block, err);

    if (count < 0)
        return -1;
    stream->zip.next_in = stream->block;
    stream->zip.avail_in = (uInt)count;
    stream->taken += (uint64_t)count;
    return 0;
}

static int begin(struct byte_stream *stream, struct error *err)
{
    if (stream->descriptor < 0)
        return error_set(err, ERR_SYSTEM, "%s", g_strerror(errno));
    if (next_block(stream, err) < 0)
        return -1;
    stream->gzipped = memcmp(stream->block, GZIP_MAGIC, strlen(GZIP_MAGIC)) == 0;

    const int code = stream->gzipped ? inflateInit2(&stream->zip, GZIP_ONLY) : Z_OK;

    return code == Z_OK ? 0 : error_set(err, ERR_SYSTEM, "zlib: %s", zError(code));
}

struct byte_stream *byte_stream_open(const char *path, struct error *err)
{
    struct byte_stream *stream = g_new0(struct byte_stream, 1);

    stream->descriptor =
        strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (begin(stream, err) == 0)
        return stream;
    byte_stream_close(stream);
    return NULL;
}

void byte_stream_close(struct byte_stream *stream)
{
    if (!stream)
        return;
    if (stream->gzipped)
        inflateEnd(&stream->zip);
    if (stream->descriptor >= 0)
        close(stream->descriptor);
    g_free(stream);
}

/* Files joined by cat have several members, and a tape's block is padded with zeros. */
static int seek_member(struct byte_stream *stream, struct error *err)
{
    z_stream *zip = &stream->zip;

    for (; zip->avail_in > 0 && *zip->next_in == 0; zip->avail_in--)
        zip->next_in++;
    if (zip->avail_in == 0)
        return 0;
    if (*zip->next_in != *GZIP_MAGIC)
        return error_set(err, ERR_INVALID,
                         "the gzip data is damaged, or was joined to something that is not gzip");
    stream->between_members = false;
    inflateReset(zip);
    return 0;
}

static int inflate_some(struct byte_stream *stream, struct error *err)
{
    const int code = inflate(&stream->zip, Z_NO_FLUSH);

    stream->between_members = code == Z_STREAM_END;
    if (code == Z_OK || code == Z_STREAM_END)
        return 0;
    if (code == Z_MEM_ERROR)
        return error_set(err, ERR_SYSTEM, "zlib: %s", zError(code));
    return error_set(err, ERR_INVALID, "the gzip data is %s",
                     code == Z_BUF_ERROR ? "cut short" : "damaged");
}

static ssize_t read_gzipped(struct byte_stream *stream, char *buffer, size_t room,
                            struct error *err)
{
    z_stream *zip = &stream->zip;

    zip->next_out = (Bytef *)buffer;
    zip->avail_out = (uInt)room;
    while (zip->avail_out > 0) {
        const uInt before = zip->avail_out;

        if (zip->avail_in == 0 && next_block(stream, err) < 0)
            return -1;
        if (zip->avail_in == 0 && stream->between_members)
            break;
        if ((stream->between_members ? seek_member : inflate_some)(stream, err) < 0)
            return -1;
        stream->given += before - zip->avail_out;
        if (stream->given > MAX(GZIP_FREE_BYTES, stream->taken * GZIP_MAX_RATIO))
            return error_set(err, ERR_LIMIT,
                             "the gzip data is over the limit of %d times its size; if it is "
                             "sound, unpack it first",
                             GZIP_MAX_RATIO);
    }
    return (ssize_t)(room - zip->avail_out);
}

ssize_t byte_stream_read(struct byte_stream *stream, char *buffer, size_t room, struct error *err)
{
    if (stream->gzipped)
        return read_gzipped(stream, buffer, room, err);

    const size_t held = MIN(room, stream->zip.avail_in);

    memcpy(buffer, stream->zip.next_in, held);
    stream->zip.next_in += held;
    stream->zip.avail_in -= (uInt)held;

    const ssize_t count = read_fully(stream, buffer + held, room - held, err);

    return count < 0 ? -1 : (ssize_t)held + count;
}
