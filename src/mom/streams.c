#include "mom/streams.h"

#include "lib/base/descriptors.h"
#include "lib/base/dialect.h"
#include "lib/wire/terminal.h"
#include "mom/disk.h"
#include "mom/environment.h"
#include "mom/files.h"
#include "mom/undelivered.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRIVATE_UMASK 077
/* A job that has written less is not blamed for a full disk. */
#define MUCH_OUTPUT (256 << 10)

static const char *const suffixes[STREAM_COUNT] = { "OU", "ER" };

const char *streams_suffix(int stream)
{
    return suffixes[stream];
}

static bool has_file(const mom_job *job, int stream)
{
    return !*job->terminal &&
           job->join != (stream == STREAM_OUTPUT ? MOM_INTO_ERROR : MOM_INTO_OUTPUT);
}

mode_t streams_mode(const mom_job *job)
{
    return DEFFILEMODE & ~(mode_t)(job->umask < 0 ? PRIVATE_UMASK : job->umask);
}

static bool is_added_to(const mom_job *job, int stream)
{
    return job->streams[stream].shared || job->continues_output;
}

static bool is_kept(const struct run *run, int stream)
{
    return run->job->streams[stream].keep && !run->setting->homeless;
}

static char *written_path(const struct run *run, int stream)
{
    const mom_stream *wanted = &run->job->streams[stream];

    return is_kept(run, stream) ? g_build_filename(run->setting->home, wanted->leaf, NULL)
                                : g_build_filename(run->folder, suffixes[stream], NULL);
}

/* OpenPBS expands no variable in it. */
char *streams_destination(const struct run *run, int stream)
{
    const mom_stream *wanted = &run->job->streams[stream];
    g_autofree char *path =
        environment_path(run->job->dialect == DIALECT_OPENPBS ? NULL : run->environment,
                         wanted->path, run->setting->home);

    return g_build_filename(path, g_file_test(path, G_FILE_TEST_IS_DIR) ? wanted->leaf : NULL,
                            NULL);
}

char *streams_locate(const struct run *run, int stream, bool has_ended)
{
    if (!has_file(run->job, stream))
        return NULL;

    g_autofree char *written = written_path(run, stream);

    if (g_file_test(written, G_FILE_TEST_EXISTS) ||
        !(has_ended || run->job->streams[stream].direct))
        return g_steal_pointer(&written);
    return streams_destination(run, stream);
}

/* What is already there, such as /dev/null or a link, is written to and never replaced. */
static int open_destination(const char *path, mode_t mode, int flags)
{
    const mode_t before = umask(0);
    const int fd = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags, mode);

    umask(before);
    if (fd >= 0)
        fcntl(fd, F_SETFL, flags);
    return fd;
}

/* If this fails the stream is spooled, so that the usual account is given of it. So it is on a
 * joined node, for the path is the server's. */
static bool open_directly(struct run *run, int stream)
{
    if (run->setting->joined)
        return false;

    g_autofree char *path = streams_destination(run, stream);

    run->streams[stream] = open_destination(
        path, streams_mode(run->job), O_APPEND | (is_added_to(run->job, stream) ? 0 : O_TRUNC));
    if (run->streams[stream] >= 0)
        run->direct_paths[stream] = g_steal_pointer(&path);
    return run->streams[stream] >= 0;
}

static int open_terminal(struct run *run, struct error *err)
{
    if (terminal_take(run->job->terminal, &run->input) < 0)
        return error_set(err, ERR_SYSTEM, STREAMS_NO_QSUB);
    run->streams[STREAM_OUTPUT] = run->streams[STREAM_ERROR] = run->input;
    return 0;
}

