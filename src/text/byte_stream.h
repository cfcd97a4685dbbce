/* byte_stream.h - the content of a plain or gzipped file. */
#ifndef PBSGRID_TEXT_BYTE_STREAM_H
#define PBSGRID_TEXT_BYTE_STREAM_H

#include "lib/base/error.h"

#include <sys/types.h>

/* Once gzip data has given this many bytes, it may give only so many for each of its own. */
#define GZIP_FREE_BYTES (16 << 20)
#define GZIP_MAX_RATIO 100

struct byte_stream;

/* "-" is standard input. NULL on failure. No message here names the file. */
struct byte_stream *byte_stream_open(const char *path, struct error *err);
void byte_stream_close(struct byte_stream *stream); /* may be NULL */

/* Returns the count, which is below room only at the end, or -1. room is below 4 GiB. */
ssize_t byte_stream_read(struct byte_stream *stream, char *buffer, size_t room, struct error *err);

#endif
