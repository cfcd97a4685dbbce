/* moms.c - what a server, its moms, their shepherds and its couriers hear from each other. */
#include "live/removal.h"
#include "mom/cargo.h"
#include "tests/fuzz/targets.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A socket takes this much without a reader. */
#define TREE_MAX (64 << 10)

union value {
    mom_message message;
    mom_errand errand;
    mom_cargo cargo;
};

/* The frame of what that body holds, or NULL if it is refused. */
static char *recode(xdrproc_t codec, const char *body, size_t length, size_t *size)
{
    g_autofree union value *value = g_new0(union value, 1);
    char *frame = frame_decode(codec, body, (uint32_t)length, value)
                      ? frame_encode(codec, value, size)
                      : NULL;

    xdr_free(codec, (char *)value);
    return frame;
}

/* What is accepted is no larger when it is encoded again, and then stays the same. */
static bool check_body(xdrproc_t codec, const char *data, size_t size)
{
    size_t first_size = 0;
    size_t second_size = 0;
    g_autofree char *first = recode(codec, data, size, &first_size);

    if (!first)
        return false;
    g_assert(frame_length(first) == first_size - FRAME_HEAD && frame_length(first) <= size);

    g_autofree char *second = recode(codec, first + FRAME_HEAD, frame_length(first), &second_size);
    g_assert(second && second_size == first_size && memcmp(first, second, first_size) == 0);
    return true;
}

bool fuzz_mom(const char *data, size_t size)
{
    const bool is_message = check_body((xdrproc_t)xdr_mom_message, data, size);
    const bool is_errand = check_body((xdrproc_t)xdr_mom_errand, data, size);

    return check_body((xdrproc_t)xdr_mom_cargo, data, size) || is_message || is_errand;
}

static void assert_has_only(const char *path, const char *name)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    for (const char *entry; (entry = g_dir_read_name(folder));)
        g_assert(strcmp(entry, name) == 0);
}

/* Nothing is written beside or above the name that the receiver chose. */
bool fuzz_cargo(const char *data, size_t size)
{
    g_autofree char *top = g_dir_make_tmp("pbsgrid-fuzz-XXXXXX", NULL);
    g_autofree char *draft = g_build_filename(top, "draft", NULL);
    const int folder = g_mkdir_with_parents(draft, 0700) < 0 ? -1 : open(draft, O_PATH);
    struct error err = { 0 };
    int ends[2] = { -1, -1 };
    const bool ready = folder >= 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
                       write(ends[1], data, MIN(size, TREE_MAX)) >= 0 &&
                       shutdown(ends[1], SHUT_WR) == 0;

    g_assert(ready);

    const enum carriage result =
        cargo_receive(&(struct line){ .fd = ends[0], .alarm = -1 }, folder, "tree", &err);
    g_assert(result != CARRIAGE_FAILED || err.code != ERR_NONE);
    assert_has_only(top, "draft");
    assert_has_only(draft, "tree");
    close(ends[0]);
    close(ends[1]);
    close(folder);
    remove_tree(top, NULL, NULL);
    return result == CARRIAGE_DONE;
}
