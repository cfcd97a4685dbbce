#include "mom/streams.h"

#include "lib/base/descriptors.h"
#include "lib/wire/terminal.h"
#include "mom/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNDELIVERED "undelivered"
#define PRIVATE_UMASK 077

static const char *const suffixes[STREAM_COUNT] = { "OU", "ER" };

static bool has_file(const mom_job *job, int stream)
{
    return !*job->terminal &&
           job->join != (stream == STREAM_OUTPUT ? MOM_INTO_ERROR : MOM_INTO_OUTPUT);
}

static mode_t file_mode(const mom_job *job)
{
    return DEFFILEMODE & ~(mode_t)(job->umask < 0 ? PRIVATE_UMASK : job->umask);
}

static char *written_path(const struct run *run, int stream)
{
    const mom_stream *wanted = &run->job->streams[stream];

    return wanted->keep ? g_build_filename(run->setting->home, wanted->leaf, NULL)
                        : g_build_filename(run->folder, suffixes[stream], NULL);
}

static int open_terminal(struct run *run, struct error *err)
{
    if (terminal_take(run->job->terminal, &run->input) < 0)
        return error_set(err, ERR_SYSTEM, "the qsub that asked for it is gone");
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

        if (!has_file(run->job, i))
            continue;
        run->streams[i] = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
        if (run->streams[i] < 0)
            return error_set(err, ERR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
        fchmod(run->streams[i], file_mode(run->job));
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        if (!has_file(run->job, i))
            run->streams[i] = run->streams[STREAM_ERROR - i];
    return 0;
}

/* What is already there, such as /dev/null or a link, is written to and never replaced. */
static bool pour(const char *from, const char *to, mode_t mode, bool append)
{
    const mode_t before = umask(0);
    const int flags = O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY | (append ? O_APPEND : O_TRUNC);
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    const int target = source < 0 ? -1 : open(to, flags | O_CLOEXEC, mode);
    const bool copied = target >= 0 && fcntl(target, F_SETFL, flags & ~O_NONBLOCK) == 0 &&
                        copy_to_end(source, target);
    const int cause = errno;

    umask(before);
    if (source >= 0)
        close(source);
    if (target >= 0 && close(target) < 0)
        return false;
    errno = cause;
    return copied;
}

static char *destination(const struct run *run, int stream)
{
    const mom_stream *wanted = &run->job->streams[stream];
    g_autofree char *path = environment_path(run, wanted->path);

    return g_build_filename(path, g_file_test(path, G_FILE_TEST_IS_DIR) ? wanted->leaf : NULL,
                            NULL);
}

static void set_aside(const struct run *run, int stream, const char *spool, const char *to,
                      GString *failures)
{
    g_autofree char *folder = g_build_filename(run->setting->system, UNDELIVERED, NULL);
    g_autofree char *path = g_strdup_printf("%s/%s.%s", folder, run->job->id, suffixes[stream]);

    g_string_append_printf(failures, "Unable to copy file %s to %s: %s\n", path, to,
                           g_strerror(errno));
    mkdir(folder, S_IRWXU);
    if (rename(spool, path) < 0)
        g_string_append_printf(failures, "Unable to keep it: %s\n", g_strerror(errno));
}

void streams_deliver(const struct run *run, GString *failures)
{
    g_autofree char *previous = NULL;

    for (int i = 0; i < STREAM_COUNT; i++) {
        if (!has_file(run->job, i) || run->job->streams[i].keep)
            continue;

        g_autofree char *spool = written_path(run, i);
        char *to = destination(run, i);
        /* With one path for both streams, neither may wipe out the other. */
        const bool append = g_strcmp0(previous, to) == 0;

        if (renameat2(AT_FDCWD, spool, AT_FDCWD, to, RENAME_NOREPLACE) < 0 &&
            !pour(spool, to, file_mode(run->job), append))
            set_aside(run, i, spool, to, failures);
        g_free(previous);
        previous = to;
    }
}
