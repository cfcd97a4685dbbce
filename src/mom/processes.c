#include "mom/processes.h"

#include "lib/base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The fields of /proc/PID/stat, as proc(5) numbers them. */
enum { PARENT = 4, SESSION = 6, FIRST_TIME = 14, LAST_TIME = 17, VIRTUAL = 23, RESIDENT = 24 };

static bool read_process(const char *name, struct process *process)
{
    g_autofree char *path = g_strconcat("/proc/", name, "/stat", NULL);
    char text[1024] = "";
    int64_t fields[RESIDENT + 1];
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;

    const ssize_t length = read(fd, text, sizeof text - 1);
    char *next = strrchr(text, ')'); /* the command's name may hold anything */
    close(fd);
    if (length <= 0 || !next)
        return false;
    next += strlen(") R");
    for (int i = PARENT; i <= RESIDENT; i++)
        fields[i] = g_ascii_strtoll(next, &next, 10);
    *process = (struct process){ .pid = (pid_t)strtol(name, NULL, 10),
                                 .parent = (pid_t)fields[PARENT],
                                 .session = (pid_t)fields[SESSION],
                                 .mem = fields[RESIDENT] * sysconf(_SC_PAGESIZE),
                                 .vmem = fields[VIRTUAL] };
    for (int i = FIRST_TIME; i <= LAST_TIME; i++)
        process->cput += fields[i] * SECOND / sysconf(_SC_CLK_TCK);
    return true;
}

GArray *processes_list(void)
{
    GArray *all = g_array_new(false, false, sizeof(struct process));
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    struct process process;

    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_ascii_isdigit(*name) && read_process(name, &process))
            g_array_append_val(all, process);
    return all;
}

/* Parents come before their children. /proc lists nearly in that order, so passes are few. */
static GArray *descendants(GHashTable *spared)
{
    g_autoptr(GArray) all = processes_list();
    g_autoptr(GHashTable) family = g_hash_table_new(NULL, NULL);
    GArray *found = g_array_new(false, false, sizeof(struct process));

    g_hash_table_add(family, GINT_TO_POINTER(getpid()));
    for (guint before = G_MAXUINT; before != found->len;) {
        before = found->len;
        for (guint i = 0; i < all->len; i++) {
            const struct process *process = &g_array_index(all, struct process, i);
            void *key = GINT_TO_POINTER(process->pid);

            if (g_hash_table_contains(family, GINT_TO_POINTER(process->parent)) &&
                !(spared && g_hash_table_contains(spared, key)) && g_hash_table_add(family, key))
                g_array_append_val(found, *process);
        }
    }
    return found;
}

GArray *processes_descendants(void)
{
    return descendants(NULL);
}

struct process processes_measure(void)
{
    g_autoptr(GArray) found = descendants(NULL);
    struct process sum = { 0 };

    for (guint i = 0; i < found->len; i++) {
        const struct process *process = &g_array_index(found, struct process, i);

        sum.cput += process->cput;
        sum.mem += process->mem;
        sum.vmem += process->vmem;
    }
    return sum;
}

/* A stop must also reach those that were born while it was being sent. */
void processes_signal(int number)
{
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    bool fresh;

    do {
        g_autoptr(GArray) found = descendants(NULL);

        fresh = false;
        for (guint i = 0; i < found->len; i++) {
            const pid_t pid = g_array_index(found, struct process, i).pid;

            if (g_hash_table_add(reached, GINT_TO_POINTER(pid)))
                fresh |= kill(pid, number) == 0;
        }
    } while (fresh && number == SIGSTOP);
}

/* Each round's deaths hand their children to this process. One that has become another user's
 * cannot be killed, and is not waited for. */
void processes_sweep(GHashTable *spared)
{
    const pid_t self = getpid();
    siginfo_t unused;

    for (bool reaped = true;
         reaped && waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;) {
        g_autoptr(GArray) found = descendants(spared);

        reaped = false;
        for (guint i = 0; i < found->len; i++) {
            struct process *process = &g_array_index(found, struct process, i);

            if (kill(process->pid, SIGKILL) < 0)
                process->parent = 0;
        }
        for (guint i = 0; i < found->len; i++) {
            const struct process *process = &g_array_index(found, struct process, i);

            if (process->parent == self)
                reaped |= TEMP_FAILURE_RETRY(waitpid(process->pid, NULL, 0)) > 0;
        }
    }
}
