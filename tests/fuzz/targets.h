/* targets.h - each parser as a function of arbitrary bytes (docs/internals/extending.md). */
#ifndef PBSGRID_FUZZ_TARGETS_H
#define PBSGRID_FUZZ_TARGETS_H

#include <glib.h>
#include <stdbool.h>

/* Aborts if the parser breaks a promise. Returns whether it accepted the input. */
typedef bool fuzz_function(const char *data, size_t size);

struct fuzz_target {
    const char *name; /* also of its folder in the corpus */
    fuzz_function *run;
};

extern const struct fuzz_target fuzz_targets[];
extern const int fuzz_target_count;

fuzz_function fuzz_dis, fuzz_messages, fuzz_tasks, fuzz_trqauthd, fuzz_mom, fuzz_cargo, fuzz_web;
fuzz_function fuzz_routing;
fuzz_function fuzz_directives, fuzz_resources, fuzz_qmgr, fuzz_rsl, fuzz_row, fuzz_settings;
fuzz_function fuzz_accounting, fuzz_swf, fuzz_table, fuzz_workflow, fuzz_grid, fuzz_import,
    fuzz_maui, fuzz_openpbs;

/* For the parsers that open their own input: a file in memory that holds the bytes. */
struct fuzz_file {
    int descriptor;
    char path[32];
};

struct fuzz_file fuzz_file_open(const char *data, size_t size);
void fuzz_file_close(struct fuzz_file *file);

#endif
