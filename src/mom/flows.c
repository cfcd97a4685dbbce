#include "mom/flows.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARCEL_SIZE (64U << 10)
#define WINDOW (256U << 10)
#define ERRANDS 0

struct flow {
    int64_t key;
    struct flow_name name;
    bool is_source;
    int fd;            /* -1 for errands */
    GByteArray *bytes; /* a source's that have no receipt, or a sink's that are not yet written */
    uint64_t offset;   /* of the first of those */
    bool ended;        /* no more will come after them */
    bool awaits_sink, is_file, watched;
};

struct flows {
    const struct run *run;
    GTree *all; /* errands come first, for they make the other flows */
    int epoll;
    u_int last_number;
};

static int compare_keys(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

struct flows *flows_create(const struct run *run)
{
    struct flows *flows = g_new(struct flows, 1);

    /* The mother superior's numbers are even, and a sister's are odd. */
    *flows = (struct flows){ run, g_tree_new(compare_keys), epoll_create1(EPOLL_CLOEXEC),
                             FLOW_OF_STREAM(STREAM_COUNT) + run_is_sister(run) };
    return flows;
}

int flows_descriptor(const struct flows *flows)
{
    return flows->epoll;
}

struct flow_name flows_new_name(struct flows *flows, u_int machine)
{
    return (struct flow_name){ machine, flows->last_number += 2 };
}

static int64_t key_of(struct flow_name name, bool is_source)
{
    return (int64_t)((uint64_t)name.number << 31 | (uint64_t)name.machine << 1 | is_source);
}

static struct flow *find(const struct flows *flows, struct flow_name name, bool is_source)
{
    return g_tree_lookup(flows->all, &(int64_t){ key_of(name, is_source) });
}

static struct flow *add(struct flows *flows, struct flow_name name, bool is_source, int fd)
{
    struct flow *flow = g_new(struct flow, 1);

    *flow =
        (struct flow){ key_of(name, is_source), name, is_source, fd, .bytes = g_byte_array_new() };
    g_tree_insert(flows->all, &flow->key, flow);
    return flow;
}

static struct flow *find_or_begin(struct flows *flows, struct flow_name name, bool is_source)
{
    struct flow *flow = find(flows, name, is_source);

    return flow || name.number != ERRANDS ? flow : add(flows, name, is_source, -1);
}

static void watch_for(const struct flows *flows, struct flow *flow, bool wanted)
{
    struct epoll_event event = { flow->is_source ? EPOLLIN : EPOLLOUT, { .ptr = flow } };

    if (flow->fd >= 0 && wanted != flow->watched)
        epoll_ctl(flows->epoll, wanted ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, flow->fd, &event);
    flow->watched = wanted;
}

static void end(struct flows *flows, struct flow *flow)
{
    watch_for(flows, flow, false);
    if (flow->fd >= 0)
        close(flow->fd);
    g_tree_remove(flows->all, &flow->key);
    g_byte_array_unref(flow->bytes);
    g_free(flow);
}

static void pass(struct flow *flow, guint count)
{
    g_byte_array_remove_range(flow->bytes, 0, count);
    flow->offset += count;
}

static void post(const struct flows *flows, struct flow_name name, mom_parcel parcel)
{
    const struct run *run = flows->run;

    parcel.machine = name.machine;
    parcel.flow = name.number;
    if (run->channel >= 0)
        message_write(run->channel,
                      &(mom_message){ run->key, { MOM_PARCEL, { .parcel = parcel } } });
}

/* ---- Sources ---- */

/* Sends what it keeps, from that place on. */
static void send_from(const struct flows *flows, const struct flow *flow, guint start)
{
    do {
        const guint count = MIN(flow->bytes->len - start, PARCEL_SIZE);

        if (count > 0 || flow->ended)
            post(
                flows, flow->name,
                (mom_parcel){ .offset = flow->offset + start,
                              .ends = flow->ended && start + count == flow->bytes->len,
                              .bytes = { count, count ? (char *)flow->bytes->data + start : "" } });
        start += count;
    } while (start < flow->bytes->len);
}

static void watch_source(const struct flows *flows, struct flow *flow)
{
    watch_for(flows, flow, !flow->awaits_sink && !flow->ended && flow->bytes->len < WINDOW);
}

static void fill(const struct flows *flows, struct flow *flow)
{
    guint8 block[PARCEL_SIZE];
    const ssize_t count = TEMP_FAILURE_RETRY(read(flow->fd, block, sizeof block));
    const guint start = flow->bytes->len;

    g_byte_array_append(flow->bytes, block, (guint)MAX(count, 0));
    flow->ended = count <= 0;
    send_from(flows, flow, start);
    watch_source(flows, flow);
}

void flows_add_source(struct flows *flows, struct flow_name name, int fd, bool awaits_sink)
{
    struct flow *flow = add(flows, name, true, fd);

    flow->awaits_sink = awaits_sink;
    flow->ended = fd < 0;
    send_from(flows, flow, 0);
    watch_source(flows, flow);
}

int flows_add_pipe(struct flows *flows, struct flow_name name)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        ends[0] = ends[1] = -1;
    flows_add_source(flows, name, ends[0], false);
    return ends[1];
}

static void take_receipt(struct flows *flows, struct flow *flow, const mom_parcel *receipt)
{
    if (receipt->ends && flow->name.number != ERRANDS) {
        end(flows, flow);
        return;
    }
    if (receipt->offset - flow->offset <= flow->bytes->len)
        pass(flow, (guint)(receipt->offset - flow->offset));
    flow->awaits_sink = false;
    watch_source(flows, flow);
}

static uint64_t mark_of(const struct flow *flow)
{
    int unread = 0;

    if (flow->fd >= 0)
        ioctl(flow->fd, FIONREAD, &unread);
    return flow->offset + flow->bytes->len + (uint64_t)unread;
}

