#include "web/answers.h"

#include "batch/attributes/attribute_list.h"
#include "lib/base/units.h"
#include "live/control.h"
#include "text/json_values.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_SECONDS 10
/* After this long without a record the page looks anyway, for not every change has one. */
#define QUIET_SECONDS 2
#define LATEST_RECORDS 20
#define TAIL_BYTES (64 << 10)

json_t *web_failure(const struct error *err)
{
    return json_pack("{so}", "error", text_to_json(err->message));
}

/* ---- Questions for the server ---- */

static json_t *ask_for_one(const struct web_system *system, const char *command,
                           const json_t *given, struct error *err)
{
    static const char *const names[] = { CONTROL_JOB,     CONTROL_STATE, VIEW_JOBS,
                                         VIEW_JOB_OFFSET, VIEW_NODES,    VIEW_NODE_OFFSET };
    g_auto(attribute_list_t) arguments = { 0 };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        list_add(&arguments, names[i], NULL, text_at(given, names[i], NULL));

    json_auto_t *answer =
        live_ask_within(&system->location, command, &arguments, PATIENCE_SECONDS, err);

    return json_incref(json_array_get(answer, 0));
}

static json_t *ask_for_records(const struct web_system *system, int64_t from, struct error *err)
{
    g_auto(attribute_list_t) arguments = { 0 };

    if (from >= 0)
        list_add_number(&arguments, CONTROL_FROM, NULL, from);
    return live_ask_within(&system->location, CONTROL_FOLLOW, &arguments, QUIET_SECONDS, err);
}

static int64_t next_number(const json_t *answer)
{
    return json_integer_value(json_object_get(json_array_get(answer, 0), CONTROL_FROM));
}

/* Waits for records. Of a flood, only the last are worth showing. */
static json_t *find_changes(const struct web_system *system, const json_t *given, struct error *err)
{
    json_auto_t *present = ask_for_records(system, -1, err);
    int64_t from;

    if (!present)
        return NULL;

    const int64_t end = next_number(present);

    if (parse_integer(text_at(given, CONTROL_FROM, NULL), 0, end, &from, NULL) < 0)
        return json_pack("{sI s[]}", CONTROL_FROM, (json_int_t)end, "records");

    /* It fails when the time is up, too. */
    json_auto_t *answer = ask_for_records(system, MAX(from, end - LATEST_RECORDS), err);
    json_t *records = json_array();

    for (size_t i = 1; i < json_array_size(answer); i++)
        if (i + LATEST_RECORDS >= json_array_size(answer))
            json_array_append(records, json_array_get(answer, i));
    return json_pack("{sI so}", CONTROL_FROM, (json_int_t)(answer ? next_number(answer) : end),
                     "records", records);
}

/* ---- Files ---- */

/* The end of an open file, as text. */
static json_t *tail_of(int fd)
{
    const off_t size = lseek(fd, 0, SEEK_END);
    g_autofree char *bytes = g_malloc(TAIL_BYTES);
    const ssize_t length = pread(fd, bytes, TAIL_BYTES, MAX(size - TAIL_BYTES, 0));
    g_autofree char *text = g_utf8_make_valid(bytes, MAX(length, 0));

    return json_string(text);
}

static json_t *read_stream(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return json_null();

    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (fd < 0)
        return json_null();

    json_t *stream = json_pack("{ss so sb}", "path", path, "text", tail_of(fd), "cut",
                               status.st_size > TAIL_BYTES);

    close(fd);
    return stream;
}

static json_t *read_output(const struct web_system *system, const json_t *given, struct error *err)
{
    json_auto_t *paths = ask_for_one(system, CONTROL_OUTPUT, given, err);

    return paths ? json_pack("{so so}", "output", read_stream(text_at(paths, "output", NULL)),
                             "errors", read_stream(text_at(paths, "errors", NULL)))
                 : NULL;
}

/* ---- Commands ---- */

/* Returns its wait status, or -1. */
static int run_with(const struct web_system *system, GStrv command, const int *streams,
                    struct error *err)
{
    g_auto(GStrv) words = g_strdupv(command);
    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(GError) failure = NULL;
    GPid child;
    int status = 0;

    g_free(words[0]);
    words[0] = g_build_filename(system->programs, command[0], NULL);
    if (!system->location.port)
        environment = g_environ_setenv(environment, "PBSGRID_DIR", system->location.folder, TRUE);
    if (!g_spawn_async_with_fds(NULL, words, environment, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                &child, streams[0], streams[1], streams[2], &failure))
        return error_set(err, ERR_SYSTEM, "%s", failure->message);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status;
}

/* Its streams are files in memory, so that no pipe can fill. */
static json_t *run_command(const struct web_system *system, const struct web_request *request,
                           struct error *err)
{
    const char *script = text_at(request->arguments, "script", NULL);
    const int streams[] = { memfd_create("in", MFD_CLOEXEC), memfd_create("out", MFD_CLOEXEC),
                            memfd_create("err", MFD_CLOEXEC) };
    const bool ready = streams[1] >= 0 && streams[2] >= 0 &&
                       pwrite(streams[0], script, strlen(script), 0) == (ssize_t)strlen(script);
    const int status = ready ? run_with(system, request->command, streams, err)
                             : error_set(err, ERR_SYSTEM, "cannot run it: %s", g_strerror(errno));
    json_t *answer = status < 0 ? NULL
                                : json_pack("{so so}", "text", tail_of(streams[1]),
                                            status ? "error" : "warnings", tail_of(streams[2]));

    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return answer;
}

json_t *web_answer(const struct web_system *system, const struct web_request *request)
{
    struct error err = { 0 };
    json_t *answer = request->command                ? run_command(system, request, &err)
                     : request->action == WEB_OUTPUT ? read_output(system, request->arguments, &err)
                     : request->action == WEB_CHANGES
                         ? find_changes(system, request->arguments, &err)
                         : ask_for_one(system, CONTROL_VIEW, request->arguments, &err);

    return answer ? answer : web_failure(&err);
}
