#include "server/execute/couriers.h"

#include "courier/courier.h"
#include "lib/base/descriptors.h"
#include "server/execute/run_machines.h"
#include "server/execute/run_orders.h"
#include "server/execute/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

G_STATIC_ASSERT(COURIER_OFFICE_FD == SPAWN_FIRST_SOCKET);

struct office {
    struct couriers *owner;
    mom_key key;
    int fd;
    struct event *closed;
};

struct couriers {
    const struct contacts *contacts;
    GHashTable *offices; /* by job */
};

static void close_office(void *data)
{
    struct office *office = data;

    g_clear_pointer(&office->closed, event_free);
    close(office->fd);
    g_free(office);
}

struct couriers *couriers_create(const struct contacts *contacts)
{
    struct couriers *couriers = g_new(struct couriers, 1);

    *couriers = (struct couriers){ contacts, g_hash_table_new_full(g_int64_hash, g_int64_equal,
                                                                   NULL, close_office) };
    return couriers;
}

void couriers_destroy(struct couriers *couriers)
{
    g_hash_table_destroy(couriers->offices);
    g_free(couriers);
}

static void courier_left(evutil_socket_t fd, short what, void *context)
{
    const struct office *office = context;

    (void)fd;
    (void)what;
    g_hash_table_remove(office->owner->offices, &office->key.job);
}

static int start_courier(const struct contacts *contacts, const struct live_job *job, int socket,
                         struct error *err)
{
    g_auto(mom_message) start = { 0 };
    const int input = memfd_create("job", MFD_CLOEXEC);
    int result = run_describe(contacts->system, job, 0, &start, err);

    if (result == 0 &&
        (input < 0 || !message_write(input, &start) || lseek(input, 0, SEEK_SET) < 0))
        result = error_set(err, ERR_SYSTEM, "cannot start a courier: %s", g_strerror(errno));
    if (result == 0)
        result =
            spawn((char *[]){ contacts->program, COURIER_OPTION, NULL }, input, &socket, 1, err);
    if (input >= 0)
        close(input);
    return result;
}

static struct office *open_office(struct couriers *couriers, const struct live_job *job,
                                  struct error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        error_set(err, ERR_SYSTEM, "cannot start a courier: %s", g_strerror(errno));
        return NULL;
    }

    struct office *office = g_new(struct office, 1);
    const int started = start_courier(couriers->contacts, job, ends[1], err);

    close(ends[1]);
    *office = (struct office){ couriers, run_key(job), ends[0],
                               event_new(couriers->contacts->base, ends[0], EV_READ, courier_left,
                                         office) };
    if (started == 0 && (!office->closed || event_add(office->closed, NULL) < 0 ||
                         fcntl(office->fd, F_SETFL, O_NONBLOCK) < 0))
        error_set(err, ERR_SYSTEM, "cannot set up the event loop");
    else if (started == 0 && g_hash_table_replace(couriers->offices, &office->key.job, office))
        return office;
    close_office(office);
    return NULL;
}

int couriers_connect(struct couriers *couriers, const char *node, mom_key key, int fd,
                     struct error *err)
{
    const struct system *system = couriers->contacts->system;
    const struct live_job *job = run_find(system, key);

    if (!job || machine_of_host(system, job->slots[0].host) != node)
        return error_set(err, ERR_STATE, "the server has given this run up");

    const struct office *office = g_hash_table_lookup(couriers->offices, &key.job);
    if (office && office->key.run == key.run && send_with_descriptor(office->fd, "", 1, fd))
        return 0;
    g_hash_table_remove(couriers->offices, &key.job);
    office = open_office(couriers, job, err);
    if (office && send_with_descriptor(office->fd, "", 1, fd))
        return 0;
    if (office)
        error_set(err, ERR_SYSTEM, "its courier has gone");
    err->code = ERR_SYSTEM;
    return -1;
}

static gboolean is_over(void *job, void *office, void *system)
{
    (void)job;
    return !run_find(system, ((const struct office *)office)->key);
}

void couriers_review(struct couriers *couriers)
{
    g_hash_table_foreach_remove(couriers->offices, is_over, couriers->contacts->system);
}
