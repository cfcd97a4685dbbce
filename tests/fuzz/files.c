/* files.c - workloads, grid files, maui.cfg and what `pbsgrid import` reads. */
#include "gridfile/grid_file.h"
#include "gridfile/grid_xml.h"
#include "gridfile/maui_config.h"
#include "import/import.h"
#include "tests/fuzz/targets.h"
#include "workload/read/workload_read.h"

static void check_jobs(const struct workload *workload)
{
    for (int32_t row = 0; row < workload->job_count; row++) {
        const struct workload_job job = workload_job(workload, row);

        g_assert(job.submit >= 0 && job.runtime >= 0 && job.walltime >= 0);
        g_assert(workload_eligible(workload, row) >= job.submit);
        g_assert(shape_cores(workload_shape(workload, row)) > 0);
    }
}

/* The content chooses the reader, so it is the corpus that keeps a target to its format. */
static bool read_workload(const char *data, size_t size, enum workload_format format)
{
    struct fuzz_file file = fuzz_file_open(data, size);
    struct error err = { 0 };
    struct workload *workload =
        workload_read((const char *const[]){ file.path, NULL }, NULL, (struct progress){ 0 }, &err);
    const bool accepted = workload && workload->format == format;

    g_assert(workload || *err.message);
    if (workload)
        check_jobs(workload);
    workload_destroy(workload);
    fuzz_file_close(&file);
    return accepted;
}

bool fuzz_accounting(const char *data, size_t size)
{
    return read_workload(data, size, WORKLOAD_LOG);
}

bool fuzz_swf(const char *data, size_t size)
{
    return read_workload(data, size, WORKLOAD_SWF);
}

bool fuzz_table(const char *data, size_t size)
{
    return read_workload(data, size, WORKLOAD_TABLE);
}

bool fuzz_workflow(const char *data, size_t size)
{
    return read_workload(data, size, WORKLOAD_WORKFLOW);
}

static bool accept_grid(struct topology *grid, const struct error *err)
{
    const bool accepted = grid != NULL;

    g_assert(accepted || *err->message);
    topology_destroy(grid);
    return accepted;
}

bool fuzz_grid(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(data, size);
    struct error err = { 0 };

    return accept_grid(grid_file_parse(text, "grid", NULL, &err), &err);
}

/* A live system stores the policy as elements, so those must read back the same. */
bool fuzz_maui(const char *data, size_t size)
{
    struct fuzz_file file = fuzz_file_open(data, size);
    struct error err = { 0 };
    struct maui_config *config = maui_config_read(file.path, &err);

    fuzz_file_close(&file);
    g_assert(config || *err.message);
    if (!config)
        return false;

    struct topology *grid = grid_file_builtin(NULL, &err);
    g_autofree char *written = grid_xml_format_policy(config->policy);

    if (grid_file_impose_policy(grid, written, &err) < 0)
        g_error("%s", err.message);

    g_autofree char *again = grid_xml_format_policy(grid->rules.policy);

    g_assert_cmpstr(again, ==, written);
    g_free(maui_config_note(config, grid));
    topology_destroy(grid);
    maui_config_unref(config);
    return true;
}

bool fuzz_import(const char *data, size_t size)
{
    struct fuzz_file file = fuzz_file_open(data, size);
    struct import *import = import_create();
    struct error err = { 0 };
    const bool read = import_read(import, file.path, NULL, &err) == 0;
    const bool accepted = accept_grid(read ? import_finish(import, &err) : NULL, &err);

    import_destroy(import);
    fuzz_file_close(&file);
    return accepted;
}
