#include "compare/variants.h"

#include "contract/job_spec.h"
#include "gridfile/grid_file.h"
#include "replay/replay.h"
#include "study/study.h"

#include <string.h>

static void clear_axis(gpointer axis)
{
    g_ptr_array_unref(((struct axis *)axis)->values);
}

static void clear_grid(gpointer pointer)
{
    struct given_grid *grid = pointer;

    topology_destroy(grid->topology);
    settings_destroy(grid->settings);
}

static void free_maui(gpointer config)
{
    maui_config_unref(config);
}

static void free_variant(gpointer pointer)
{
    struct variant *variant = pointer;

    g_ptr_array_unref(variant->values);
    settings_destroy(variant->settings);
    g_free(variant->label);
    g_free(variant->refusal);
    g_free(variant->case_label);
    g_free(variant);
}

struct variants *variants_create(void)
{
    struct variants *variants = g_new(struct variants, 1);

    *variants = (struct variants){ .axes = g_array_new(FALSE, FALSE, sizeof(struct axis)),
                                   .grids = g_array_new(FALSE, FALSE, sizeof(struct given_grid)),
                                   .mauis = g_ptr_array_new_with_free_func(free_maui),
                                   .seeds = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                                   .allowed = g_ptr_array_new_with_free_func(free_variant),
                                   .left_out = g_ptr_array_new_with_free_func(free_variant) };
    g_array_set_clear_func(variants->axes, clear_axis);
    g_array_set_clear_func(variants->grids, clear_grid);
    return variants;
}

void variants_destroy(struct variants *variants)
{
    if (!variants)
        return;
    g_ptr_array_unref(variants->allowed);
    g_ptr_array_unref(variants->left_out);
    g_array_unref(variants->axes);
    g_array_unref(variants->grids);
    g_ptr_array_unref(variants->mauis);
    g_array_unref(variants->seeds);
    plugins_clear(&variants->plugins);
    g_free(variants);
}

/* ---- An option's values ---- */

static const struct choice *const *choices_of(const char *name)
{
    for (size_t i = 0; settings_option_at(i); i++)
        if (g_str_equal(settings_option_at(i)->name, name))
            return settings_option_at(i)->choices;
    return NULL;
}

static bool takes_files(const char *name)
{
    return g_str_equal(name, "grid") || g_str_equal(name, "maui");
}

static void split_argument(const struct policy_set *policies, const char *name,
                           const char *argument, GPtrArray *words)
{
    const struct choice *const *choices = policy_set_choices(policies, choices_of(name));

    /* The commas of --data and --param are their own, and so may be those of a file's name. */
    if (g_str_equal(name, "data") || g_str_equal(name, "param") ||
        (takes_files(name) && g_file_test(argument, G_FILE_TEST_EXISTS))) {
        g_ptr_array_add(words, g_strdup(argument));
        return;
    }

    g_auto(GStrv) parts = g_strsplit(argument, ",", -1);

    for (char **part = parts; *part; part++) {
        if (choices && g_ascii_strcasecmp(g_strstrip(*part), "all") == 0)
            for (size_t i = 0; choices[i]; i++)
                g_ptr_array_add(words, g_strdup(choices[i]->name));
        else if (*g_strstrip(*part))
            g_ptr_array_add(words, g_strdup(*part));
    }
}

/* Checks a value by itself, and returns the spelling by which a repeat is known; NULL if it is bad.
 */
static char *usual_spelling(const struct policy_set *policies, const char *name, const char *word,
                            struct error *err)
{
    if (takes_files(name))
        return g_strdup(word);

    struct grid_options options;

    engine_options_init(&options);
    options.policies = policies;
    if (!settings_is_workload_option(name))
        return engine_options_set(&options, name, word, err) < 0
                   ? NULL
                   : g_strdup(engine_options_get(&options, name).text);

    struct settings *alone = settings_create();
    const bool good =
        settings_set(alone, name, word, NULL, err) == 0 && study_check(alone, err) == 0;

    settings_destroy(alone);
    return good ? g_strdup(word) : NULL;
}

static int read_grids(struct variants *variants, const GPtrArray *paths, struct error *err)
{
    for (guint i = 0; i < paths->len; i++) {
        struct given_grid grid = { .settings = settings_create() };

        grid.topology = grid_file_read(paths->pdata[i], grid.settings, err);
        g_array_append_val(variants->grids, grid);
        if (!grid.topology)
            return -1;
    }
    return 0;
}

