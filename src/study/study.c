#include "study/study.h"

#include "base/array.h"
#include "contract/job_spec.h"
#include "study/data_files.h"
#include "study/infer_grid.h"
#include "study/job_changes.h"
#include "study/log_grid.h"
#include "study/log_shapes.h"
#include "study/origins.h"
#include "study/resize.h"
#include "study/stray_names.h"

#define ARCHIVE_SITE "archive"
#define MAX_INPUTS 300000000

struct choices {
    int64_t load, slack; /* factors; slack is 0 for none */
    bool has_data, as_recorded;
    struct data_spec data;
    int64_t seed;
    int64_t estimate;   /* a factor; 0 to keep the walltimes */
    int64_t cap, shake; /* times; NEVER and 0 for none */
    struct node_change nodes;
};

struct owned_study {
    struct study study; /* first, so that the two convert */
    const struct workload *base;
    /* Begins as a shallow copy of the base, and owns the members that it has replaced. */
    struct workload view;
    struct topology *own_grid, *resized_grid;
};

static int read_factor(const struct settings *settings, const char *name, int64_t *factor,
                       struct error *err)
{
    const char *text = settings_get(settings, name);

    return text && parse_factor(text, factor, err) < 0 ? settings_blame(settings, name, err) : 0;
}

static int read_time(const struct settings *settings, const char *name, int64_t *time,
                     struct error *err)
{
    const char *text = settings_get(settings, name);

    if (!text || g_ascii_strcasecmp(text, "none") == 0)
        return 0;
    return parse_time(text, time, err) < 0 ? settings_blame(settings, name, err) : 0;
}

static int read_estimate(const struct settings *settings, int64_t *estimate, struct error *err)
{
    const char *text = settings_get(settings, "estimates");

    if (!text || g_ascii_strcasecmp(text, "given") == 0)
        return 0;
    *estimate = FACTOR_ONE;
    if (g_ascii_strcasecmp(text, "exact") == 0 ||
        (parse_factor(text, estimate, NULL) == 0 && *estimate >= FACTOR_ONE))
        return 0;
    error_set(err, ERR_USAGE, "\"%s\" is not exact, given or a number of at least 1", text);
    return settings_blame(settings, "estimates", err);
}

static int read_what_ifs(const struct settings *settings, struct choices *choices,
                         struct error *err)
{
    const char *nodes = settings_get(settings, "add-nodes");

    choices->cap = NEVER;
    if (nodes && node_change_parse(&choices->nodes, nodes, err) < 0)
        return settings_blame(settings, "add-nodes", err);
    if (read_estimate(settings, &choices->estimate, err) < 0 ||
        read_time(settings, "max-walltime", &choices->cap, err) < 0 ||
        read_time(settings, "shake", &choices->shake, err) < 0)
        return -1;
    if (choices->cap == 0) {
        error_set(err, ERR_USAGE, "the cap must be above 0");
        return settings_blame(settings, "max-walltime", err);
    }
    if (choices->shake && choices->as_recorded) {
        error_set(err, ERR_USAGE, "the discipline \"recorded\" needs the recorded arrivals");
        return settings_blame(settings, "shake", err);
    }
    return 0;
}

static int read_choices(const struct settings *settings, struct choices *choices, struct error *err)
{
    const char *data = settings_get(settings, "data");
    struct grid_options options;

    *choices = (struct choices){ .load = FACTOR_ONE, .has_data = data != NULL };
    if (settings_to_options(settings, &options, err) < 0 ||
        read_factor(settings, "load", &choices->load, err) < 0 ||
        read_factor(settings, "slack", &choices->slack, err) < 0)
        return -1;
    choices->seed = options.seed;
    choices->as_recorded = g_str_equal(engine_options_get(&options, "discipline").text, "recorded");
    if (data && data_spec_parse(&choices->data, data, err) < 0)
        return settings_blame(settings, "data", err);
    if (choices->load != FACTOR_ONE && choices->as_recorded) {
        error_set(err, ERR_USAGE, "the discipline \"recorded\" needs the recorded arrivals");
        return settings_blame(settings, "load", err);
    }
    return read_what_ifs(settings, choices, err);
}

int study_check(const struct settings *settings, struct error *err)
{
    struct choices choices;

    return read_choices(settings, &choices, err);
}

/* The number of a name, in a list that is then the view's own. */
static int32_t add_name(struct owned_study *owned, const char *name)
{
    const struct names *base = owned->base->names;

    if (owned->view.names == base) {
        owned->view.names = names_create();
        for (int32_t i = 0; i < names_count(base); i++)
            names_add(owned->view.names, names_text(base, i));
    }
    return names_add(owned->view.names, name);
}

