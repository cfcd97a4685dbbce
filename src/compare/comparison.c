#include "compare/comparison.h"

#include "compare/cases.h"
#include "results/generated_folder.h"
#include "workload/read/workload_read.h"

#include <inttypes.h>
#include <sched.h>

#define MAX_FAILURES_SHOWN 10

static void announce(const struct comparison *comparison, const char *text)
{
    comparison->announce(text, comparison->progress.context);
}

static int load(struct comparison *comparison, struct error *err)
{
    g_autoptr(GString) fingerprint = comparison->out ? g_string_new(NULL) : NULL;

    if (comparison->out && comparison_folder_check(comparison->out, err) < 0)
        return -1;
    comparison->workload =
        workload_read_marked(comparison->workloads, variants_first_grid(comparison->variants),
                             comparison->progress, fingerprint, err);
    if (!comparison->workload ||
        variants_meet_workload(comparison->variants, comparison->workload, err) < 0 ||
        cases_assign(comparison->variants, comparison->baseline, err) < 0)
        return -1;
    if (comparison->redraw &&
        generated_recipe(comparison->workload->inputs, &comparison->recipe, err) < 0)
        return error_prefix(err, "--redraw: ");
    comparison->cells = cells_create(comparison->variants, comparison->workload);
    comparison->cells->calibrate = comparison->calibrate;
    comparison->cells->recipe = comparison->redraw ? &comparison->recipe : NULL;
    if (!fingerprint)
        return 0;

    g_autofree char *folder = comparison_folder_open(comparison->out, err);

    return folder ? cells_keep_in(comparison->cells, folder, fingerprint->str, err) : -1;
}

/* Those that this process may use, which in a batch job are not all of the machine's. */
static guint count_cores(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (guint)CPU_COUNT(&cores)
                                                           : g_get_num_processors();
}

static int run_task(struct comparison *comparison, struct error *err)
{
    if (cluster_choose_cells(comparison->cells, comparison->task_keys, err) < 0 ||
        cells_calibrate(comparison->cells, comparison->progress, err) < 0)
        return -1;
    cells_run(comparison->cells, 1, comparison->progress);
    return 0;
}

static int run_cells(struct comparison *comparison, struct error *err)
{
    if (comparison->task_keys)
        return run_task(comparison, err);

    const guint kept = cells_collect(comparison->cells);

    if (kept > 0) {
        g_autofree char *text =
            g_strdup_printf("resuming: %u of %u replays are done", kept, comparison->cells->count);

        announce(comparison, text);
    }
    if (comparison->cluster)
        return cluster_run(comparison->cluster, comparison->cells, err);
    if (cells_calibrate(comparison->cells, comparison->progress, err) < 0)
        return -1;
    cells_run(comparison->cells, comparison->workers ? comparison->workers : count_cores(),
              comparison->progress);
    return 0;
}

/* A ranking with holes would mislead, so one failure ends the command. */
static int check_cells(struct comparison *comparison, struct error *err)
{
    const struct cells *cells = comparison->cells;
    const struct cell *first = NULL;
    bool alike = true;
    guint failed = 0;

    for (guint i = 0; i < cells->count; i++) {
        if (cells->items[i].failure) {
            first = first ? first : &cells->items[i];
            alike = alike && g_str_equal(first->failure, cells->items[i].failure);
            failed++;
        }
    }
    if (!first)
        return 0;
    /* A task's last words are what the waiting command reports. */
    if (comparison->task_keys || (alike && failed == cells->count && !comparison->cluster))
        return error_set(err, first->failure_code, "%s", first->failure);
    for (guint i = 0, shown = 0; i < cells->count && shown < MAX_FAILURES_SHOWN; i++) {
        if (!cells->items[i].failure)
            continue;

        g_autofree char *text =
            g_strdup_printf("%s, seed %" PRId64 ": %s", variant_of_cell(cells->variants, i)->label,
                            seed_of_cell(cells->variants, i), cells->items[i].failure);

        announce(comparison, text);
        shown++;
    }
    return error_set(
        err, ERR_STATE, "%u of %u replays failed%s", failed, cells->count,
        comparison->out ? "; the others are kept, and the same command tries these again" : "");
}

int comparison_run(struct comparison *comparison, struct error *err)
{
    if (load(comparison, err) < 0 || run_cells(comparison, err) < 0 ||
        check_cells(comparison, err) < 0)
        return -1;
    if (comparison->task_keys)
        return 0;
    comparison->ranking = ranking_create(comparison->cells, comparison->measure);
    comparison->ranking->waiting =
        waiting_explain(comparison->workload, cases_today(comparison->variants)->settings, NULL);
    return comparison->out ? comparison_folder_finish(comparison->out, comparison->ranking, err)
                           : 0;
}

void comparison_clear(struct comparison *comparison)
{
    ranking_destroy(comparison->ranking);
    cells_destroy(comparison->cells);
    workload_destroy(comparison->workload);
}