int streams_open(struct run *run, struct error *err)
{
    if (*run->job->terminal)
        return open_terminal(run, err);
    run->input = STDIN_FILENO; /* a mom's is /dev/null */
    for (int i = 0; i < STREAM_COUNT; i++) {
        g_autofree char *path = written_path(run, i);

        if (!has_file(run->job, i) || (run->job->streams[i].direct && open_directly(run, i)))
            continue;
        run->streams[i] = open(path,
                               O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC |
                                   (run->job->continues_output ? 0 : O_TRUNC),
                               0600);
        if (run->streams[i] < 0)
            return error_set(err, ERR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
        fchmod(run->streams[i], streams_mode(run->job));
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        if (!has_file(run->job, i))
            run->streams[i] = run->streams[STREAM_ERROR - i];
    return 0;
}

bool streams_overflow(struct run *run)
{
    const mom_job *job = run->job;
    bool spooled = false;
    bool kept = false;
    int64_t size = 0;
    struct stat status;

    for (int i = 0; i < STREAM_COUNT; i++) {
        if (has_file(job, i) && !run->direct_paths[i] && fstat(run->streams[i], &status) == 0) {
            *(is_kept(run, i) ? &kept : &spooled) = true;
            size += status.st_size;
        }
    }
    if (!(spooled && disk_is_full(run->folder)) && !(kept && disk_is_full(run->setting->home))) {
        run->output_with_room = size;
        return false;
    }
    run->saw_full_disk = true;
    return size >= MUCH_OUTPUT && size > run->output_with_room;
}

static bool pour(int spool, const char *to, mode_t mode, bool append)
{
    g_autofree char *from = g_strdup_printf("/proc/self/fd/%d", spool); /* its folder may be gone */
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    const int target = source < 0 ? -1 : open_destination(to, mode, append ? O_APPEND : O_TRUNC);
    const off_t start = target < 0 ? -1 : lseek(target, 0, SEEK_END);
    const bool copied = target >= 0 && copy_to_end(source, target);
    const int cause = errno;

    if (!copied && start >= 0) /* a part of it would only take the room of the whole */
        TEMP_FAILURE_RETRY(ftruncate(target, start));
    if (source >= 0)
        close(source);
    if (target >= 0 && close(target) < 0)
        return false;
    errno = cause;
    return copied;
}

static void deliver(const struct run *run, int stream, const char *to, bool append,
                    GString *failures)
{
    g_autofree char *spool = written_path(run, stream);

    if (rename_to_new(spool, to))
        return;
    if (pour(run->streams[stream], to, streams_mode(run->job), append)) {
        unlink(spool); /* on a full disk, the server needs that room to record the end */
        return;
    }
    g_string_append_printf(failures, "Unable to copy file %s.%s to %s: %s\n", run->job->id,
                           suffixes[stream], to, g_strerror(errno));
    if (run->saw_full_disk)
        disk_relieve(run->setting);
    undelivered_keep(run->setting, run->job->id, suffixes[stream], spool, failures);
}

/* Neither a device, nor a link, nor what other members write to is this job's to remove. */
static void dispose_of(const struct run *run, int stream)
{
    const char *direct = run->direct_paths[stream];
    g_autofree char *path = direct ? g_strdup(direct) : written_path(run, stream);
    struct stat status;

    if (!(direct && run->job->streams[stream].shared) && lstat(path, &status) == 0 &&
        S_ISREG(status.st_mode))
        unlink(path);
}

char *streams_spool(const struct run *run, int stream, bool succeeded)
{
    const bool due = has_file(run->job, stream) && !is_kept(run, stream) &&
                     !run->direct_paths[stream] &&
                     !(succeeded && run->job->streams[stream].disposable);

    return due ? written_path(run, stream) : NULL;
}

void streams_conclude(const struct run *run, bool succeeded, GString *failures)
{
    if (run->saw_full_disk)
        g_string_append_printf(failures, "Output may be cut short: %s\n", g_strerror(ENOSPC));
    for (int i = 0; i < STREAM_COUNT; i++)
        if (has_file(run->job, i) && succeeded && run->job->streams[i].disposable)
            dispose_of(run, i);
}

void streams_deliver(const struct run *run, bool succeeded, GString *failures)
{
    g_autofree char *previous = NULL;

    streams_conclude(run, succeeded, failures);
    for (int i = 0; i < STREAM_COUNT; i++) {
        g_autofree char *spool = streams_spool(run, i, succeeded);

        if (!spool)
            continue;

        char *to = streams_destination(run, i);
        /* With one path for both streams, neither may wipe out the other. */
        deliver(run, i, to,
                is_added_to(run->job, i) || g_strcmp0(previous, to) == 0 ||
                    g_strcmp0(run->direct_paths[STREAM_ERROR - i], to) == 0,
                failures);
        g_free(previous);
        previous = to;
    }
}

void streams_salvage(const struct setting *setting, const char *id, const char *run_folder,
                     GString *failures)
{
    struct stat status;

    for (int i = 0; i < STREAM_COUNT; i++) {
        g_autofree char *spool = g_build_filename(run_folder, suffixes[i], NULL);

        if (stat(spool, &status) == 0 && status.st_size > 0)
            undelivered_keep(setting, id, suffixes[i], spool, failures);
    }
}