static int set_origins(struct owned_study *owned, const struct settings *settings,
                       struct error *err)
{
    g_autoptr(GPtrArray) sites = NULL;
    g_autoptr(GString) how = g_string_new(NULL);

    if (origins_choose(owned->base, owned->study.grid, settings_get(settings, "sites-from"), &sites,
                       how, err) < 0)
        return settings_blame(settings, "sites-from", err);
    if (!sites)
        return 0;
    owned->view.traits = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < sites->len; i++) {
        struct job_traits *traits = g_memdup2(owned->base->traits->pdata[i], sizeof *traits);

        if (sites->pdata[i])
            traits->origin = add_name(owned, sites->pdata[i]);
        g_ptr_array_add(owned->view.traits, traits);
    }
    owned->study.invented.origins = g_strdup(how->str);
    return 0;
}

/* ---- The grid ---- */

static void equip_for_data(struct topology *grid, struct data_spec *data, int64_t seed,
                           GString *how)
{
    /* Files at the only site would never move. */
    if (data->masters == MASTERS_UNSTATED && grid->site_count == 1)
        data->masters = MASTERS_ROOT;
    if (data->masters == MASTERS_ROOT) {
        g_autoptr(GString) name = g_string_new(ARCHIVE_SITE);

        while (topology_add_site(grid, name->str, NULL) < 0)
            g_string_append_c(name, '_');
    }

    const struct fabric fabric = data_files_fabric(data, grid->site_count, seed);

    fabric_add_storage(grid, &fabric);
    fabric_add_star(grid, &fabric);
    g_string_append(how, "; invented: ");
    fabric_describe(&fabric, how);
}

static int infer(struct owned_study *owned, struct choices *choices, struct error *err)
{
    g_autoptr(GString) how = g_string_new(NULL);

    owned->own_grid = infer_grid(&owned->view, choices->as_recorded, how, err);
    if (!owned->own_grid)
        return -1;
    if (choices->has_data)
        equip_for_data(owned->own_grid, &choices->data, choices->seed, how);
    else
        infer_unlimited_fabric(owned->own_grid, &owned->view, how);
    if (owned->view.format == WORKLOAD_TABLE || owned->view.format == WORKLOAD_WORKFLOW)
        g_string_append(how, "; give a real grid with --grid");
    owned->study.grid = owned->own_grid;
    owned->study.invented.grid = g_strdup(how->str);
    return 0;
}

/* Gives the grid that was given what it does not describe, as far as the log shows that. */
static void complete(struct owned_study *owned)
{
    g_autoptr(GString) how = g_string_new(NULL);

    owned->own_grid = log_grid_complete(owned->study.grid, &owned->view, how);
    if (!owned->own_grid)
        return;
    owned->study.grid = owned->own_grid;
    owned->study.invented.grid = g_strdup(how->str);
}

/* A rule for a name that no job has is probably misspelt. */
static bool priorities_replace_order(const struct topology *grid, const struct settings *settings)
{
    const char *order = settings_get(settings, "order");
    const char *discipline = settings_get(settings, "discipline");
    const struct site_policy *policy = grid->rules.policy;

    return order && g_ascii_strcasecmp(order, "fifo") != 0 &&
           ((discipline && g_ascii_strcasecmp(discipline, "maui") == 0) ||
            (policy && policy->priority.stated && !policy->priority.fitted));
}

static void warn_of_idle_rules(struct owned_study *owned, const struct settings *settings)
{
    g_autofree char *strays = stray_names_warning(
        owned->study.grid, &owned->view, settings_maui(settings) ? "the site policy" : "the grid");
    const bool replaced = priorities_replace_order(owned->study.grid, settings);

    if (!strays && !replaced)
        return;
    owned->view.warnings = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < owned->base->warnings->len; i++)
        g_ptr_array_add(owned->view.warnings, g_strdup(owned->base->warnings->pdata[i]));
    if (strays)
        workload_warn(&owned->view, "%s", strays);
    if (replaced)
        workload_warn(&owned->view,
                      "--order is ignored, because the site policy's priorities order the queue");
}

/* Jobs stay on their server's cluster, unless the user asks for another placement or a study. */
static void fit_requests(struct owned_study *owned, const struct settings *settings,
                         const struct choices *choices, bool given)
{
    const bool is_log = owned->view.format == WORKLOAD_LOG;
    const char *key = settings_get(settings, "sites-from");
    const char *placement = settings_get(settings, "placement");
    const struct log_shape_rules rules = {
        .given = given,
        .at_home = is_log && !key && !choices->slack && !choices->has_data &&
                   (!placement || g_ascii_strcasecmp(placement, HOME_PLACEMENT) == 0),
        .any_partition = is_log && key && g_ascii_strcasecmp(key, "partition") == 0,
    };

    owned->study.at_home = log_shapes_fit(&owned->view, owned->base, owned->study.grid, rules);
}

