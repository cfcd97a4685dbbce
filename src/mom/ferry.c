#include "mom/ferry.h"

#include "lib/base/descriptors.h"
#include "lib/base/units.h"
#include "live/removal.h"
#include "mom/cargo.h"
#include "mom/far_terminal.h"
#include "mom/streams.h"
#include "mom/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <sys/stat.h>
#include <unistd.h>

#define FETCHED "fetched"
#define RETRY_WAIT SECOND

/* One thing to be done with the courier, which may take several connections. */
struct crossing {
    struct run *run;
    bool before_script;
    enum carriage (*attempt)(const struct line *line, void *context, struct error *err);
    void *context;
    struct line line;
};

static bool is_given_up(const struct crossing *crossing)
{
    return crossing->before_script ? !watch_may_start(crossing->run) : crossing->run->channel < 0;
}

/* A connection from before the mom's present one may be dead without a sign. */
static bool goes_on(void *context)
{
    const struct crossing *crossing = context;

    watch_attend(crossing->run, 0);
    return !is_given_up(crossing) && !crossing->run->connection_changed;
}

static void hang_up(struct run *run)
{
    if (run->courier >= 0)
        close(run->courier);
    run->courier = -1;
}

/* The mom makes the connection, so a shepherd can reach no other run's files. */
static enum carriage call_courier(struct crossing *crossing, struct error *err)
{
    struct run *run = crossing->run;
    g_auto(mom_message) answer = { 0 };
    char unused;

    run->connection_changed = false;
    if (!message_write(run->channel, &(mom_message){ run->key, { .kind = MOM_FILES } }) ||
        receive_with_descriptor(run->hatch, &unused, 1, &run->courier, 0) <= 0 || run->courier < 0)
        return CARRIAGE_BROKEN;
    crossing->line.fd = run->courier;
    do {
        message_clear(&answer);
        if (!line_read(&crossing->line, (xdrproc_t)xdr_mom_message, &answer))
            return CARRIAGE_BROKEN;
    } while (answer.body.kind == MOM_GREETING);
    if (answer.body.kind == MOM_FILES)
        return CARRIAGE_DONE;
    if (answer.body.kind != MOM_REFUSAL || !answer.body.mom_body_u.refusal.is_final)
        return CARRIAGE_BROKEN;
    hang_up(run);
    error_set(err, ERR_STATE, "%s", answer.body.mom_body_u.refusal.text);
    return CARRIAGE_FAILED;
}

static int cross(struct crossing crossing, struct error *err)
{
    struct run *run = crossing.run;

    while (!is_given_up(&crossing)) {
        crossing.line = (struct line){ run->courier, run->channel, goes_on, &crossing };

        enum carriage result = run->courier < 0 ? call_courier(&crossing, err) : CARRIAGE_DONE;
        if (result == CARRIAGE_DONE)
            result = crossing.attempt(&crossing.line, crossing.context, err);
        if (result != CARRIAGE_BROKEN)
            return result == CARRIAGE_DONE ? 0 : -1;
        hang_up(run);
        if (run->dismissed && !run->connection_changed)
            break;
        if (!run->connection_changed)
            watch_attend(run, RETRY_WAIT);
    }
    return error_set(err, ERR_STATE, "the node's mom was stopped before the server had it");
}

void ferry_close(struct run *run)
{
    struct crossing crossing = { .run = run };

    if (run->courier >= 0)
        cargo_write(&(struct line){ run->courier, run->channel, goes_on, &crossing },
                    (mom_cargo){ .kind = CARGO_GOODBYE });
    hang_up(run);
}

/* ---- In ---- */

struct fetch {
    u_int index;
    int folder;
    const char *name;
};

static enum carriage try_fetch(const struct line *line, void *context, struct error *err)
{
    const struct fetch *fetch = context;

    return cargo_write(line, (mom_cargo){ CARGO_FETCH, { .index = fetch->index } })
               ? cargo_receive(line, fetch->folder, fetch->name, err)
               : CARRIAGE_BROKEN;
}

static int fetch_one(struct run *run, u_int index, struct staged *file, struct error *err)
{
    g_autofree char *folder = g_strdup_printf("%s/" FETCHED "/%u", run->folder, index);
    const char *original = file->fetched_from = g_steal_pointer(&file->remote);
    g_autofree char *name = cargo_name_like(original, folder, &file->remote);
    const int fd =
        g_mkdir_with_parents(folder, S_IRWXU) < 0 ? -1 : open(folder, O_PATH | O_CLOEXEC);
    struct fetch fetch = { index, fd, name };
    const int result =
        fd < 0 ? error_set(err, ERR_SYSTEM, "%s", g_strerror(errno))
               : cross((struct crossing){ run, true, try_fetch, .context = &fetch }, err);

    if (fd >= 0)
        close(fd);
    if (result < 0)
        error_prefix(err, "Unable to copy file %s to %s: ", original,
                     file->name ? file->name : file->shared);
    return result;
}

