#include "courier/courier.h"

#include "courier/settle.h"
#include "lib/base/descriptors.h"
#include "lib/wire/terminal.h"
#include "live/folder.h"
#include "live/removal.h"
#include "mom/cargo.h"
#include "mom/environment.h"
#include "mom/far_terminal.h"
#include "mom/files.h"
#include "mom/lodging.h"
#include "mom/machine.h"
#include "mom/staged_file.h"
#include "mom/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#define SPOOL FOLDER_MOM_PRIVATE "/spool"
/* Only a terminal's own processes are told when its size changes. */
#define RESIZE_INTERVAL_MS 250

/* A folder for what is on its way. It outlasts a connection. */
struct draft {
    char *path; /* NULL if there is none */
    int fd;
};

struct courier {
    struct run run;
    mom_job *job;
    GArray *inputs, *outputs; /* of struct staged */
    struct line line;
    struct draft spool, output;
    char *drafted;     /* which output that is for */
    GString *delivery; /* NULL until the streams are delivered; then what went wrong with that */
    bool done;
};

static void drop_draft(struct draft *draft)
{
    if (!draft->path)
        return;
    close(draft->fd);
    remove_tree(draft->path, NULL, NULL);
    g_free(draft->path);
    *draft = (struct draft){ .fd = -1 };
}

