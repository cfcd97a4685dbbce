#include "live/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_SECONDS 10
#define SHARED_WORD " shared"
#define PROXY_WORD " proxy"
#define TLS_WORD " tls="

/* Two bytes of the lock file are locked: one while a server lives, and one while it starts. */
enum lock_byte { BYTE_ALIVE, BYTE_STARTING };

static struct flock lock_of(enum lock_byte byte, short type)
{
    return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };
}

static int set_lock(int fd, int command, enum lock_byte byte, short type)
{
    struct flock lock = lock_of(byte, type);

    return fcntl(fd, command, &lock);
}

static int fail(const char *action, const char *path, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "cannot %s %s: %s", action, path, g_strerror(errno));
}

/* The folder itself may be one that the user has other uses for, so only these are made private. */
static int make_private(const char *folder, const char *name, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;

    if (g_mkdir_with_parents(path, S_IRWXU) < 0 || stat(path, &status) < 0)
        return fail("make", path, err);
    if (status.st_uid != geteuid())
        return error_set(err, ERR_STATE, "%s belongs to another user", path);
    return chmod(path, S_IRWXU) < 0 ? fail("protect", path, err) : 0;
}

int folder_enter(const char *folder, struct error *err)
{
    if (make_private(folder, FOLDER_PRIVATE, err) < 0 || make_private(folder, FOLDER_LOGS, err) < 0)
        return -1;
    if (chdir(folder) < 0)
        return fail("enter", folder, err);

    const int lock = open(FOLDER_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (lock >= 0 && set_lock(lock, F_SETLKW, BYTE_STARTING, F_WRLCK) == 0)
        return lock;
    fail("lock", FOLDER_LOCK, err);
    if (lock >= 0)
        close(lock);
    return -1;
}

static void interrupt(int signal_number)
{
    (void)signal_number;
}

bool folder_claim(int lock, bool patience)
{
    struct sigaction before;

    if (!patience)
        return set_lock(lock, F_SETLK, BYTE_ALIVE, F_WRLCK) == 0;
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, &before);
    alarm(PATIENCE_SECONDS);

    const bool claimed = set_lock(lock, F_SETLKW, BYTE_ALIVE, F_WRLCK) == 0;
    alarm(0);
    sigaction(SIGALRM, &before, NULL);
    return claimed;
}

static int write_line(const char *path, const char *text, struct error *err)
{
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    g_autoptr(GError) failure = NULL;

    if (g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR,
                                 &failure))
        return 0;
    return error_set(err, ERR_SYSTEM, "%s", failure->message);
}

int folder_name_server(const char *folder, const char *name, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, LOCATE_NAME_FILE, NULL);

    return write_line(path, name, err);
}

int folder_publish(int lock, const char *name, const struct access *access, struct error *err)
{
    g_autofree char *text =
        g_strdup_printf("%u%s%s" TLS_WORD "%s", access->port, access->shared ? SHARED_WORD : "",
                        access->proxy ? PROXY_WORD : "", access->tls);

    if (ftruncate(lock, 0) < 0 || dprintf(lock, "%d\n", getpid()) < 0)
        return fail("write", FOLDER_LOCK, err);
    if (folder_name_server(".", name, err) < 0)
        return -1;
    if (!access->port && !access->proxy && !*access->tls)
        unlink(FOLDER_ACCESS);
    else if (write_line(FOLDER_ACCESS, text, err) < 0)
        return -1;
    return set_lock(lock, F_SETLK, BYTE_STARTING, F_UNLCK) < 0 ? fail("unlock", FOLDER_LOCK, err)
                                                               : 0;
}

int folder_withdraw(int lock, struct error *err)
{
    unlink(LOCATE_SOCKET);
    unlink(FOLDER_ACCESS);
    return ftruncate(lock, 0) < 0 ? fail("empty", FOLDER_LOCK, err) : 0;
}

struct access folder_access(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, FOLDER_ACCESS, NULL);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL))
        return (struct access){ 0 };

    const char *tls = strstr(g_strchomp(text), TLS_WORD);
    struct access access = { .port = (uint16_t)strtoul(text, NULL, 10),
                             .shared = strstr(text, SHARED_WORD) != NULL,
                             .proxy = strstr(text, PROXY_WORD) != NULL };
    g_strlcpy(access.tls, tls ? tls + strlen(TLS_WORD) : "", sizeof access.tls);
    return access;
}

struct access folder_live_access(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, FOLDER_LOCK, NULL);
    struct flock holder = lock_of(BYTE_ALIVE, F_RDLCK);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return (struct access){ 0 };

    const bool held = fcntl(fd, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    close(fd);
    return held ? folder_access(folder) : (struct access){ 0 };
}

int folder_confirm(const struct location *location, struct error *err)
{
    if (!location->port || folder_live_access(location->folder).port == location->port)
        return 0;
    return error_set(err, ERR_STATE,
                     "the folder of the server %s:%u is not known; name it in PBSGRID_DIR",
                     location->name, location->port);
}

/* The kernel names the holder, so a process id left in the file is never signalled. */
static int stop_holder(int fd, const char *path, struct error *err)
{
    struct flock holder = lock_of(BYTE_ALIVE, F_RDLCK);

    /* Holding this keeps a new server from taking the lock that is awaited below. */
    if (set_lock(fd, F_SETLKW, BYTE_STARTING, F_RDLCK) < 0 || fcntl(fd, F_GETLK, &holder) < 0)
        return fail("examine", path, err);
    if (holder.l_type == F_UNLCK)
        return 0;
    if (holder.l_pid <= 0)
        return error_set(err, ERR_STATE, "%s is held from another container or host", path);
    if (kill(holder.l_pid, SIGTERM) < 0 && errno != ESRCH)
        return fail("signal the holder of", path, err);
    return set_lock(fd, F_SETLKW, BYTE_ALIVE, F_RDLCK) < 0 ? fail("wait for", path, err) : 1;
}

int folder_stop_server(const char *folder, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, FOLDER_LOCK, NULL);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return errno == ENOENT ? 0 : fail("open", path, err);

    const int result = stop_holder(fd, path, err);
    close(fd);
    return result;
}