static int read_mauis(struct variants *variants, const GPtrArray *paths, struct error *err)
{
    for (guint i = 0; i < paths->len; i++) {
        struct maui_config *config = maui_config_read(paths->pdata[i], err);

        if (!config)
            return -1;
        g_ptr_array_add(variants->mauis, config);
    }
    return 0;
}

int variants_add_option(struct variants *variants, const char *name, char *const *arguments,
                        struct error *err)
{
    if (!arguments)
        return 0;

    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const bool is_seed = g_str_equal(name, "seed");

    for (; *arguments; arguments++)
        split_argument(variants->plugins.policies, name, *arguments, words);
    if (words->len == 0)
        return error_set(err, ERR_USAGE, "--%s needs a value", name);
    for (guint i = 0; i < words->len; i++) {
        char *usual = usual_spelling(variants->plugins.policies, name, words->pdata[i], err);

        if (!usual)
            return -1;
        if (g_hash_table_add(seen, usual))
            g_ptr_array_add(values,
                            g_strdup(is_seed || choices_of(name) ? usual : words->pdata[i]));
    }
    if (is_seed) {
        for (guint i = 0; i < values->len; i++)
            g_array_append_vals(variants->seeds,
                                &(int64_t){ g_ascii_strtoll(values->pdata[i], NULL, 10) }, 1);
        return 0;
    }
    g_array_append_vals(variants->axes, &(struct axis){ name, g_ptr_array_ref(values) }, 1);
    if (g_str_equal(name, "maui"))
        return read_mauis(variants, values, err);
    return g_str_equal(name, "grid") ? read_grids(variants, values, err) : 0;
}

/* ---- Their combinations ---- */

/* The value under which a what-if changes nothing; NULL for another option. */
static const char *value_today(const char *name)
{
    return g_str_equal(name, "add-nodes")      ? "0"
           : g_str_equal(name, "max-walltime") ? "none"
           : g_str_equal(name, "estimates")    ? "given"
                                               : NULL;
}

static int add_default_axis(struct variants *variants, struct error *err)
{
    for (guint i = 0; i < variants->axes->len; i++)
        if (axis_varies(variants_axis(variants, i)) ||
            g_str_equal(variants_axis(variants, i)->name, "model"))
            return 0;
    for (guint i = 0; i < variants->axes->len; i++) {
        const struct axis *axis = variants_axis(variants, i);
        const char *today = value_today(axis->name);

        if (today && g_ascii_strcasecmp(today, axis->values->pdata[0]) != 0) {
            g_ptr_array_insert(axis->values, 0, g_strdup(today));
            variants->against_today = true;
        }
    }
    if (variants->against_today)
        return 0;
    return variants_add_option(variants, "model", (char *[]){ "all", NULL }, err);
}

/* All variants share the seeds, so that they can be compared in pairs. */
static int count_out_seeds(struct variants *variants, int64_t count, struct error *err)
{
    GArray *seeds = variants->seeds;
    int64_t first = seeds->len ? g_array_index(seeds, int64_t, 0) : 1;

    if (seeds->len > 1)
        return count ? error_set(err, ERR_USAGE, "give --seeds, or a list to --seed, but not both")
                     : 0;
    if (seeds->len == 0 && variants->grids->len > 0) {
        const char *stated =
            settings_get(g_array_index(variants->grids, struct given_grid, 0).settings, "seed");

        if (stated && parse_integer(stated, 0, INT64_MAX, &first, err) < 0)
            return -1;
    }
    if (first > INT64_MAX - MAX(count - 1, 0))
        return error_set(err, ERR_USAGE, "--seeds would count past the largest seed");
    g_array_set_size(seeds, 0);
    for (int64_t i = 0; i < MAX(count, 1); i++)
        g_array_append_vals(seeds, &(int64_t){ first + i }, 1);
    return 0;
}

/* The last axis turns fastest. The grid is the first, so that options go over its attributes. */
static struct variant *variant_at(const struct variants *variants, guint number, guint count)
{
    struct variant *variant = g_new(struct variant, 1);
    GString *label = g_string_new(NULL);

    *variant = (struct variant){ .values = g_ptr_array_new(),
                                 .grid = NONE,
                                 .settings = settings_create() };
    settings_allow(variant->settings, variants->plugins.policies);
    for (guint i = 0; i < variants->axes->len; i++) {
        const struct axis *axis = variants_axis(variants, i);

        count /= axis->values->len;

        const guint index = number / count % axis->values->len;
        char *value = axis->values->pdata[index];

        g_ptr_array_add(variant->values, value);
        if (axis_varies(axis))
            g_string_append_printf(label, "%s%s %s", label->len ? ", " : "", axis->name, value);
        if (g_str_equal(axis->name, "grid")) {
            variant->grid = (int32_t)index;
            settings_overlay(variant->settings,
                             g_array_index(variants->grids, struct given_grid, index).settings);
        } else if (g_str_equal(axis->name, "maui")) {
            settings_set_maui(variant->settings, variants->mauis->pdata[index]);
        } else {
            settings_set(variant->settings, axis->name, value, NULL, NULL);
        }
    }
    if (label->len == 0)
        g_string_append(label, "the options given");
    variant->label = g_string_free(label, FALSE);
    return variant;
}

