#include "mom/pipes.h"

#include "mom/processes.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe without a name counts only as standard input, for daemons keep others among themselves. */
static bool is_input_pipe(const char *path, const char *number)
{
    g_autofree char *target = g_file_read_link(path, NULL);
    struct stat status;

    /* The link's mode is the descriptor's. */
    return target && (*target == '/' || strcmp(number, "0") == 0) && lstat(path, &status) == 0 &&
           !(status.st_mode & S_IWUSR) && stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

static int count_unread(const char *path)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    int count = 0;

    if (fd >= 0) {
        ioctl(fd, FIONREAD, &count);
        close(fd);
    }
    return count;
}

/* Returns whether it reads a pipe. */
static bool examine(pid_t pid, struct flow *flow)
{
    g_autofree char *descriptors = g_strdup_printf("/proc/%d/fd", pid);
    g_autofree char *output = g_build_filename(descriptors, "1", NULL);
    g_autoptr(GDir) folder = g_dir_open(descriptors, 0, NULL);
    struct stat status;
    bool reads = false;

    for (const char *number; folder && (number = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(descriptors, number, NULL);

        if (is_input_pipe(path, number)) {
            reads = true;
            flow->unread += count_unread(path);
        }
    }
    if (reads && stat(output, &status) == 0)
        flow->written += status.st_size;
    return reads;
}

struct flow pipes_isolate(void)
{
    g_autoptr(GArray) all = processes_descendants();
    g_autoptr(GHashTable) spared = g_hash_table_new(NULL, NULL);
    struct flow flow = { 0 };

    for (guint i = 0; i < all->len; i++) {
        const struct process *process = &g_array_index(all, struct process, i);

        if (g_hash_table_contains(spared, GINT_TO_POINTER(process->parent)) ||
            examine(process->pid, &flow)) {
            g_hash_table_add(spared, GINT_TO_POINTER(process->pid));
            flow.alive = true;
            flow.cput += process->cput;
        } else {
            kill(process->pid, SIGKILL);
        }
    }
    return flow;
}
