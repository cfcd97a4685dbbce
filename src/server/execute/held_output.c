#include "server/execute/held_output.h"

#include "batch/rules/account.h"
#include "live/folder.h"
#include "mom/files.h"
#include "mom/lodging.h"
#include "mom/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE_BYTES (1 << 20)

/* What is done as the owner, and what comes of it. */
typedef struct handling {
    char *folder;
    int stream;
    int64_t offset;
    int64_t streams;
    GBytes *piece;
    bool more;
    int cause; /* an errno */
} handling_t;

static void handling_clear(struct handling *handling)
{
    g_free(handling->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(handling_t, handling_clear)

const struct guest *held_output_guest(const struct batch *batch, const struct live_job *job)
{
    const struct guest *guest = guests_by_number(batch->jobs->guests, job->family->number);

    return guest && guest->keeper ? guest : NULL;
}

/* Another user's is among everybody's files, so nobody may be able to guess its name. */
static char *folder_of(const struct guest *guest, int64_t index)
{
    g_autofree char *system = g_get_current_dir();
    g_autofree char *named = account_is_other(guest->keeper)
                                 ? lodging_parent(system)
                                 : g_build_filename(system, FOLDER_UNDELIVERED, NULL);
    g_autofree char *parent = realpath(named, NULL);
    g_autofree char *secret = g_strdup_printf("%s %" PRId64, guest->token, index);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);

    return g_strdup_printf("%s/pbsgrid-routed-%" PRId64 "-%.20s", parent ? parent : named,
                           guest->id_number, digest);
}

static char *file_in(const char *folder, int stream)
{
    return g_build_filename(folder, streams_suffix(stream), NULL);
}

char *held_output_path(const struct guest *guest, int64_t index, int stream)
{
    g_autofree char *folder = folder_of(guest, index);

    return file_in(folder, stream);
}

static int handle(const struct guest *guest, int64_t index, void (*act)(void *handling),
                  struct handling *handling, struct error *err)
{
    handling->folder = folder_of(guest, index);
    if (!account_act(guest->keeper, NULL, act, handling))
        handling->cause = EPERM;
    return handling->cause ? error_set(err, ERR_SYSTEM, "cannot use %s: %s", handling->folder,
                                       g_strerror(handling->cause))
                           : 0;
}

static bool is_own(const char *folder)
{
    struct stat status;

    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

static void make_folder(void *context)
{
    struct handling *handling = context;

    if (!is_own(handling->folder) && g_mkdir_with_parents(handling->folder, S_IRWXU) < 0)
        handling->cause = errno;
    else if (!is_own(handling->folder))
        handling->cause = EEXIST;
}

int held_output_prepare(const struct guest *guest, int64_t index, struct error *err)
{
    g_auto(handling_t) handling = { 0 };

    return handle(guest, index, make_folder, &handling, err);
}

static void list_files(void *context)
{
    struct handling *handling = context;

    for (int i = 0; i < STREAM_COUNT && is_own(handling->folder); i++) {
        g_autofree char *path = file_in(handling->folder, i);

        handling->streams |= file_exists(path) ? 1 << i : 0;
    }
    rmdir(handling->folder);
}

int64_t held_output_list(const struct guest *guest, int64_t index)
{
    g_auto(handling_t) handling = { 0 };

    handle(guest, index, list_files, &handling, NULL);
    return handling.streams;
}

static void read_piece(void *context)
{
    struct handling *handling = context;
    g_autofree char *path = file_in(handling->folder, handling->stream);
    const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    g_autofree char *bytes = g_malloc(PIECE_BYTES);
    const ssize_t count = fd < 0 ? -1 : pread(fd, bytes, PIECE_BYTES, handling->offset);

    if (count < 0)
        handling->cause = errno;
    else
        handling->piece = g_bytes_new_take(g_steal_pointer(&bytes), (gsize)count);
    handling->more = count == PIECE_BYTES;
    if (fd >= 0)
        close(fd);
}

GBytes *held_output_read(const struct guest *guest, int64_t index, int stream, int64_t offset,
                         bool *more, struct error *err)
{
    g_auto(handling_t) handling = { .stream = stream, .offset = offset };

    handle(guest, index, read_piece, &handling, err);
    *more = handling.more;
    return handling.piece;
}

static void remove_file(void *context)
{
    const struct handling *handling = context;
    g_autofree char *path = file_in(handling->folder, handling->stream);

    unlink(path);
    rmdir(handling->folder);
}

void held_output_release(const struct guest *guest, int64_t index, int stream)
{
    g_auto(handling_t) handling = { .stream = stream };

    handle(guest, index, remove_file, &handling, NULL);
}
