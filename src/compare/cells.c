#include "compare/cells.h"

#include "compare/cases.h"
#include "compare/trial.h"
#include "gridfile/grid_xml.h"
#include "gridfile/policy_xml.h"
#include "results/generated_folder.h"
#include "results/replay_report.h"
#include "text/whole_file.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#define PROGRESS_INTERVAL (SECOND / 5)
/* Each takes memory in proportion to the users. */
#define MOST_CELLS_WITH_USERS 200

static void free_calibration(gpointer calibration)
{
    calibration_destroy(calibration);
}

struct cells *cells_create(const struct variants *variants, const struct workload *workload)
{
    struct cells *cells = g_new(struct cells, 1);
    const guint count = variants_cell_count(variants);

    *cells = (struct cells){ .variants = variants,
                             .workload = workload,
                             .items = g_new0(struct cell, count),
                             .count = count,
                             .calibrations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                                   free_calibration) };
    return cells;
}

void cells_destroy(struct cells *cells)
{
    if (!cells)
        return;
    for (guint i = 0; i < cells->count; i++) {
        json_decref(cells->items[i].notes);
        json_decref(cells->items[i].warnings);
        json_decref(cells->items[i].users);
        g_free(cells->items[i].caution);
        g_free(cells->items[i].unread_parameters);
        g_free(cells->items[i].failure);
    }
    g_hash_table_destroy(cells->calibrations);
    g_free(cells->items);
    g_free(cells->folder);
    g_free(cells);
}

static struct settings *settings_of(const struct cells *cells, guint index)
{
    struct settings *settings = settings_create();
    g_autofree char *seed = g_strdup_printf("%" PRId64, seed_of_cell(cells->variants, index));

    settings_overlay(settings, variant_of_cell(cells->variants, index)->settings);
    settings_set(settings, "seed", seed, NULL, NULL);
    return settings;
}

static const struct topology *grid_at(const struct variants *variants, int32_t grid)
{
    return grid == NONE ? NULL : g_array_index(variants->grids, struct given_grid, grid).topology;
}

/* ---- Keys ---- */

static void digest_text(GChecksum *digest, const char *text)
{
    g_checksum_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void digest_option(const char *name, const char *value, void *digest)
{
    digest_text(digest, name);
    digest_text(digest, value);
}

static void digest_element(const char *element, char *const *attributes, void *digest)
{
    digest_text(digest, element);
    for (; *attributes; attributes++)
        digest_text(digest, *attributes);
}

static void digest_maui(GChecksum *digest, const struct maui_config *config)
{
    g_autofree char *note = maui_config_note(config, NULL);

    policy_each_element(config->policy, digest_element, digest);
    digest_text(digest, note ? note : "");
}

/* The version would not tell two builds apart, and a researcher changes policies between them. */
static int digest_program(GChecksum *digest, const char *path, struct error *err)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GMappedFile) program = g_mapped_file_new(path, FALSE, &failure);

    if (!program)
        return error_set(err, ERR_SYSTEM, "%s", failure->message);

    g_autofree char *crc =
        g_strdup_printf("%lx", crc32_z(0, (const Bytef *)g_mapped_file_get_contents(program),
                                       g_mapped_file_get_length(program)));

    digest_text(digest, crc);
    return 0;
}

/* grids has the digest of each. */
static void digest_setting(GChecksum *digest, const GPtrArray *grids, int32_t grid,
                           const struct settings *settings)
{
    digest_text(digest, grid == NONE ? "" : grids->pdata[grid]);
    settings_each(settings, digest_option, digest);
    if (settings_maui(settings))
        digest_maui(digest, settings_maui(settings));
}

int cells_keep_in(struct cells *cells, const char *folder, const char *fingerprint,
                  struct error *err)
{
    g_autoptr(GChecksum) common = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GPtrArray) grids = g_ptr_array_new_with_free_func(g_free);

    if (digest_program(common, "/proc/self/exe", err) < 0)
        return -1;
    for (size_t i = 0; i < cells->variants->plugins.count; i++)
        if (digest_program(common, cells->variants->plugins.paths[i], err) < 0)
            return -1;
    digest_text(common, fingerprint);
    for (guint i = 0; i < cells->variants->grids->len; i++) {
        g_autofree char *text = grid_xml_format(grid_at(cells->variants, (int32_t)i), NULL, NULL);

        g_ptr_array_add(grids, g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1));
    }
    if (cells->recipe)
        digest_text(common, "redrawn");
    if (cells->calibrate) {
        const struct variant *today = cases_today(cells->variants);

        digest_text(common, "calibrated");
        digest_setting(common, grids, today->grid, today->settings);
    }
    for (guint i = 0; i < cells->count; i++) {
        g_autoptr(GChecksum) digest = g_checksum_copy(common);
        const int32_t grid = variant_of_cell(cells->variants, i)->grid;
        struct settings *settings = settings_of(cells, i);

        digest_setting(digest, grids, grid, settings);
        settings_destroy(settings);
        g_strlcpy(cells->items[i].key, g_checksum_get_string(digest), sizeof cells->items[i].key);
    }
    cells->folder = g_strdup(folder);
    return 0;
}

