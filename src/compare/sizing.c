#include "compare/sizing.h"

#include "gridfile/grid_file.h"
#include "study/resize.h"
#include "workload/read/workload_read.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Twice the nodes must gain more than this share, or they are taken to gain nothing. */
#define LEAST_GAIN 1e-3
/* A schedule may get better by chance as a node goes, so the search ends only after so many sizes
 * in a row have failed. */
#define FAILURES_BELOW 3

static int parse_number(const char *text, bool is_share, double *value, struct error *err)
{
    char *end;

    *value = g_ascii_strtod(text, &end);
    if (is_share && *end == '%') {
        *value /= 100;
        end++;
    }
    if (!g_ascii_isdigit(*text) || *end || !isfinite(*value) || (is_share && *value > 1))
        return error_set(err, ERR_USAGE, "\"%s\" is not %s", text,
                         is_share ? "a share, as 0.95 and 95% are" : "a number");
    return 0;
}

static int parse_value(struct target *target, const char *text, struct error *err)
{
    const enum measure_unit unit = measures[target->measure].unit;
    int64_t whole;

    if (unit != UNIT_SECONDS && unit != UNIT_BYTES)
        return parse_number(text, unit == UNIT_SHARE, &target->value, err);
    if ((unit == UNIT_SECONDS ? parse_time : parse_size)(text, &whole, err) < 0)
        return -1;
    target->value = (double)whole / (double)(unit == UNIT_SECONDS ? SECOND : 1);
    return 0;
}

int target_parse(struct target *target, const char *text, struct error *err)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);

    if (g_strv_length(parts) != 2)
        return error_set(err, ERR_USAGE, "\"%s\" is not MEASURE=VALUE, as p90_wait=1h is", text);
    if (measure_find(g_strstrip(parts[0]), &target->measure, err) < 0)
        return -1;
    if (target->measure == MEASURE_UTILIZATION || target->measure == MEASURE_ENERGY ||
        target->measure == MEASURE_WAIT_ERROR || target->measure == MEASURE_WAIT_DISTANCE)
        return error_set(err, ERR_USAGE, "%s does not get better with more nodes",
                         measures[target->measure].key);
    /* As replay prints it. */
    if (target->measure == MEASURE_MEAN_WAIT)
        target->measure = MEASURE_WINDOW_WAIT;
    if (parse_value(target, g_strstrip(parts[1]), err) == 0)
        return 0;
    err->code = ERR_USAGE;
    return -1;
}

const struct tried_size *sizing_find(const struct sizing *sizing, int64_t nodes)
{
    for (int32_t i = 0; i < sizing->tried.count; i++)
        if (sizing->tried.items[i].nodes == nodes)
            return &sizing->tried.items[i];
    return NULL;
}

static bool meets_targets(const struct sizing *sizing, const struct tried_size *size)
{
    for (int32_t i = 0; i < sizing->target_count; i++) {
        const struct target *target = &sizing->targets[i];
        const double figure = size->figures[target->measure];

        if (!(measures[target->measure].more_is_better ? figure >= target->value
                                                       : figure <= target->value))
            return false;
    }
    return true;
}

/* A target on rejections or deadlines says itself how many jobs may go unrun. */
static bool may_leave_jobs(const struct sizing *sizing)
{
    for (int32_t i = 0; i < sizing->target_count; i++)
        if (sizing->targets[i].measure == MEASURE_DEADLINES ||
            sizing->targets[i].measure == MEASURE_REJECTED ||
            sizing->targets[i].measure == MEASURE_UNRUN)
            return true;
    return false;
}

bool sizing_accepts(const struct sizing *sizing, const struct tried_size *size)
{
    for (int32_t i = 0; i < sizing->tried.count && !may_leave_jobs(sizing); i++)
        if (sizing->tried.items[i].figures[MEASURE_UNRUN] < size->figures[MEASURE_UNRUN])
            return false;
    return meets_targets(sizing, size);
}