/* A generated table names synthetic files itself. */
static int check_own_inputs(const struct study *study, struct error *err)
{
    for (int32_t i = 0; i < study->workload->files->count; i++) {
        const struct workload_file file = workload_file(study->workload, i);
        const char *name = names_text(study->workload->names, file.name);

        if (file.size == SIZE_UNKNOWN && topology_find_file(study->grid, name) == NONE)
            return error_set(err, ERR_USAGE, "a row reads %s, which is not among these files",
                             name);
    }
    return 0;
}

static bool has_own_inputs(const struct workload *workload)
{
    for (int32_t row = 0; workload->needs && row < workload->job_count; row++)
        if (workload_needs(workload, row).inputs.count > 0)
            return true;
    return false;
}

static int place_files(struct owned_study *owned, const struct choices *choices, bool given,
                       struct error *err)
{
    const struct data_spec *data = &choices->data;
    g_autoptr(GString) how = g_string_new(NULL);

    data_spec_describe(data, how);
    if (has_own_inputs(owned->study.workload))
        g_string_append(how, ", beside the inputs that the workload gives it");
    g_string_append(how, "; ");
    if (data->masters == MASTERS_UNSTATED &&
        data_files_present(owned->study.grid, data, choices->seed)) {
        g_string_append(how, "the master copies are where the grid file has them");
    } else {
        if (given) {
            struct topology *copy = topology_copy(owned->study.grid, data_file_is_synthetic);

            topology_destroy(owned->own_grid);
            owned->study.grid = owned->own_grid = copy;
        }
        if (data_files_place(owned->own_grid, data, choices->seed, how, err) < 0)
            return -1;
    }
    if (given && data->fabric_stated)
        g_string_append(how, "; links and storage are the grid file's, and not those of --data");
    owned->study.invented.inputs = g_strdup(how->str);
    return check_own_inputs(&owned->study, err);
}

/* ---- The jobs ---- */

static struct job_needs *own_needs(struct owned_study *owned, int32_t row)
{
    const struct workload *base = owned->base;

    if (owned->view.needs == base->needs)
        owned->view.needs = base->needs ? compact_copy(base->needs) : workload_empty_needs(base);
    return compact_edit(owned->view.needs, row);
}

static void own_copy(struct compact **own, const struct compact *base)
{
    if (*own == base)
        *own = compact_copy(base);
}

static void shake(struct owned_study *owned, const struct choices *choices)
{
    own_copy(&owned->view.jobs, owned->base->jobs);
    own_copy(&owned->view.runs, owned->base->runs);
    own_copy(&owned->view.needs, owned->base->needs);
    jobs_shake(&owned->view, &owned->study.window, choices->shake, choices->seed);
    owned->study.invented.shake = g_strdup_printf("each submission is moved at random by up to %s",
                                                  describe_time(choices->shake).text);
}

/* Time is stretched from the window's start. What was before --to stays before it. */
static int64_t stretch(const struct window *window, int64_t load, int64_t time)
{
    if (time <= window->start || time == NEVER)
        return time;

    const int64_t offset =
        (time < window->to ? scale_down : scale_up)(time - window->start, FACTOR_ONE, load);

    return window->start + MIN(offset, 2 * TIME_MAX);
}

/* They keep their lengths, as their jobs do. */
static void move_reservations(struct workload *view, const struct window *window, int64_t load)
{
    view->reservations.items =
        g_memdup2(view->reservations.items,
                  (gsize)view->reservations.count * sizeof *view->reservations.items);
    for (int32_t i = 0; i < view->reservations.count; i++) {
        struct logged_reservation *held = &view->reservations.items[i];

        held->end += stretch(window, load, held->start) - held->start;
        held->start = stretch(window, load, held->start);
        held->imposed = stretch(window, load, held->imposed);
    }
}