static void admit(struct variants *variants, struct variant *variant, const struct error *refusal)
{
    variant->refusal = refusal ? g_strdup(refusal->message) : NULL;
    g_ptr_array_add(refusal ? variants->left_out : variants->allowed, variant);
}

static int check_any_allowed(const struct variants *variants, struct error *err)
{
    if (variants->allowed->len > 0)
        return 0;
    return error_set(err, ERR_USAGE, "no combination is allowed: %s",
                     ((const struct variant *)variants->left_out->pdata[0])->refusal);
}

int variants_combine(struct variants *variants, int64_t seeds, struct error *err)
{
    uint64_t count = 1;

    if (add_default_axis(variants, err) < 0 || count_out_seeds(variants, seeds, err) < 0)
        return -1;
    for (guint i = 0; i < variants->axes->len; i++) {
        count *= variants_axis(variants, i)->values->len;
        if (count * variants->seeds->len > COMPARE_MAX_CELLS)
            return error_set(err, ERR_USAGE, "that is more than the limit of %d replays",
                             COMPARE_MAX_CELLS);
    }
    for (guint number = 0; number < count; number++) {
        struct variant *variant = variant_at(variants, number, (guint)count);
        struct error cause;
        const bool allowed = study_check(variant->settings, &cause) == 0;

        admit(variants, variant, allowed ? NULL : &cause);
        if (!allowed && cause.code != ERR_USAGE)
            return error_set(err, cause.code, "%s", cause.message);
    }
    return check_any_allowed(variants, err);
}

/* ---- The workload ---- */

const struct topology *variants_first_grid(const struct variants *variants)
{
    return variants->grids->len ? g_array_index(variants->grids, struct given_grid, 0).topology
                                : NULL;
}

static int check_site(const struct workload *workload, const struct topology *grid, int32_t site,
                      struct error *err)
{
    const char *name = names_text(workload->names, site);

    if (name && topology_find_site(grid, name) == NONE)
        return error_set(err, ERR_INVALID, "there is no site \"%s\", which a job names", name);
    return 0;
}

/* The reader has checked the first grid. */
static int check_names(const struct workload *workload, const struct topology *grid,
                       struct error *err)
{
    g_autofree bool *written = g_new0(bool, (gsize)names_count(workload->names) + 1);

    for (guint i = 0; i < workload->traits->len; i++)
        if (check_site(workload, grid, ((struct job_traits *)workload->traits->pdata[i])->origin,
                       err) < 0)
            return -1;
    for (int32_t i = 0; i < workload->files->count; i++)
        if (workload_file(workload, i).writer != NONE)
            written[workload_file(workload, i).name] = true;
    for (int32_t i = 0; i < workload->files->count; i++) {
        const struct workload_file file = workload_file(workload, i);
        const char *name = names_text(workload->names, file.name);

        if (check_site(workload, grid, file.site, err) < 0)
            return -1;
        if (!written[file.name] && file.size == SIZE_UNKNOWN &&
            topology_find_file(grid, name) == NONE)
            return error_set(err, ERR_INVALID, "there is no file \"%s\", which a job reads", name);
    }
    return 0;
}

int variants_meet_workload(struct variants *variants, const struct workload *workload,
                           struct error *err)
{
    for (guint i = 1; i < variants->grids->len && !workload->runs; i++)
        if (check_names(workload, g_array_index(variants->grids, struct given_grid, i).topology,
                        err) < 0)
            return error_prefix(err, "%s: ", (char *)variants_axis(variants, 0)->values->pdata[i]);

    gsize count;
    g_autofree struct variant **candidates =
        (struct variant **)g_ptr_array_steal(variants->allowed, &count);

    for (gsize i = 0; i < count; i++) {
        struct grid_options options;
        struct error cause;
        const struct replay replay = { .workload = workload, .options = &options };
        const bool allowed = settings_to_options(candidates[i]->settings, &options, &cause) == 0 &&
                             replay_check(&replay, &cause) == 0;

        admit(variants, candidates[i], allowed ? NULL : &cause);
    }
    return check_any_allowed(variants, err);
}