/* ---- Results ---- */

/* A fresh result is read from its text too, so that its figures round as a kept one's do. */
static void take_summary(const struct cells *cells, guint index, const char *text)
{
    struct cell *cell = &cells->items[index];
    json_auto_t *summary = json_loads(text, 0, NULL);

    if (json_integer_value(json_object_get(summary, "format")) != RESULT_FORMAT)
        return;
    for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
        cell->figures[id] = measure_read(id, summary);
    if (index % cells->variants->seeds->len == 0) {
        cell->notes = trial_notes(summary);
        cell->warnings = json_incref(json_object_get(summary, "warnings"));
    }
    if (cells->count <= MOST_CELLS_WITH_USERS &&
        (cells->variants->grids->len > 1 || cells->variants->mauis->len > 1))
        cell->users = json_incref(json_object_get(summary, "users"));
    cell->caution = g_strdup(json_string_value(json_object_get(summary, "caution")));
    cell->unread_parameters =
        g_strdup(json_string_value(json_object_get(summary, "unread_parameters")));
    cell->done = true;
}

static char *path_of(const struct cells *cells, const struct cell *cell)
{
    return g_strdup_printf("%s/%s.json", cells->folder, cell->key);
}

guint cells_collect(struct cells *cells)
{
    /* Listed first, for a network file system remembers that a name was missing. */
    g_autoptr(GDir) folder = cells->folder ? g_dir_open(cells->folder, 0, NULL) : NULL;
    g_autoptr(GHashTable) present = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint done = 0;

    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ".json"))
            g_hash_table_add(present, g_strndup(name, CELL_KEY_LENGTH));
    for (guint i = 0; i < cells->count; i++) {
        if (!cells->items[i].done && g_hash_table_contains(present, cells->items[i].key)) {
            g_autofree char *path = path_of(cells, &cells->items[i]);
            g_autofree char *text = NULL;

            if (g_file_get_contents(path, &text, NULL, NULL))
                take_summary(cells, i, text);
        }
        done += cells->items[i].done;
    }
    return done;
}

static bool is_due(const struct cell *cell)
{
    return !cell->done && !cell->passed_over;
}

/* ---- Calibrating ---- */

/* The options that decide which jobs and sites a calibration sees. */
static const char *const scope_options[] = { "from", "to", "sites-from" };

static char *scope_of(const struct variant *variant)
{
    GString *scope = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(scope_options); i++) {
        const char *value = settings_get(variant->settings, scope_options[i]);

        g_string_append_printf(scope, "%s\n", value ? value : "");
    }
    return g_string_free(scope, FALSE);
}

/* Rules that were fitted to each variant would explain its difference away. */
static struct calibration *calibrate_today(const struct cells *cells, const struct variant *variant,
                                           struct progress progress, struct error *err)
{
    const struct variant *today = cases_today(cells->variants);
    struct settings *settings = settings_create();

    settings_overlay(settings, today->settings);
    for (size_t i = 0; i < G_N_ELEMENTS(scope_options); i++)
        settings_set(settings, scope_options[i], settings_get(variant->settings, scope_options[i]),
                     NULL, NULL);

    struct calibration *calibration = calibration_create(
        cells->workload, grid_at(cells->variants, today->grid), settings, progress, err);

    settings_destroy(settings);
    return calibration;
}

int cells_calibrate(struct cells *cells, struct progress progress, struct error *err)
{
    for (guint i = 0; i < cells->count && cells->calibrate; i++) {
        const struct variant *variant = variant_of_cell(cells->variants, i);
        g_autofree char *scope = scope_of(variant);

        if (!is_due(&cells->items[i]) || g_hash_table_contains(cells->calibrations, scope))
            continue;

        struct calibration *calibration = calibrate_today(cells, variant, progress, err);

        if (!calibration)
            return -1;
        g_hash_table_insert(cells->calibrations, g_steal_pointer(&scope), calibration);
    }
    return 0;
}

