#include "finished/steps.h"

#include "gridfile/grid_file.h"
#include "results/replay_report.h"
#include "text/json_values.h"

#include <math.h>

/* No zone is further ahead of UTC. */
#define EASTMOST (14 * HOUR)

json_t *finished_summary(const char *folder, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, "summary.json", NULL);
    json_error_t failure;
    json_t *summary = json_load_file(path, 0, &failure);

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        error_set(err, ERR_INVALID,
                  "%s is not the --out of a finished replay or comparison: it has no summary.json",
                  folder);
    else if (!summary)
        error_set(err, ERR_INVALID, "%s:%d: %s", path, MAX(failure.line, 1), failure.text);
    return summary;
}

static int64_t time_of(double seconds)
{
    return isnan(seconds)
               ? 0
               : llround(CLAMP(seconds * (double)SECOND, (double)-TIME_MAX, (double)TIME_MAX));
}

/* Format 1 has only the time of day, which is enough for a log: its clock counts from 1970. */
static void read_clock(struct finished_replay *replay)
{
    const json_t *changes = json_object_get(replay->summary, "clock_changes");
    const double stated = number_at(replay->summary, "local_time_at_zero", NULL);
    const int64_t of_day = time_of(number_at(replay->summary, "time_of_day_at_zero", NULL));
    struct local_clock *clock = &replay->clock;

    replay->dated =
        !isnan(stated) || g_str_equal(text_at(replay->summary, "workload", NULL), "accounting");
    clock->zero = !isnan(stated) ? time_of(stated) : of_day < EASTMOST ? of_day : of_day - DAY;
    clock->change_count = (int32_t)json_array_size(changes);
    clock->changes = g_new(struct clock_change, (gsize)clock->change_count);
    for (int32_t i = 0; i < clock->change_count; i++) {
        const json_t *change = json_array_get(changes, (size_t)i);

        clock->changes[i] =
            (struct clock_change){ time_of(number_at(change, "time", NULL)),
                                   clock->zero + time_of(number_at(change, "ahead", NULL)) };
    }
}

static int read_setting(struct finished_replay *replay, struct error *err)
{
    const double format = number_at(replay->summary, "format", NULL);
    const double start = number_at(replay->summary, "window", "start", NULL);
    const double end = number_at(replay->summary, "window", "end", NULL);
    const char *workload = text_at(replay->summary, "workload", NULL);
    g_autofree char *grid_path = g_build_filename(replay->folder, "grid.xml", NULL);

    if (!(format >= 1 && format <= RESULT_FORMAT))
        return error_set(err, ERR_INVALID,
                         "%s/summary.json is in no format that this version knows", replay->folder);
    if (!(start >= 0 && start <= end && end * (double)SECOND < (double)(NEVER / 4)))
        return error_set(err, ERR_INVALID, "%s/summary.json has no window", replay->folder);
    replay->window =
        (struct period){ llround(start * (double)SECOND), llround(end * (double)SECOND) };
    replay->has_record = g_str_equal(workload, "accounting") || g_str_equal(workload, "swf");
    read_clock(replay);
    replay->grid = grid_file_read(grid_path, NULL, err);
    return replay->grid ? 0 : -1;
}

static void free_route(gpointer route)
{
    index_list_clear(&((struct finished_route *)route)->hops);
    g_free(route);
}

int finished_read(struct finished_replay *replay, const char *folder, json_t *summary,
                  struct error *err)
{
    *replay = (struct finished_replay){
        .folder = folder,
        .summary = summary,
        .strings = g_string_chunk_new(1 << 16),
        .numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .routes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_route),
    };
    if (read_setting(replay, err) < 0 || finished_read_jobs(replay, err) < 0 ||
        finished_read_transfers(replay, err) < 0 || finished_read_needs(replay, err) < 0)
        return -1;
    finished_find_downtime(replay);
    finished_find_phases(replay);
    finished_find_room(replay);
    return 0;
}

void finished_clear(struct finished_replay *replay)
{
    for (int32_t i = 0; replay->room && i < replay->grid->site_count; i++)
        g_array_unref(replay->room[i]);
    g_free((void *)replay->room);
    for (enum element element = 0; element < ELEMENT_KINDS; element++)
        g_clear_pointer(&replay->closures[element], g_hash_table_destroy);
    LIST_FREE(replay->jobs);
    LIST_FREE(replay->runs);
    LIST_FREE(replay->blocks);
    LIST_FREE(replay->phases);
    LIST_FREE(replay->inputs);
    LIST_FREE(replay->arrivals);
    LIST_FREE(replay->edges);
    LIST_FREE(replay->downtimes);
    g_hash_table_destroy(replay->routes);
    g_hash_table_destroy(replay->numbers);
    g_string_chunk_free(replay->strings);
    g_free(replay->clock.changes);
    topology_destroy(replay->grid);
}
