/* cargo.h - files and folders on a connection between a shepherd and its courier.
 *
 * Memory does not grow with their size. Each file is checked by SHA-256, and a large one goes on
 * from where a broken connection left it. The receiver trusts no name: it writes only within its
 * folder, and follows no link. */
#ifndef PBSGRID_MOM_CARGO_H
#define PBSGRID_MOM_CARGO_H

#include "lib/base/error.h"
#include "mom/snapshot.h"
#include "mom/wire.h"

struct line {
    int fd;
    /* Whenever alarm is readable, goes_on is asked whether the connection is still wanted. */
    int alarm;
    bool (*goes_on)(void *context);
    void *context;
};

enum carriage {
    CARRIAGE_DONE,
    CARRIAGE_FAILED, /* err has the cause, and the connection can be used further */
    CARRIAGE_BROKEN, /* the connection is of no more use */
};

/* False if it is broken. Reading needs a zeroed value, which the caller clears either way. */
bool line_write(const struct line *line, xdrproc_t codec, const void *value);
bool line_read(const struct line *line, xdrproc_t codec, void *value);
bool cargo_write(const struct line *line, mom_cargo cargo);
bool cargo_read(const struct line *line, mom_cargo *cargo);

/* Sends a file or a folder's tree, without the folder's files that earlier (may be NULL) has. What
 * cannot be read is the receiver's failure. False if the connection is broken. */
bool cargo_send(const struct line *line, const char *path, const struct snapshot *earlier);

/* Stores it under that name in a folder that only the caller uses, and in which an earlier try may
 * have left a part. With a folder of -1, it is dropped and err is left alone. */
enum carriage cargo_receive(const struct line *line, int folder, const char *name,
                            struct error *err);

/* A name for cargo_receive under which a copy of path can stand for it. *stand_in gets the path of
 * that copy, with the same last name as the original's. */
char *cargo_name_like(const char *path, const char *folder, char **stand_in);

#endif
