#include "api/api.h"

#include "calibrate/calibrate.h"
#include "gridfile/grid_file.h"
#include "results/result_folder.h"
#include "results/result_rows.h"
#include "workload/read/workload_read.h"

struct api_replay {
    struct api_request request;
    struct topology *grid; /* the grid file's, or NULL */
    struct settings *settings;
    struct grid_options options;
    struct workload *workload;
    struct study *study;
    struct calibration *calibration;
    struct topology *fitted_grid;
    struct result_folder *folder;
    struct replay replay;
    struct summary summary;
    struct waiting waiting;
};

static int read_settings(struct api_replay *api, struct error *err)
{
    const struct api_request *request = &api->request;

    if (request->grid_path) {
        api->grid = grid_file_read(request->grid_path, api->settings, err);
        if (!api->grid)
            return -1;
    }
    settings_overlay(api->settings, request->given);
    if (settings_to_options(api->settings, &api->options, err) < 0)
        return -1;
    return study_check(api->settings, err);
}

static int calibrate(struct api_replay *api, struct progress progress, struct error *err)
{
    api->calibration = calibration_create(api->workload, api->grid, api->settings, progress, err);
    if (!api->calibration)
        return -1;
    api->fitted_grid = calibration_apply(api->calibration, api->study->grid);
    api->replay.grid = api->fitted_grid;
    return 0;
}

static int load(struct api_replay *api, struct progress progress, struct error *err)
{
    const struct api_request *request = &api->request;

    if (read_settings(api, err) < 0 ||
        (request->out && earlier_result_check(request->out, request->grid_path, err) < 0))
        return -1;
    api->workload = workload_read(request->workloads, api->grid, progress, err);
    if (!api->workload)
        return -1;
    api->study = study_create(api->workload, api->grid, api->settings, err);
    if (!api->study)
        return -1;
    /* So that the result's grid.xml repeats the run. */
    if (api->study->at_home &&
        (settings_set(api->settings, "placement", HOME_PLACEMENT, NULL, err) < 0 ||
         settings_to_options(api->settings, &api->options, err) < 0))
        return -1;
    api->replay = (struct replay){ .workload = api->study->workload,
                                   .grid = api->study->grid,
                                   .options = &api->options,
                                   .window = api->study->window };
    if (replay_check(&api->replay, err) < 0 ||
        (request->calibrate && calibrate(api, progress, err) < 0))
        return -1;
    api->replay.grid = study_resize(api->study, api->replay.grid, api->settings, err);
    return api->replay.grid ? 0 : -1;
}

struct api_replay *api_replay_load(const struct api_request *request, struct progress progress,
                                   struct error *err)
{
    struct api_replay *api = g_new0(struct api_replay, 1);

    api->request = *request;
    api->settings = settings_create();
    if (load(api, progress, err) < 0)
        g_clear_pointer(&api, api_replay_destroy);
    return api;
}

void api_replay_destroy(struct api_replay *api)
{
    if (!api)
        return;
    summary_clear(&api->summary);
    result_folder_close(api->folder);
    topology_destroy(api->fitted_grid);
    calibration_destroy(api->calibration);
    study_destroy(api->study);
    workload_destroy(api->workload);
    settings_destroy(api->settings);
    topology_destroy(api->grid);
    g_free(api);
}

static void pass_message(const struct record *record, void *context)
{
    const struct api_replay *api = context;

    if (record->kind != RECORD_MESSAGE)
        return;

    g_autoptr(GString) row = g_string_new(NULL);

    result_row_message(row, &api->replay, record);
    api->request.trace_line(row->str, api->request.context);
}

static struct replay_report report_of(const struct api_replay *api)
{
    return (struct replay_report){ &api->replay,  api->settings,    &api->study->invented,
                                   &api->summary, api->calibration, api->request.grid_path,
                                   &api->waiting };
}

int api_replay_run(struct api_replay *api, struct progress progress, struct error *err)
{
    const struct api_request *request = &api->request;
    const struct replay_report report = report_of(api);
    struct record_sink results = { 0 };

    api->waiting = waiting_explain(api->workload, api->settings, api->study);
    api->options.trace = request->trace;
    if (request->out) {
        api->folder = result_folder_open(request->out, &api->replay, request->accounting, err);
        if (!api->folder)
            return -1;
        results = result_folder_sink(api->folder);
    } else if (request->trace && request->trace_line) {
        request->trace_line(TRACE_HEADER "\n", request->context);
        results = (struct record_sink){ pass_message, api };
    }
    if (replay_run(&api->replay, results, progress, &api->summary, err) < 0)
        return -1;
    return api->folder ? result_folder_finish(api->folder, &report, err) : 0;
}

const char *api_replay_kept_grid(const struct api_replay *api)
{
    return api->folder ? result_folder_kept_grid(api->folder) : NULL;
}

char *api_replay_json(const struct api_replay *api)
{
    const struct replay_report report = report_of(api);

    return summary_json_format(&report);
}

char *api_replay_table(const struct api_replay *api)
{
    const struct replay_report report = report_of(api);

    return summary_table_format(&report);
}