static int change_load(struct owned_study *owned, int64_t load, struct error *err)
{
    const struct window window = owned->study.window;
    struct workload *view = &owned->view;

    view->end = stretch(&window, load, view->end);
    if (view->end > TIME_MAX)
        return error_set(err, ERR_LIMIT, "the workload would last more than %s",
                         describe_time(TIME_MAX).text);
    view->retimed = true;
    view->load = load;
    view->jobs = compact_copy(view->jobs);
    view->runs = compact_copy(view->runs);
    view->skipped.capacity = view->skipped.count;
    view->skipped.items =
        g_memdup2(view->skipped.items, (gsize)view->skipped.count * sizeof *view->skipped.items);
    for (int32_t row = 0; row < view->job_count; row++) {
        struct workload_job *job = compact_edit(view->jobs, row);
        const int64_t shift = stretch(&window, load, job->submit) - job->submit;

        job->submit += shift;
        if (view->needs && workload_needs(view, row).deadline != NEVER)
            own_needs(owned, row)->deadline += shift;
        if (!view->runs)
            continue;

        struct recorded_run *run = compact_edit(view->runs, row);
        const int64_t eligible = stretch(&window, load, run->eligible);

        if (run->start != NEVER)
            run->start += eligible - run->eligible;
        run->eligible = eligible;
    }
    for (int32_t i = 0; i < view->skipped.count; i++)
        view->skipped.items[i].time = stretch(&window, load, view->skipped.items[i].time);
    move_reservations(view, &window, load);
    owned->study.window.to = stretch(&window, load, window.to);
    owned->study.window.end = stretch(&window, load, window.end);
    owned->study.invented.arrivals =
        g_strdup_printf("the gaps between arrivals are divided by %s", format_seconds(load).text);
    return 0;
}

/* Background jobs, those of reservations, runs in several parts and those under way as the window
 * began stay as they were recorded. */
static bool is_studied(const struct study *study, int32_t row)
{
    const struct workload *workload = study->workload;

    return window_has_job(&study->window, workload, row) &&
           !workload_traits(workload, row)->background && !workload_is_reserved(workload, row) &&
           workload_last_part(workload, row) == row &&
           !(workload->runs && workload_run(workload, row).start < study->window.start);
}

static void set_deadlines(struct owned_study *owned, int64_t slack)
{
    const struct workload *view = &owned->view;

    for (int32_t row = 0; row < view->job_count; row++)
        if (is_studied(&owned->study, row))
            own_needs(owned, row)->deadline =
                MAX(workload_eligible(view, row), owned->study.window.start) +
                MIN(scale_up(workload_job(view, row).walltime, slack, FACTOR_ONE), TIME_MAX);
    owned->study.invented.deadlines = g_strdup_printf(
        "each job must end within %s times its walltime", format_seconds(slack).text);
}

static int add_inputs(struct owned_study *owned, const struct choices *choices, struct error *err)
{
    const struct workload *base = owned->base;
    struct workload *view = &owned->view;
    const int32_t per_job = choices->data.per_job;

    if (2 * (int64_t)base->files->count + (int64_t)base->job_count * per_job > MAX_INPUTS)
        return error_set(err, ERR_LIMIT, "the jobs may have at most %d inputs in all", MAX_INPUTS);

    g_autofree int32_t *names = g_new(int32_t, (gsize)choices->data.files);
    int32_t ranks[DATA_MAX_PER_JOB];
    struct popularity popularity;

    for (int32_t rank = 0; rank < choices->data.files; rank++)
        names[rank] = add_name(owned, data_file_name(rank).text);
    view->files = compact_copy(base->files);
    popularity_init(&popularity, &choices->data, choices->seed);
    for (int32_t row = 0; row < view->job_count; row++) {
        /* Every row draws, so that a job reads the same files in any window. */
        popularity_draw(&popularity, ranks);
        if (!is_studied(&owned->study, row))
            continue;

        struct slice *inputs = &own_needs(owned, row)->inputs;
        const struct slice own = *inputs;

        *inputs = (struct slice){ view->files->count, own.count + per_job };
        for (int32_t i = 0; i < own.count; i++) {
            const struct workload_file file = workload_file(base, own.first + i);

            compact_append(view->files, &file);
        }
        for (int32_t i = 0; i < per_job; i++) {
            const struct workload_file file = { SIZE_UNKNOWN, names[ranks[i]], NONE, NONE };

            compact_append(view->files, &file);
        }
    }
    popularity_clear(&popularity);
    return 0;
}

static void impose_policy(struct owned_study *owned, const struct maui_config *config)
{
    if (!owned->own_grid)
        owned->study.grid = owned->own_grid = topology_copy(owned->study.grid, NULL);
    owned->study.invented.policy = maui_config_note(config, owned->own_grid);
    maui_policy_impose(config->policy, owned->own_grid);
}