/* The result lasts until the next call; NULL on failure. */
static const struct tried_size *try_size(struct sizing *sizing, int64_t nodes, struct error *err)
{
    if (sizing_find(sizing, nodes))
        return sizing_find(sizing, nodes);

    g_autofree char *change =
        g_strdup_printf("%" PRId64 "%s%s", nodes - sizing->nodes_today, sizing->like ? "@" : "",
                        sizing->like ? sizing->like : "");

    settings_set(sizing->settings, "add-nodes", change, NULL, NULL);

    const struct trial trial = { sizing->workload, sizing->grid, sizing->settings,
                                 sizing->calibration };
    g_autofree char *text = trial_run(&trial, sizing->progress, err);

    if (!text)
        return NULL;

    json_auto_t *summary = json_loads(text, 0, NULL);
    const json_t *grid = json_object_get(summary, "grid");
    const int64_t cores = json_integer_value(json_object_get(grid, "cores"));
    const int64_t grid_nodes = json_integer_value(json_object_get(grid, "nodes"));
    struct tried_size size = { .nodes = nodes,
                               .cores = cores,
                               .can_double = 2 * cores <= TOPOLOGY_MAX_CORES &&
                                             2 * grid_nodes <= TOPOLOGY_MAX_NODES };
    int32_t at = sizing->tried.count;

    for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
        size.figures[id] = measure_read(id, summary);
    if (nodes == sizing->nodes_today)
        sizing->summary_today = json_incref(summary);
    LIST_APPEND(sizing->tried, size);
    for (; at > 0 && sizing->tried.items[at - 1].nodes > nodes; at--)
        sizing->tried.items[at] = sizing->tried.items[at - 1];
    sizing->tried.items[at] = size;
    return &sizing->tried.items[at];
}

static bool gains_on(enum measure_id id, const struct tried_size *larger,
                     const struct tried_size *smaller)
{
    const double change = larger->figures[id] - smaller->figures[id];

    return (measures[id].more_is_better ? change : -change) > LEAST_GAIN * smaller->figures[id];
}

static bool gains(const struct sizing *sizing, const struct tried_size *larger,
                  const struct tried_size *smaller)
{
    bool gained = larger->figures[MEASURE_UNRUN] < smaller->figures[MEASURE_UNRUN] ||
                  gains_on(MEASURE_WINDOW_WAIT, larger, smaller);

    for (int32_t i = 0; i < sizing->target_count; i++)
        gained = gained || gains_on(sizing->targets[i].measure, larger, smaller);
    return gained;
}

/* A job of many pieces may need a node for each, and runs at no size below that. */
static bool may_be_too_narrow(const struct sizing *sizing, const struct tried_size *size)
{
    const GPtrArray *shapes = sizing->workload->shapes;

    for (guint i = 0; i < shapes->len && size->figures[MEASURE_UNRUN] > 0; i++)
        if (shape_cores(shapes->pdata[i]) > size->nodes)
            return true;
    return false;
}

/* Doubles the nodes until that is enough, or gains nothing. */
static int search_up(struct sizing *sizing, struct error *err)
{
    const struct tried_size *size = try_size(sizing, sizing->nodes_today, err);

    for (bool gained = true; size;) {
        const struct tried_size smaller = *size;

        if (!size->can_double ||
            (meets_targets(sizing, size) &&
             (size->figures[MEASURE_UNRUN] == 0 || may_leave_jobs(sizing))) ||
            (!gained && !may_be_too_narrow(sizing, size)))
            return 0;
        size = try_size(sizing, 2 * smaller.nodes, err);
        gained = size && gains(sizing, size, &smaller);
    }
    return -1;
}

/* 1 if that many will do, 0 if not, and -1 on failure. */
static int will_do(struct sizing *sizing, int64_t nodes, struct error *err)
{
    const struct tried_size *size = try_size(sizing, nodes, err);

    return size ? sizing_accepts(sizing, size) : -1;
}

static int64_t fewest_tried(const struct sizing *sizing)
{
    for (int32_t i = 0; i < sizing->tried.count; i++)
        if (sizing_accepts(sizing, &sizing->tried.items[i]))
            return sizing->tried.items[i].nodes;
    return NONE;
}

