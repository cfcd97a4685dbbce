#include "mom/monitor.h"

#include "lib/wire/dis.h"
#include "lib/wire/monitor_protocol.h"
#include "mom/machine.h"
#include "mom/processes.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#define QUERIES_MAX 1024

static char *describe_memory(uint64_t kb)
{
    return g_strdup_printf("%" PRIu64 "kb", kb);
}

/* The sessions, or the users, of the processes that are not root's. */
static char *count_activity(bool users)
{
    g_autoptr(GArray) all = processes_list();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct stat status;

    for (guint i = 0; i < all->len; i++) {
        const struct process *process = &g_array_index(all, struct process, i);
        g_autofree char *path = g_strdup_printf("/proc/%d", process->pid);

        if (stat(path, &status) == 0 && status.st_uid != 0)
            g_hash_table_add(seen,
                             GUINT_TO_POINTER(users ? status.st_uid : (guint)process->session));
    }
    return g_strdup_printf("%u", g_hash_table_size(seen));
}

/* Since a terminal was last read, or the machine started. */
static char *describe_idleness(void)
{
    g_autoptr(GDir) terminals = g_dir_open("/dev/pts", 0, NULL);
    struct sysinfo machine = { 0 };
    struct stat status;

    sysinfo(&machine);

    int64_t idle = machine.uptime;
    for (const char *name; terminals && (name = g_dir_read_name(terminals));) {
        g_autofree char *path = g_build_filename("/dev/pts", name, NULL);

        if (g_ascii_isdigit(*name) && stat(path, &status) == 0)
            idle = CLAMP(time(NULL) - status.st_atime, 0, idle);
    }
    return g_strdup_printf("%" PRId64, idle);
}

static char *value_of(const char *name)
{
    struct utsname system;
    const mom_load load = machine_load();

    if (strcmp(name, "ncpus") == 0)
        return g_strdup_printf("%u", load.cores);
    if (strcmp(name, "physmem") == 0)
        return describe_memory(load.physical_kb);
    if (strcmp(name, "totmem") == 0)
        return describe_memory(load.total_kb);
    if (strcmp(name, "availmem") == 0)
        return describe_memory(load.available_kb);
    if (strcmp(name, "loadave") == 0)
        return g_strdup_printf("%.2f", load.hundredths / 100.0);
    if (strcmp(name, "nsessions") == 0 || strcmp(name, "nusers") == 0)
        return count_activity(strcmp(name, "nusers") == 0);
    if (strcmp(name, "idletime") == 0)
        return describe_idleness();
    if (strcmp(name, "uname") == 0 && uname(&system) == 0)
        return g_strjoin(" ", system.sysname, system.nodename, system.release, system.version,
                         system.machine, NULL);
    if (strcmp(name, "opsys") == 0 || strcmp(name, "arch") == 0)
        return g_strdup("linux");
    return g_strdup(strcmp(name, "version") == 0 ? TORQUE_VERSION : MONITOR_UNKNOWN_NAME);
}

static void answer_queries(struct dis_reader *in, uint32_t count, struct dis_buffer *out)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct dis_bytes query = dis_get_bytes(in, MONITOR_QUERY_MAX);
        g_autofree char *name = g_strndup(query.data ? query.data : "", query.length);
        g_autofree char *value = value_of(name);
        g_autofree char *answer = g_strconcat(name, "=", value, NULL);

        dis_put_string(out, answer);
    }
}

/* Returns its command. */
static uint32_t read_request(struct dis_reader *in, struct dis_buffer *out)
{
    const uint32_t protocol = dis_get_unsigned(in, MONITOR_PROTOCOL);
    const uint32_t version = dis_get_unsigned(in, MONITOR_VERSION);
    const uint32_t count = dis_get_unsigned(in, QUERIES_MAX);
    const uint32_t command = dis_get_unsigned(in, MONITOR_SHUT_DOWN);

    if (protocol != MONITOR_PROTOCOL || version != MONITOR_VERSION || command == 0)
        dis_reject(in, "not a resource monitor's request");
    /* A mom has no configuration to read again. */
    dis_put_signed(out, command == MONITOR_CONFIGURE ? MONITOR_FAILURE : MONITOR_SUCCESS);
    if (command == MONITOR_CONFIGURE)
        dis_get_bytes(in, PATH_MAX);
    if (command == MONITOR_QUERY)
        answer_queries(in, count, out);
    return command;
}

static void close_stream(struct bufferevent *stream, void *base)
{
    (void)base;
    bufferevent_free(stream);
}

static void hang_up(struct bufferevent *stream, short what, void *base)
{
    (void)what;
    close_stream(stream, base);
}

static void shut_down(struct bufferevent *stream, void *base)
{
    close_stream(stream, base);
    event_base_loopexit(base, NULL);
}

static void serve(struct bufferevent *stream, void *base)
{
    struct evbuffer *input = bufferevent_get_input(stream);

    for (size_t length; (length = evbuffer_get_length(input)) > 0;) {
        struct dis_reader in = { .data = (const char *)evbuffer_pullup(input, -1),
                                 .length = length };
        struct dis_buffer out = { 0 };
        const uint32_t command = read_request(&in, &out);

        if (in.status == DIS_OK && command != MONITOR_CLOSE)
            bufferevent_write(stream, out.data, out.length);
        dis_buffer_clear(&out);
        if (in.status == DIS_NEED_MORE)
            return;
        if (in.status == DIS_MALFORMED || command == MONITOR_CLOSE) {
            bufferevent_setcb(stream, NULL, close_stream, hang_up, base);
            if (evbuffer_get_length(bufferevent_get_output(stream)) == 0)
                bufferevent_free(stream);
            return;
        }
        evbuffer_drain(input, in.position);
        if (command == MONITOR_SHUT_DOWN)
            bufferevent_setcb(stream, NULL, shut_down, hang_up, base);
    }
}

void monitor_serve(void *context, int fd, int family)
{
    struct bufferevent *stream = bufferevent_socket_new(context, fd, BEV_OPT_CLOSE_ON_FREE);

    (void)family;
    if (!stream) {
        close(fd);
        return;
    }
    bufferevent_setcb(stream, serve, NULL, hang_up, context);
    if (bufferevent_enable(stream, EV_READ) < 0)
        bufferevent_free(stream);
}
