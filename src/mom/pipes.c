#include "mom/pipes.h"

#include "mom/processes.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>

/* A pipe without a name counts only as standard input, for daemons keep others among themselves. */
static bool is_input_pipe(const char *path, const char *number)
{
    g_autofree char *target = g_file_read_link(path, NULL);
    struct stat status;

    /* The link's mode is the descriptor's. */
    return target && (*target == '/' || strcmp(number, "0") == 0) && lstat(path, &status) == 0 &&
           !(status.st_mode & S_IWUSR) && stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

static bool reads_a_pipe(pid_t pid)
{
    g_autofree char *descriptors = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) folder = g_dir_open(descriptors, 0, NULL);

    for (const char *number; folder && (number = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(descriptors, number, NULL);

        if (is_input_pipe(path, number))
            return true;
    }
    return false;
}

bool pipes_isolate(void)
{
    g_autoptr(GArray) all = processes_descendants();
    g_autoptr(GHashTable) spared = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < all->len; i++) {
        const struct process *process = &g_array_index(all, struct process, i);

        if (g_hash_table_contains(spared, GINT_TO_POINTER(process->parent)) ||
            reads_a_pipe(process->pid))
            g_hash_table_add(spared, GINT_TO_POINTER(process->pid));
        else
            kill(process->pid, SIGKILL);
    }
    return g_hash_table_size(spared) > 0;
}
