#include "tests/fuzz/targets.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

const struct fuzz_target fuzz_targets[] = {
    { "accounting", fuzz_accounting },
    { "cargo", fuzz_cargo },
    { "directives", fuzz_directives },
    { "dis", fuzz_dis },
    { "grid", fuzz_grid },
    { "import", fuzz_import },
    { "maui", fuzz_maui },
    { "messages", fuzz_messages },
    { "mom", fuzz_mom },
    { "openpbs", fuzz_openpbs },
    { "qmgr", fuzz_qmgr },
    { "resources", fuzz_resources },
    { "routing", fuzz_routing },
    { "row", fuzz_row },
    { "rsl", fuzz_rsl },
    { "settings", fuzz_settings },
    { "swf", fuzz_swf },
    { "table", fuzz_table },
    { "tasks", fuzz_tasks },
    { "trqauthd", fuzz_trqauthd },
    { "web", fuzz_web },
    { "workflow", fuzz_workflow },
};

const int fuzz_target_count = G_N_ELEMENTS(fuzz_targets);

struct fuzz_file fuzz_file_open(const char *data, size_t size)
{
    struct fuzz_file file = { .descriptor = memfd_create("input", 0) };
    const ssize_t written = write(file.descriptor, data, size);

    g_assert(written == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

void fuzz_file_close(struct fuzz_file *file)
{
    close(file->descriptor);
}
