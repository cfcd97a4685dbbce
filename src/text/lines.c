#include "text/lines.h"

#include "text/byte_stream.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#define BLOCK_SIZE ((size_t)256 << 10)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct lines {
    struct byte_stream *stream;
    char *name;
    char *buffer; /* has room for size bytes and a NUL */
    size_t size, start, end;
    bool exhausted;
    char *rest, *cut_end; /* what is left of a line after a NUL; cut_end is NULL if nothing is */
    bool returns_only;    /* lines end in CR alone, as a Mac's spreadsheet may save them */
    bool unterminated;
    int64_t number;
    struct progress progress;
    unsigned long *crc; /* NULL unless it is asked for */
};

static int read_more(struct lines *lines, struct error *err)
{
    char *const fresh = lines->buffer + lines->end;
    const size_t room = lines->size - lines->end;
    const ssize_t count = byte_stream_read(lines->stream, fresh, room, err);

    if (count < 0)
        return error_prefix(err, "%s: ", lines->name);
    if (lines->crc)
        *lines->crc = crc32_z(*lines->crc, (Bytef *)fresh, (size_t)count);
    lines->end += (size_t)count;
    lines->buffer[lines->end] = '\0';
    lines->exhausted = (size_t)count < room;
    if (lines->progress.report)
        lines->progress.report(lines->name, lines->number, 0, lines->progress.context);
    return 0;
}

static void mend_returns(struct lines *lines)
{
    for (size_t i = 0; lines->returns_only && i < lines->end; i++)
        if (lines->buffer[i] == '\r')
            lines->buffer[i] = '\n';
}

/* Moves the unfinished line to the front, and reads on after it. */
static int refill(struct lines *lines, struct error *err)
{
    lines->end -= lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, lines->end);
    lines->start = 0;
    if (lines->end >= LINES_MAX_LENGTH)
        return error_set(err, ERR_LIMIT, "%s:%" PRId64 ": the line is over the limit of %d MiB",
                         lines->name, lines->number + 1, LINES_MAX_LENGTH >> 20);
    if (lines->end == lines->size) {
        lines->size *= 2;
        lines->buffer = g_realloc(lines->buffer, lines->size + 1);
    }
    if (read_more(lines, err) < 0)
        return -1;
    mend_returns(lines);
    return 0;
}

/* A lone CR can be part of a job's name, so it ends lines only where no LF does. The file's last
 * byte may be an LF all the same, and a spreadsheet puts LFs in quoted cells. */
static bool ends_lines_with_returns(const struct lines *lines)
{
    bool has_return = false;
    bool quoted = false;

    for (size_t i = 0; i + 1 < lines->end; i++) {
        const char *byte = &lines->buffer[i];

        if (*byte == '\n')
            return has_return && quoted;
        has_return = has_return || (*byte == '\r' && byte[1] != '\r' && byte[1] != '\n');
        quoted ^= *byte == '"';
    }
    return has_return;
}

static int begin(struct lines *lines, const char *path, struct error *err)
{
    lines->stream = byte_stream_open(path, err);
    if (!lines->stream)
        return error_prefix(err, "%s: ", lines->name);
    if (read_more(lines, err) < 0)
        return -1;
    if (g_str_has_prefix(lines->buffer, BYTE_ORDER_MARK))
        lines->start = strlen(BYTE_ORDER_MARK);
    lines->returns_only = ends_lines_with_returns(lines);
    mend_returns(lines);
    return 0;
}

struct lines *lines_open(const char *path, struct progress progress, struct error *err)
{
    struct lines *lines = g_new(struct lines, 1);

    *lines = (struct lines){ .name = g_strdup(strcmp(path, "-") == 0 ? "standard input" : path),
                             .buffer = g_malloc(BLOCK_SIZE + 1),
                             .size = BLOCK_SIZE,
                             .progress = progress };
    if (begin(lines, path, err) == 0)
        return lines;
    lines_close(lines);
    return NULL;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    byte_stream_close(lines->stream);
    g_free(lines->name);
    g_free(lines->buffer);
    g_free(lines);
}

void lines_keep_checksum(struct lines *lines, unsigned long *crc)
{
    *crc = crc32_z(0, (Bytef *)lines->buffer, lines->end);
    lines->crc = crc;
}

const char *lines_head(const struct lines *lines, size_t *length)
{
    *length = lines->end - lines->start;
    return lines->buffer + lines->start;
}

static char *find_terminator(const struct lines *lines)
{
    return memchr(lines->buffer + lines->start, '\n', lines->end - lines->start);
}

/* A crash can leave a run of NULs in a log, with the next record right after it. */
static char *skip_nuls(char *text, const char *end)
{
    while (text < end && !*text)
        text++;
    return text;
}

int lines_next(struct lines *lines, char **line, struct error *err)
{
    char *end = lines->cut_end;

    if (!end) {
        while (!(end = find_terminator(lines)) && !lines->exhausted)
            if (refill(lines, err) < 0)
                return -1;
        if (lines->start == lines->end)
            return 0;
        lines->rest = lines->buffer + lines->start;
        lines->start = end ? (size_t)(end + 1 - lines->buffer) : lines->end;
        lines->unterminated = !end;
        if (!end)
            end = lines->buffer + lines->end;
        while (end > lines->rest && end[-1] == '\r')
            end--;
        *end = '\0';
        /* Files that were joined have kept theirs. */
        if (*lines->rest == *BYTE_ORDER_MARK && g_str_has_prefix(lines->rest, BYTE_ORDER_MARK))
            lines->rest += strlen(BYTE_ORDER_MARK);
        lines->number++;
    }
    *line = skip_nuls(lines->rest, end);
    lines->rest = skip_nuls(*line + strlen(*line), end);
    lines->cut_end = lines->rest < end ? end : NULL;
    return 1;
}

bool lines_cut(const struct lines *lines)
{
    return lines->cut_end != NULL;
}

bool lines_unterminated(const struct lines *lines)
{
    return lines->unterminated || lines_cut(lines);
}

const char *lines_name(const struct lines *lines)
{
    return lines->name;
}

int64_t lines_number(const struct lines *lines)
{
    return lines->number;
}

int lines_blame(const struct lines *lines, struct error *err)
{
    return error_prefix(err, "%s:%" PRId64 ": ", lines->name, lines->number);
}