int ferry_fetch(struct run *run, GArray *inputs, struct error *err)
{
    struct error cause;
    int result = 0;

    for (guint i = 0; result == 0 && i < inputs->len; i++)
        result = fetch_one(run, i, &g_array_index(inputs, struct staged, i), &cause);
    ferry_close(run);
    return result < 0 && !run->stopped_with ? error_set(err, cause.code, "%s", cause.message) : 0;
}

void ferry_drop_fetched(const struct run *run)
{
    g_autofree char *folder = g_build_filename(run->folder, FETCHED, NULL);

    remove_tree(folder, NULL, NULL);
}

/* ---- Out ---- */

static enum carriage await_receipt(const struct line *line, GString *notes, bool *was_there,
                                   struct error *err)
{
    g_auto(mom_cargo) answer = { 0 };
    const mom_receipt *receipt = &answer.mom_cargo_u.receipt;

    if (!cargo_read(line, &answer) || answer.kind != CARGO_RECEIPT)
        return CARRIAGE_BROKEN;
    g_string_append(notes, receipt->notes);
    *was_there = receipt->was_there;
    if (!*receipt->failure)
        return CARRIAGE_DONE;
    error_set(err, ERR_SYSTEM, "%s", receipt->failure);
    return CARRIAGE_FAILED;
}

static enum carriage try_ship(const struct line *line, void *context, struct error *err)
{
    struct shipment *shipment = context;

    if (!cargo_write(line, (mom_cargo){ CARGO_OUTPUT, { .output = shipment->output } }) ||
        !cargo_send(line, shipment->output.path, shipment->earlier))
        return CARRIAGE_BROKEN;
    return await_receipt(line, shipment->displaced, &shipment->was_there, err);
}

int ferry_ship(struct run *run, struct shipment *shipment, struct error *err)
{
    const mom_output *output = &shipment->output;

    if (cross((struct crossing){ run, false, try_ship, .context = shipment }, err) == 0)
        return 0;
    return error_prefix(err, "Unable to copy file %s to %s: ", output->path,
                        run->job->outputs.outputs_val[output->index].remote);
}

struct spools {
    char *paths[STREAM_COUNT]; /* NULL for one that stays here */
    u_int streams;             /* by bit */
    GString *failures;
};

static enum carriage try_streams(const struct line *line, void *context, struct error *err)
{
    const struct spools *spools = context;
    bool sent = cargo_write(line, (mom_cargo){ CARGO_STREAMS, { .streams = spools->streams } });
    bool unused;

    for (int i = 0; i < STREAM_COUNT; i++)
        sent = sent && (!spools->paths[i] || cargo_send(line, spools->paths[i], NULL));
    return sent ? await_receipt(line, spools->failures, &unused, err) : CARRIAGE_BROKEN;
}

void ferry_deliver_streams(struct run *run, bool succeeded, GString *failures)
{
    struct spools spools = { .failures = failures };
    struct error err;

    streams_conclude(run, succeeded, failures);
    for (int i = 0; i < STREAM_COUNT; i++) {
        spools.paths[i] = streams_spool(run, i, succeeded);
        spools.streams |= spools.paths[i] ? 1U << i : 0;
    }
    if (spools.streams &&
        cross((struct crossing){ run, false, try_streams, .context = &spools }, &err) < 0) {
        g_string_append_printf(failures, "Unable to deliver the output of %s: %s\n", run->job->id,
                               err.message);
        streams_salvage(run->setting, run->job->id, run->folder, failures);
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        g_free(spools.paths[i]);
}

/* ---- The terminal ---- */

static enum carriage try_terminal(const struct line *line, void *context, struct error *err)
{
    struct run *run = context;
    g_auto(mom_cargo) answer = { 0 };
    int master;

    if (!cargo_write(line, (mom_cargo){ CARGO_TERMINAL, { .screen = { 0 } } }) ||
        !cargo_read(line, &answer))
        return CARRIAGE_BROKEN;
    if (answer.kind != CARGO_TERMINAL) {
        error_set(err, ERR_SYSTEM, STREAMS_NO_QSUB);
        return CARRIAGE_FAILED;
    }
    if (openpty(&master, &run->input, NULL, NULL, NULL) < 0) {
        error_set(err, ERR_SYSTEM, "cannot make its terminal: %s", g_strerror(errno));
        hang_up(run);
        return CARRIAGE_FAILED;
    }
    far_terminal_set_size(master, &answer.mom_cargo_u.screen);
    run->streams[STREAM_OUTPUT] = run->streams[STREAM_ERROR] = run->input;
    run->terminal = far_terminal_create(run->courier, master, false);
    run->courier = -1;
    return CARRIAGE_DONE;
}

int ferry_open_terminal(struct run *run, struct error *err)
{
    return cross((struct crossing){ run, true, try_terminal, .context = run }, err);
}

void ferry_close_terminal(struct run *run)
{
    const int64_t limit = g_get_monotonic_time() + FAR_TERMINAL_PATIENCE;

    for (int64_t now; run->terminal && far_terminal_work(run->terminal) &&
                      !far_terminal_is_drained(run->terminal) &&
                      (now = g_get_monotonic_time()) < limit;)
        watch_attend(run, MIN(limit - now, SECOND / 100));
    g_clear_pointer(&run->terminal, far_terminal_destroy);
}