/* The grid is inferred before the load changes, or it would grow with the load. */
static int prepare(struct owned_study *owned, const struct settings *settings, struct error *err)
{
    const bool given = owned->study.grid;
    struct choices choices;

    if (read_choices(settings, &choices, err) < 0 ||
        window_choose(&owned->study.window, owned->base, settings, err) < 0 ||
        set_origins(owned, settings, err) < 0 || (!given && infer(owned, &choices, err) < 0))
        return -1;
    if (owned->view.format == WORKLOAD_LOG && given)
        complete(owned);
    if (owned->view.format == WORKLOAD_LOG || owned->view.format == WORKLOAD_SWF)
        fit_requests(owned, settings, &choices, given);
    if (choices.load != FACTOR_ONE && change_load(owned, choices.load, err) < 0)
        return settings_blame(settings, "load", err);
    if (choices.shake)
        shake(owned, &choices);
    if (choices.slack)
        set_deadlines(owned, choices.slack);
    /* After the deadlines, so that those are the same whatever becomes of the walltimes. */
    if (choices.estimate || choices.cap != NEVER) {
        own_copy(&owned->view.jobs, owned->base->jobs);
        owned->study.invented.walltimes = jobs_change_walltimes(&owned->view, &owned->study.window,
                                                                choices.estimate, choices.cap);
    }
    if (choices.has_data &&
        (place_files(owned, &choices, given, err) < 0 || add_inputs(owned, &choices, err) < 0))
        return settings_blame(settings, "data", err);
    if (settings_maui(settings))
        impose_policy(owned, settings_maui(settings));
    warn_of_idle_rules(owned, settings);
    owned->study.is_plain = !given && !choices.as_recorded && !owned->view.retimed &&
                            !choices.has_data && !settings_get(settings, "sites-from");
    return 0;
}

struct study *study_create(const struct workload *workload, const struct topology *grid,
                           const struct settings *settings, struct error *err)
{
    struct owned_study *owned = g_new(struct owned_study, 1);

    *owned = (struct owned_study){ .study = { .workload = &owned->view, .grid = grid },
                                   .base = workload,
                                   .view = *workload };
    if (prepare(owned, settings, err) == 0)
        return &owned->study;
    study_destroy(&owned->study);
    return NULL;
}

const struct topology *study_resize(struct study *study, const struct topology *grid,
                                    const struct settings *settings, struct error *err)
{
    struct owned_study *owned = (struct owned_study *)study;
    g_autoptr(GString) how = g_string_new(NULL);
    struct choices choices;

    if (read_choices(settings, &choices, err) < 0)
        return NULL;
    if (choices.nodes.count == 0)
        return grid;
    owned->resized_grid = resize_grid(grid, study->workload, &choices.nodes, how, err);
    if (owned->resized_grid)
        study->invented.nodes = g_strdup(how->str);
    else
        settings_blame(settings, "add-nodes", err);
    return owned->resized_grid;
}

static void free_if_replaced(struct compact *own, const struct compact *base)
{
    if (own != base)
        compact_destroy(own);
}

void study_destroy(struct study *study)
{
    struct owned_study *owned = (struct owned_study *)study;

    if (!study)
        return;
    free_if_replaced(owned->view.jobs, owned->base->jobs);
    free_if_replaced(owned->view.runs, owned->base->runs);
    free_if_replaced(owned->view.needs, owned->base->needs);
    free_if_replaced(owned->view.files, owned->base->files);
    if (owned->view.skipped.items != owned->base->skipped.items)
        g_free(owned->view.skipped.items);
    if (owned->view.reservations.items != owned->base->reservations.items)
        g_free(owned->view.reservations.items);
    if (owned->view.names != owned->base->names)
        names_destroy(owned->view.names);
    if (owned->view.traits != owned->base->traits)
        g_ptr_array_unref(owned->view.traits);
    if (owned->view.shapes != owned->base->shapes)
        g_ptr_array_unref(owned->view.shapes);
    if (owned->view.warnings != owned->base->warnings)
        g_ptr_array_unref(owned->view.warnings);
    if (owned->view.unused != owned->base->unused)
        g_tree_destroy(owned->view.unused);
    if (owned->view.order != owned->base->order)
        g_free(owned->view.order);
    topology_destroy(owned->resized_grid);
    topology_destroy(owned->own_grid);
    g_free(study->invented.nodes);
    g_free(study->invented.shake);
    g_free(study->invented.walltimes);
    g_free(study->invented.policy);
    g_free(study->invented.grid);
    g_free(study->invented.origins);
    g_free(study->invented.arrivals);
    g_free(study->invented.deadlines);
    g_free(study->invented.inputs);
    g_free(owned);
}
