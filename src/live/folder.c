#include "live/folder.h"

#include "lib/wire/trust.h"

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

/* ---- Keeping other users out ---- */

/* The folder itself may be one that the user has other uses for, so only these are made private.
 * The entries of each are examined to a depth: a mom examines a hook when it runs it, and what lies
 * deeper is a job's own. */
static const struct {
    const char *name;
    int depth;
} parts[] = {
    { FOLDER_PRIVATE, 3 },     { FOLDER_ACCOUNTING, 0 }, { FOLDER_LOGS, 1 },
    { FOLDER_MOM_PRIVATE, 0 }, { LOCATE_MOMS, 3 },       { FOLDER_UNDELIVERED, 1 },
};

static int check_entries(const char *folder, int depth, struct error *err)
{
    g_autoptr(GDir) entries = depth > 0 ? g_dir_open(folder, 0, NULL) : NULL;

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (trust_path(folder, name, TRUST_TO_SERVE, err) < 0 ||
            check_entries(path, depth - 1, err) < 0)
            return -1;
    }
    return 0;
}

static int make_private(const char *folder, const char *name, int depth, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    if (mkdir(path, S_IRWXU) < 0 && errno != EEXIST)
        return fail("make", path, err);

    const int trusted = trust_path(folder, name, TRUST_TO_SERVE, err);
    if (trusted < 0)
        return -1;
    if (!trusted || chmod(path, S_IRWXU) < 0)
        return fail("protect", path, err);
    return check_entries(path, depth, err);
}

static bool owns(uid_t uid, const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && status.st_uid == uid;
}

/* Whoever owns a folder above can put another in its place. The owner of the home folder, where the
 * jobs' profile is, has that power anyway, and in a container so has that of the root folder. */
static int check_parents(const char *folder, struct error *err)
{
    g_autofree char *path = g_strdup(folder);
    struct stat status;

    for (char *slash; (slash = strrchr(path, '/')) && slash > path;) {
        *slash = '\0';
        if (lstat(path, &status) == 0 && !trust_user(status.st_uid, path, TRUST_TO_SERVE) &&
            !owns(status.st_uid, "/") && !owns(status.st_uid, g_get_home_dir()))
            return error_set(err, ERR_STATE,
                             "%s belongs to another user, who could replace %s; name a folder of "
                             "your own",
                             path, folder);
    }
    return 0;
}

/* A folder's owner can replace any entry, and so can all who may write it, unless it is sticky. */
static int secure_top(const char *folder, struct error *err)
{
    g_autofree char *plain = g_canonicalize_filename(folder, NULL);
    struct stat link;
    struct stat status;

    if (g_mkdir_with_parents(folder, S_IRWXU) < 0 || stat(folder, &status) < 0)
        return fail("make", folder, err);
    if (!trust_user(status.st_uid, folder, TRUST_TO_SERVE) ||
        (lstat(plain, &link) == 0 && !trust_user(link.st_uid, folder, TRUST_TO_SERVE)))
        return error_set(err, ERR_STATE, "%s belongs to another user; name a folder of your own",
                         folder);

    g_autofree char *real = realpath(folder, NULL);
    if (check_parents(plain, err) < 0 || (real && check_parents(real, err) < 0))
        return -1;
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) && !(status.st_mode & S_ISVTX) &&
        chmod(folder, (status.st_mode & ALLPERMS) | S_ISVTX) < 0)
        return error_set(err, ERR_STATE,
                         "other users could replace the files in %s; name a folder of your own",
                         folder);
    return trust_path(folder, LOCATE_NAME_FILE, TRUST_TO_SERVE, err) < 0 ? -1 : 0;
}

/* ---- The lock ---- */

int folder_enter(const char *folder, struct error *err)
{
    if (secure_top(folder, err) < 0)
        return -1;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (make_private(folder, parts[i].name, parts[i].depth, err) < 0)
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

static bool take_lock(int lock, bool patience)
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

bool folder_claim(int lock, bool patience)
{
    if (!take_lock(lock, patience))
        return false;
    unlink(FOLDER_ACCESS);
    return true;
}

/* A new file takes the name, so no link is followed, and no reader sees half a line. */
static int write_line(const char *path, const char *text, struct error *err)
{
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    g_autoptr(GError) failure = NULL;

    if (g_file_set_contents_full(path, line, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 S_IRUSR | S_IWUSR, &failure))
        return 0;
    return error_set(err, ERR_SYSTEM, "%s", failure->message);
}

int folder_name_server(const char *folder, const char *name, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, LOCATE_NAME_FILE, NULL);

    return write_line(path, name, err);
}

int folder_set_dialect(const char *folder, enum dialect dialect, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, LOCATE_DIALECT_FILE, NULL);

    if (dialect != DIALECT_TORQUE)
        return write_line(path, dialect_name(dialect), err);
    return unlink(path) < 0 && errno != ENOENT ? fail("remove", path, err) : 0;
}

int folder_mark_defaults(const char *folder, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, LOCATE_DEFAULTS_MARK, NULL);

    return write_line(path, "", err);
}

int folder_note_far_runs(const char *address, const char *unreached, struct error *err)
{
    g_autofree char *text = g_strconcat(address, "\n", unreached, NULL);

    return write_line(FOLDER_FAR_RUNS, text, err);
}

char **folder_far_runs(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, FOLDER_FAR_RUNS, NULL);
    g_autofree char *text = NULL;

    if (trust_path(folder, FOLDER_FAR_RUNS, TRUST_TO_USE, NULL) <= 0 ||
        !g_file_get_contents(path, &text, NULL, NULL) || !strchr(text, '\n'))
        return NULL;
    return g_strsplit(text, "\n", 3);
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
    if ((access->port || access->proxy || *access->tls) && write_line(FOLDER_ACCESS, text, err) < 0)
        return -1;
    return set_lock(lock, F_SETLK, BYTE_STARTING, F_UNLCK) < 0 ? fail("unlock", FOLDER_LOCK, err)
                                                               : 0;
}

int folder_withdraw(int lock, struct error *err)
{
    struct stat status;

    if (fstat(lock, &status) == 0 && status.st_nlink == 0)
        return 0;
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

/* Returns -1, with errno ENOENT if there is none. */
static int open_lock(const char *folder, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, FOLDER_LOCK, NULL);
    const int trusted = trust_path(folder, FOLDER_LOCK, TRUST_TO_USE, err);
    const int fd = trusted > 0 ? open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC) : -1;
    const int cause = errno;

    if (fd < 0 && trusted >= 0 && cause != ENOENT)
        fail("open", path, err);
    errno = cause;
    return fd;
}

struct access folder_live_access(const char *folder)
{
    struct flock holder = lock_of(BYTE_ALIVE, F_RDLCK);
    const int fd = open_lock(folder, NULL);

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
    if ((kill(holder.l_pid, FOLDER_DOWN_SIGNAL) < 0 || kill(holder.l_pid, SIGTERM) < 0) &&
        errno != ESRCH)
        return fail("signal the holder of", path, err);
    return set_lock(fd, F_SETLKW, BYTE_ALIVE, F_RDLCK) < 0 ? fail("wait for", path, err) : 1;
}

int folder_stop_server(const char *folder, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, FOLDER_LOCK, NULL);
    const int fd = open_lock(folder, err);

    if (fd < 0)
        return errno == ENOENT ? 0 : -1;

    const int result = stop_holder(fd, path, err);
    close(fd);
    return result;
}