static int search_down(struct sizing *sizing, int64_t least, struct error *err)
{
    int64_t enough = fewest_tried(sizing);
    int64_t too_few = enough > sizing->nodes_today ? enough / 2 : least - 1;

    while (enough - too_few > 1) {
        const int64_t middle = too_few + (enough - too_few) / 2;
        const int verdict = will_do(sizing, middle, err);

        if (verdict < 0)
            return -1;
        *(verdict ? &enough : &too_few) = middle;
    }
    for (int64_t nodes = enough - 1; nodes >= least && nodes >= enough - FAILURES_BELOW; nodes--) {
        const int verdict = will_do(sizing, nodes, err);

        if (verdict < 0)
            return -1;
        enough = verdict ? nodes : enough;
    }
    return 0;
}

/* Sets nodes_today, and least to the fewest that leave the grid a node. */
static int count_nodes(struct sizing *sizing, int64_t *least, struct error *err)
{
    struct study *study = study_create(sizing->workload, sizing->grid, sizing->settings, err);
    struct node_change change = { .cores = NONE, .memory = NONE, .gpus = NONE };

    if (!study)
        return -1;

    const int64_t all = resize_count_nodes(study->grid, study->workload, &change);

    g_strlcpy(change.like, sizing->like ? sizing->like : "", sizeof change.like);
    sizing->nodes_today = resize_count_nodes(study->grid, study->workload, &change);
    sizing->waiting = waiting_explain(sizing->workload, sizing->settings, study);
    *least = sizing->nodes_today == all;
    study_destroy(study);
    if (sizing->nodes_today == 0)
        return error_set(err, ERR_USAGE, "no node has the name, site or property \"%s\"",
                         change.like);
    return 0;
}

static int load(struct sizing *sizing, struct error *err)
{
    sizing->settings = settings_create();
    if (sizing->grid_path) {
        sizing->grid = grid_file_read(sizing->grid_path, sizing->settings, err);
        if (!sizing->grid)
            return -1;
    }
    settings_overlay(sizing->settings, sizing->given);
    if (settings_get(sizing->settings, "add-nodes")) {
        error_set(err, ERR_USAGE, "size chooses the number itself, and --like says of which nodes");
        return settings_blame(sizing->settings, "add-nodes", err);
    }
    if (study_check(sizing->settings, err) < 0)
        return -1;
    sizing->workload = workload_read(sizing->workloads, sizing->grid, sizing->progress, err);
    if (!sizing->workload)
        return -1;
    if (sizing->calibrate)
        sizing->calibration = calibration_create(sizing->workload, sizing->grid, sizing->settings,
                                                 sizing->progress, err);
    return sizing->calibrate && !sizing->calibration ? -1 : 0;
}

static int check_figures(const struct sizing *sizing, struct error *err)
{
    const struct tried_size *largest = &sizing->tried.items[sizing->tried.count - 1];

    for (int32_t i = 0; i < sizing->target_count; i++)
        if (isnan(largest->figures[sizing->targets[i].measure]) &&
            largest->figures[MEASURE_UNRUN] == 0)
            return error_set(err, ERR_USAGE, "--target: this workload has no figure for %s",
                             measures[sizing->targets[i].measure].key);
    return 0;
}

int sizing_run(struct sizing *sizing, struct error *err)
{
    int64_t least;

    if (load(sizing, err) < 0 || count_nodes(sizing, &least, err) < 0 ||
        search_up(sizing, err) < 0 || check_figures(sizing, err) < 0 ||
        (fewest_tried(sizing) != NONE && search_down(sizing, least, err) < 0))
        return -1;
    sizing->fewest = fewest_tried(sizing);
    return 0;
}

void sizing_clear(struct sizing *sizing)
{
    json_decref(sizing->summary_today);
    LIST_FREE(sizing->tried);
    calibration_destroy(sizing->calibration);
    workload_destroy(sizing->workload);
    settings_destroy(sizing->settings);
    topology_destroy(sizing->grid);
}