uint64_t flows_mark(const struct flows *flows, struct flow_name name)
{
    const struct flow *flow = find(flows, name, true);

    return flow ? mark_of(flow) : 0;
}

bool flows_have_passed(const struct flows *flows, struct flow_name name, uint64_t mark)
{
    const struct flow *flow = find(flows, name, true);

    return !flow || flow->offset >= mark;
}

bool flows_are_drained(const struct flows *flows)
{
    for (GTreeNode *node = g_tree_node_first(flows->all); node; node = g_tree_node_next(node)) {
        const struct flow *flow = g_tree_node_value(node);

        if (flow->is_source && flow->fd >= 0 && flow->offset < mark_of(flow))
            return false;
    }
    return true;
}

/* ---- Sinks ---- */

static void send_receipt(const struct flows *flows, const struct flow *flow)
{
    const uint64_t taken = flow->offset + (flow->name.number == ERRANDS ? flow->bytes->len : 0);

    post(flows, flow->name, (mom_parcel){ .is_receipt = true, .offset = taken });
}

static void send_last_receipt(const struct flows *flows, struct flow_name name)
{
    post(flows, name, (mom_parcel){ .is_receipt = true, .ends = true });
}

/* The job shares the descriptor, so it stays a blocking one, and gets only what a pipe with room
 * takes at once. Whole lines keep other writers out of the middle of one. */
static size_t writable_length(const struct flow *flow)
{
    if (flow->is_file || flow->bytes->len <= PIPE_BUF)
        return flow->bytes->len;

    const guint8 *last = memrchr(flow->bytes->data, '\n', PIPE_BUF);
    return last ? (size_t)(last - flow->bytes->data) + 1 : PIPE_BUF;
}

static void empty(struct flows *flows, struct flow *flow)
{
    ssize_t count = 0;

    while (count >= 0 && flow->bytes->len > 0 &&
           poll(&(struct pollfd){ flow->fd, POLLOUT, 0 }, 1, 0) > 0) {
        count = TEMP_FAILURE_RETRY(write(flow->fd, flow->bytes->data, writable_length(flow)));
        pass(flow, (guint)MAX(count, 0));
    }
    if ((count < 0 && errno != EAGAIN) || (flow->ended && flow->bytes->len == 0)) {
        send_last_receipt(flows, flow->name);
        end(flows, flow);
        return;
    }
    send_receipt(flows, flow);
    watch_for(flows, flow, flow->bytes->len > 0);
}

void flows_add_sink(struct flows *flows, struct flow_name name, int fd)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return; /* its first parcel then gets the last receipt */

    struct flow *flow = add(flows, name, false, fd);
    flow->is_file = S_ISREG(status.st_mode);
    send_receipt(flows, flow);
}

/* What comes after a gap will be repeated. */
static void take_bytes(struct flows *flows, struct flow *flow, const mom_parcel *parcel)
{
    const uint64_t known = flow->offset + flow->bytes->len - parcel->offset;

    if (known <= parcel->bytes.bytes_len) {
        if (known < parcel->bytes.bytes_len)
            g_byte_array_append(flow->bytes, (const guint8 *)parcel->bytes.bytes_val + known,
                                parcel->bytes.bytes_len - (guint)known);
        flow->ended |= parcel->ends;
    }
    if (flow->name.number == ERRANDS)
        send_receipt(flows, flow);
    else
        empty(flows, flow);
}

/* ---- Both ---- */

void flows_take_parcel(struct flows *flows, const mom_parcel *parcel)
{
    const struct flow_name name = { parcel->machine, parcel->flow };
    struct flow *flow = find_or_begin(flows, name, parcel->is_receipt);

    if (flow)
        (parcel->is_receipt ? take_receipt : take_bytes)(flows, flow, parcel);
    else if (!parcel->is_receipt)
        send_last_receipt(flows, name);
}

void flows_work(struct flows *flows)
{
    for (struct epoll_event event; epoll_wait(flows->epoll, &event, 1, 0) == 1;) {
        struct flow *flow = event.data.ptr;

        if (flow->is_source)
            fill(flows, flow);
        else
            empty(flows, flow);
    }
}

void flows_repeat(struct flows *flows)
{
    for (GTreeNode *node = g_tree_node_first(flows->all); node; node = g_tree_node_next(node)) {
        const struct flow *flow = g_tree_node_value(node);

        if (flow->is_source)
            send_from(flows, flow, 0);
        else
            send_receipt(flows, flow);
    }
}

/* ---- Errands ---- */

void flows_send_errand(struct flows *flows, u_int machine, const mom_errand *errand)
{
    struct flow *flow = find_or_begin(flows, (struct flow_name){ machine, ERRANDS }, true);
    const guint start = flow->bytes->len;
    size_t size;
    g_autofree char *frame = frame_encode((xdrproc_t)xdr_mom_errand, errand, &size);

    g_byte_array_append(flow->bytes, (const guint8 *)frame, (guint)size);
    send_from(flows, flow, start);
}

bool flows_next_errand(struct flows *flows, u_int machine, mom_errand *errand)
{
    struct flow *flow = find_or_begin(flows, (struct flow_name){ machine, ERRANDS }, false);
    const char *frame = (const char *)flow->bytes->data;

    if (flow->bytes->len < FRAME_HEAD || flow->bytes->len - FRAME_HEAD < frame_length(frame))
        return false;

    const uint32_t length = frame_length(frame);
    const bool sound = frame_decode((xdrproc_t)xdr_mom_errand, frame + FRAME_HEAD, length, errand);
    pass(flow, FRAME_HEAD + length);
    return sound;
}