static int make_draft(struct draft *draft, const char *above, struct error *err)
{
    g_autofree char *path = g_build_filename(above, STAGING_PREFIX "XXXXXX", NULL);

    if (!mkdtemp(path) ||
        (draft->fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
        return error_set(err, ERR_SYSTEM, "%s", g_strerror(errno));
    draft->path = g_steal_pointer(&path);
    return 0;
}

static bool never(void *context)
{
    (void)context;
    return false;
}

/* The server may have given the run up while the last bytes came. */
static bool is_interrupted(void)
{
    return poll(&(struct pollfd){ COURIER_OFFICE_FD, POLLIN, 0 }, 1, 0) != 0;
}

/* ---- Staged files ---- */

/* A wildcard's match keeps its name, if that does match. Any other output has the name that the job
 * gave it. */
static char *name_of(const struct staged *file, const mom_output *output)
{
    g_autofree char *claimed = g_path_get_basename(output->path);
    g_autofree char *pattern = file->pattern ? g_path_get_basename(file->pattern) : NULL;

    if (!output->matches)
        return g_strdup(file->name ? file->name : file->shared);
    return pattern && fnmatch(pattern, claimed, FNM_PERIOD) == 0 ? g_steal_pointer(&claimed) : NULL;
}

/* It is on the disk of the file's place, so that the file needs only a new name. */
static int prepare_draft(struct courier *courier, const struct staged *file, const char *purpose,
                         struct error *err)
{
    g_autofree char *resolved = realpath(file->remote, NULL);
    const char *place = resolved ? resolved : file->remote;
    g_autofree char *plain = g_canonicalize_filename(place, "/");
    g_autofree char *above = is_real_folder(place) ? g_strdup(place) : g_path_get_dirname(plain);

    if (courier->output.path && g_strcmp0(courier->drafted, purpose) == 0)
        return 0;
    drop_draft(&courier->output);
    g_free(courier->drafted);
    courier->drafted = g_strdup(purpose);
    return make_draft(&courier->output, above, err);
}

static int place_output(const struct courier *courier, const mom_output *output, const char *copy,
                        GString *notes, bool *was_there, struct error *err)
{
    const char *remote = g_array_index(courier->outputs, struct staged, output->index).remote;
    const bool into_folder = g_file_test(remote, G_FILE_TEST_IS_DIR);
    g_autofree char *name = g_path_get_basename(copy);
    g_autofree char *target = output->matches
                                  ? g_build_filename(remote, into_folder ? name : NULL, NULL)
                                  : staged_target(&courier->run, copy, remote);

    if (output->matches > 1 && !into_folder)
        return error_set(err, ERR_STATE, "several files match, and that is no folder");
    return settle(copy, target, notes, was_there, err);
}

static bool send_receipt(const struct courier *courier, mom_receipt receipt)
{
    return cargo_write(&courier->line, (mom_cargo){ CARGO_RECEIPT, { .receipt = receipt } });
}

/* This and the next two return whether the connection stays. */
static bool take_output(struct courier *courier, const mom_output *output)
{
    if (output->index >= courier->outputs->len)
        return false;

    const struct staged *file = &g_array_index(courier->outputs, struct staged, output->index);
    g_autofree char *original = name_of(file, output);
    g_autofree char *purpose = g_strdup_printf("%u %s", output->index, output->path);
    g_autofree char *copy = NULL;
    g_autoptr(GString) notes = g_string_new(NULL);
    struct error err = { 0 };
    bool was_there = false;

    if (!original) {
        drop_draft(&courier->output);
        error_set(&err, ERR_INVALID, "the job stages out no such name");
    } else {
        prepare_draft(courier, file, purpose, &err);
    }

    g_autofree char *name = cargo_name_like(
        original ? original : "", courier->output.path ? courier->output.path : "", &copy);
    const enum carriage result = cargo_receive(&courier->line, courier->output.fd, name, &err);
    if (result == CARRIAGE_BROKEN || is_interrupted())
        return false;
    if (result == CARRIAGE_DONE)
        place_output(courier, output, copy, notes, &was_there, &err);
    drop_draft(&courier->output);
    return send_receipt(courier, (mom_receipt){ err.message, notes->str, was_there });
}

/* ---- Output and error ---- */

static enum carriage receive_stream(struct courier *courier, int stream, struct error *err)
{
    g_autofree char *path = streams_spool(&courier->run, stream, false);
    g_autofree char *name = path ? g_path_get_basename(path) : NULL;
    const enum carriage result =
        name ? cargo_receive(&courier->line, courier->spool.fd, name, err) : CARRIAGE_BROKEN;

    if (result != CARRIAGE_DONE)
        return result;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return CARRIAGE_BROKEN;
    courier->run.streams[stream] = open(path, O_PATH | O_CLOEXEC);
    return CARRIAGE_DONE;
}

/* Those that the node does not send stay there. It sends again if the receipt is lost, and what is
 * appended to a file must not be added twice. */
static bool take_streams(struct courier *courier, u_int streams)
{
    struct error err = { 0 };
    bool whole = true;

    for (int i = 0; i < STREAM_COUNT; i++) {
        courier->job->streams[i].keep = !(streams & 1U << i);
        if (whole && streams & 1U << i)
            whole = receive_stream(courier, i, &err) != CARRIAGE_BROKEN;
    }
    whole = whole && !is_interrupted();
    if (whole && err.code == ERR_NONE && !courier->delivery) {
        courier->delivery = g_string_new(NULL);
        streams_deliver(&courier->run, false, courier->delivery);
    }
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (courier->run.streams[i] >= 0)
            close(courier->run.streams[i]);
        courier->run.streams[i] = -1;
    }
    return whole &&
           send_receipt(courier,
                        (mom_receipt){ err.message, courier->delivery ? courier->delivery->str : "",
                                       false });
}

/* ---- The terminal of qsub -I ---- */

static void relay(struct far_terminal *end)
{
    struct pollfd sources[1 + FAR_TERMINAL_SOURCES] = { { COURIER_OFFICE_FD, POLLIN, 0 } };
    int64_t limit = INT64_MAX;

    while (far_terminal_work(end) && g_get_monotonic_time() < limit) {
        far_terminal_sources(end, &sources[1]);
        poll(sources, G_N_ELEMENTS(sources), RESIZE_INTERVAL_MS);
        /* The job's last output may still be on its way when the run is over. */
        if (sources[0].revents) {
            sources[0].fd = -1;
            limit = g_get_monotonic_time() + FAR_TERMINAL_PATIENCE;
        }
    }
}

/* The node's terminal does the echo, the editing and the signals, so this one does none. */
static bool lend_terminal(const struct courier *courier)
{
    int terminal = -1;
    const int qsub =
        *courier->job->terminal ? terminal_take(courier->job->terminal, &terminal) : -1;
    struct winsize size = { 0 };
    struct termios raw;

    if (qsub < 0)
        return cargo_write(&courier->line, (mom_cargo){ CARGO_FAULT, { .text = STREAMS_NO_QSUB } });
    if (tcgetattr(terminal, &raw) == 0) {
        cfmakeraw(&raw);
        tcsetattr(terminal, TCSANOW, &raw);
    }
    ioctl(terminal, TIOCGWINSZ, &size);
    cargo_write(
        &courier->line,
        (mom_cargo){ CARGO_TERMINAL, { .screen = { size.ws_row, .columns = size.ws_col } } });

    struct far_terminal *end = far_terminal_create(dup(courier->line.fd), terminal, true);
    relay(end);
    far_terminal_destroy(end);
    close(qsub);
    return false;
}

/* ---- Connections ---- */

static bool answer(struct courier *courier)
{
    g_auto(mom_cargo) request = { 0 };

    if (!cargo_read(&courier->line, &request))
        return false;
    if (request.kind == CARGO_FETCH && request.mom_cargo_u.index < courier->inputs->len)
        return cargo_send(
            &courier->line,
            g_array_index(courier->inputs, struct staged, request.mom_cargo_u.index).remote, NULL);
    if (request.kind == CARGO_OUTPUT)
        return take_output(courier, &request.mom_cargo_u.output);
    if (request.kind == CARGO_STREAMS)
        return take_streams(courier, request.mom_cargo_u.streams);
    if (request.kind == CARGO_TERMINAL)
        return lend_terminal(courier);
    courier->done = request.kind == CARGO_GOODBYE;
    return false;
}

static void serve(struct courier *courier)
{
    const mom_message welcome = { courier->run.key, { .kind = MOM_FILES } };
    g_autofree char *account = machine_account();
    char unused;

    courier->line = (struct line){ .alarm = COURIER_OFFICE_FD, .goes_on = never };
    while (!courier->done &&
           receive_with_descriptor(COURIER_OFFICE_FD, &unused, 1, &courier->line.fd, 0) > 0) {
        if (courier->line.fd < 0)
            continue;
        if (strcmp(account, courier->job->user) != 0)
            message_refuse(courier->line.fd, true,
                           "the server cannot open files as the job's owner");
        else if (line_write(&courier->line, (xdrproc_t)xdr_mom_message, &welcome))
            while (answer(courier))
                continue;
        close(courier->line.fd);
    }
}

static void attend(struct courier *courier)
{
    const mom_job *job = courier->job;

    courier->run.folder = courier->spool.path;
    courier->run.environment = environment_for(&courier->run, 0);
    courier->inputs = staged_list(&courier->run, job->inputs.inputs_val, job->inputs.inputs_len);
    courier->outputs =
        staged_list(&courier->run, job->outputs.outputs_val, job->outputs.outputs_len);
    serve(courier);
    drop_draft(&courier->output);
    g_free(courier->drafted);
    if (courier->delivery)
        g_string_free(courier->delivery, true);
    g_array_unref(courier->inputs);
    g_array_unref(courier->outputs);
    g_strfreev(courier->run.environment);
}

static int carry(struct setting *setting, mom_message *message, const char *spool,
                 struct error *err)
{
    mom_start *start = &message->body.mom_body_u.start;
    struct courier courier = { .run = { .setting = setting,
                                        .key = message->key,
                                        .job = &start->job,
                                        .placing = &start->placing,
                                        .steering = start->steering,
                                        .cookie = "",
                                        .streams = { -1, -1 } },
                               .job = &start->job,
                               .output.fd = -1 };

    setting->homeless = false; /* the node has settled which streams are kept */
    if (make_draft(&courier.spool, spool, err) < 0)
        return error_prefix(err, "cannot write in %s: ", spool);
    attend(&courier);
    drop_draft(&courier.spool);
    return 0;
}

/* Else the node would call again and again. It then keeps the files, and the job is told why. */
static void turn_away(struct error *err)
{
    char unused;
    int line = -1;

    error_prefix(err, "the server cannot open files as the job's owner: ");
    if (receive_with_descriptor(COURIER_OFFICE_FD, &unused, 1, &line, 0) > 0 && line >= 0) {
        message_refuse(line, true, err->message);
        close(line);
    }
}

static void carry_as_owner(struct setting *setting, mom_message *message)
{
    struct error err;
    struct lodging *lodging = lodging_open(setting, &message->body.mom_body_u.start.job, &err);

    if (!lodging) {
        turn_away(&err);
        return;
    }

    const pid_t child = fork();
    if (child == 0) {
        if (lodging_enter(lodging, setting, &err) < 0 ||
            carry(setting, message, lodging->work, &err) < 0)
            turn_away(&err);
        _exit(EXIT_SUCCESS);
    }
    close(COURIER_OFFICE_FD);
    lodging_await(child);
    lodging_close(lodging);
}

int courier_serve(struct error *err)
{
    g_auto(mom_message) message = { 0 };
    g_auto(setting_t) setting = { 0 };

    if (!message_read(STDIN_FILENO, &message) || message.body.kind != MOM_START)
        return error_set(err, ERR_USAGE, "only the server starts a courier");
    setting_find(&setting);
    if (account_is_other(message.body.mom_body_u.start.job.user)) {
        carry_as_owner(&setting, &message);
        return 0;
    }

    g_autofree char *spool = g_build_filename(setting.system, SPOOL, NULL);
    mkdir(spool, S_IRWXU);
    return carry(&setting, &message, spool, err);
}