/* ---- Running ---- */

struct crew {
    struct cells *cells;
    GMutex lock;
    GCond finished;
    guint next, working;
    int64_t done, total; /* in jobs, as though each replay had the whole workload's */
};

struct shift {
    struct crew *crew;
    int64_t reported;
};

static void report_jobs(const char *what, int64_t done, int64_t total, void *context)
{
    struct shift *shift = context;
    const int64_t scaled = scale_down(shift->crew->cells->workload->job_count, done, total);

    (void)what;
    g_mutex_lock(&shift->crew->lock);
    shift->crew->done += scaled - shift->reported;
    g_mutex_unlock(&shift->crew->lock);
    shift->reported = scaled;
}

/* Returns the text of summary.json, or NULL. */
static char *simulate(const struct cells *cells, guint index, const struct settings *settings,
                      struct progress progress, struct error *err)
{
    const struct variant *variant = variant_of_cell(cells->variants, index);
    g_autofree char *scope = scope_of(variant);
    struct trial trial = { cells->workload, grid_at(cells->variants, variant->grid), settings,
                           g_hash_table_lookup(cells->calibrations, scope) };

    if (!cells->recipe)
        return trial_run(&trial, progress, err);

    struct workload *drawn =
        generated_redraw(cells->recipe, seed_of_cell(cells->variants, index), trial.grid, err);

    trial.workload = drawn;

    char *text = drawn ? trial_run(&trial, progress, err) : NULL;

    workload_destroy(drawn);
    return text;
}

static int keep(const struct cells *cells, const struct cell *cell, const char *text,
                struct error *err)
{
    g_autofree char *path = cells->folder ? path_of(cells, cell) : NULL;

    return path ? whole_file_write(path, text, err) : 0;
}

static void run_cell(struct crew *crew, guint index)
{
    struct cell *cell = &crew->cells->items[index];
    struct shift shift = { crew, 0 };
    struct settings *settings = settings_of(crew->cells, index);
    struct error err = { ERR_STATE, .message = "its summary cannot be read" };
    g_autofree char *text =
        simulate(crew->cells, index, settings, (struct progress){ report_jobs, &shift }, &err);

    if (text && keep(crew->cells, cell, text, &err) == 0)
        take_summary(crew->cells, index, text);
    if (!cell->done) {
        cell->failure = g_strdup(err.message);
        cell->failure_code = err.code;
    }
    report_jobs(NULL, 1, 1, &shift);
    settings_destroy(settings);
}

static gpointer work(gpointer context)
{
    struct crew *crew = context;

    g_mutex_lock(&crew->lock);
    while (crew->next < crew->cells->count) {
        const guint index = crew->next++;

        g_mutex_unlock(&crew->lock);
        if (is_due(&crew->cells->items[index]))
            run_cell(crew, index);
        g_mutex_lock(&crew->lock);
    }
    crew->working--;
    g_cond_signal(&crew->finished);
    g_mutex_unlock(&crew->lock);
    return NULL;
}

void cells_run(struct cells *cells, guint workers, struct progress progress)
{
    struct crew crew = { .cells = cells };
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    guint due = 0;

    for (guint i = 0; i < cells->count; i++)
        due += is_due(&cells->items[i]);
    crew.total = (int64_t)due * cells->workload->job_count;
    g_mutex_init(&crew.lock);
    g_cond_init(&crew.finished);
    /* Jansson seeds its hash function at first use, which is best done on one thread. */
    json_object_seed(0);
    g_mutex_lock(&crew.lock);
    for (GThread *thread; crew.working < MIN(workers, due) &&
                          (thread = g_thread_try_new("replay", work, &crew, NULL));
         crew.working++)
        g_ptr_array_add(threads, thread);
    while (crew.working > 0) {
        g_cond_wait_until(&crew.finished, &crew.lock, g_get_monotonic_time() + PROGRESS_INTERVAL);
        if (progress.report && crew.total > 0)
            progress.report("jobs", crew.done, crew.total, progress.context);
    }
    g_mutex_unlock(&crew.lock);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    /* A login node may allow no more threads. */
    if (threads->len == 0) {
        crew.working = 1;
        work(&crew);
    }
    g_cond_clear(&crew.finished);
    g_mutex_clear(&crew.lock);
}
