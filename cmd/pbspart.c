/* pbspart - lets the parts of a co-allocated job wait for each other and pass bytes. They meet in
 * the run's folder, where a counter is a file that grows by a byte. */
#include "cmd/common/command.h"
#include "lib/base/descriptors.h"
#include "lib/base/units.h"
#include "lib/wire/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_SIZE 96
/* Only matters when the user has run out of inotify instances. */
#define LOOK_AGAIN_MS 250

static const char usage[] =
    "usage: pbspart barrier         waits until every part of the job has called it as often\n"
    "       pbspart send RANK       sends standard input to that part, without waiting\n"
    "       pbspart receive RANK    waits for that part's next message, and prints it\n";

static _Noreturn void fail(const char *action)
{
    fprintf(stderr, "pbspart: cannot %s: %s\n", action, strerror(errno));
    exit(EXIT_FAILURE);
}

/* Counts from 1. */
static long count_up(const char *counter)
{
    const int fd = open(counter, O_WRONLY | O_CREAT | O_APPEND, 0600);
    const off_t count = fd >= 0 && write(fd, "+", 1) == 1 ? lseek(fd, 0, SEEK_CUR) : -1;

    if (count < 0 || close(fd) < 0)
        fail("count");
    return count;
}

/* Until the part of that rank has made a file of at least that size. */
static void await(const char *name, off_t size, int rank)
{
    struct pollfd changes = { inotify_init1(IN_NONBLOCK), POLLIN, 0 };
    char ended[NAME_SIZE];
    char events[4096];
    struct stat status;

    snprintf(ended, sizeof ended, PART_ENDED, rank);
    inotify_add_watch(changes.fd, ".", IN_CLOSE_WRITE | IN_MOVED_TO);
    for (;;) {
        const bool gone = access(ended, F_OK) == 0;

        if (stat(name, &status) == 0 && status.st_size >= size)
            break;
        if (gone) {
            fprintf(stderr, "pbspart: part %d has ended\n", rank);
            exit(EXIT_FAILURE);
        }
        if (poll(&changes, 1, LOOK_AGAIN_MS) > 0 && read(changes.fd, events, sizeof events) < 0)
            fail("wait");
    }
    if (changes.fd >= 0)
        close(changes.fd);
}

static void barrier(int rank, int count)
{
    char name[NAME_SIZE];

    snprintf(name, sizeof name, "barrier.%d", rank);

    const long round = count_up(name);
    for (int other = 0; other < count; other++) {
        snprintf(name, sizeof name, "barrier.%d", other);
        await(name, round, other);
    }
}

static void next_message(const char *counter, int from, int to, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "%s.%d.%d", counter, from, to);

    const long number = count_up(name);
    snprintf(name, NAME_SIZE, "message.%d.%d.%ld", from, to, number);
}

static void send_to(int rank, int other)
{
    char draft[] = "draft.XXXXXX";
    char name[NAME_SIZE];
    const int fd = mkstemp(draft);

    if (fd < 0 || !copy_to_end(STDIN_FILENO, fd) || close(fd) < 0)
        fail("send");
    next_message("sent", rank, other, name);
    if (rename(draft, name) < 0)
        fail("send");
}

static void receive_from(int rank, int other)
{
    char name[NAME_SIZE];

    next_message("received", other, rank, name);
    await(name, 0, other);

    const int fd = open(name, O_RDONLY);
    if (fd < 0 || unlink(name) < 0 || !copy_to_end(fd, STDOUT_FILENO))
        fail("receive");
}

/* -1 unless it is a number below limit. */
static int number_below(const char *text, int limit)
{
    int64_t number;

    return text && parse_integer(text, 0, limit - 1, &number, NULL) == 0 ? (int)number : -1;
}

int main(int argc, char **argv)
{
    const struct command command = { .name = "pbspart", .usage = usage, .help = usage };
    const bool meets = argc == 2 && strcmp(argv[1], "barrier") == 0;
    const bool sends = argc == 3 && strcmp(argv[1], "send") == 0;
    const bool receives = argc == 3 && strcmp(argv[1], "receive") == 0;
    const char *folder = getenv(PART_FOLDER);
    const int count = number_below(getenv(PART_COUNT), INT32_MAX);
    const int rank = number_below(getenv(PART_RANK), count);

    if (command_describe(&command, argc, argv))
        return EXIT_SUCCESS;
    if (!meets && !sends && !receives)
        command_usage(&command, NULL);
    if (rank < 0 || !folder || chdir(folder) < 0) {
        fputs("pbspart: this is not a running job\n", stderr);
        return EXIT_FAILURE;
    }

    const int other = meets ? rank : number_below(argv[2], count);
    if (other < 0) {
        fprintf(stderr, "pbspart: the job's ranks are 0 to %d, not \"%s\"\n", count - 1, argv[2]);
        return EXIT_USAGE;
    }
    if (meets)
        barrier(rank, count);
    else
        (sends ? send_to : receive_from)(rank, other);
    return EXIT_SUCCESS;
}
