#include "compare/results.h"
#include "results/cells.h"

#include "results/replay_report.h"
#include "results/result_rows.h"
#include "results/waiting_report.h"
#include "text/json_values.h"
#include "text/wording.h"

#include "compare/cases.h"
#include "compare/findings.h"
#include <inttypes.h>
#include <math.h>

#define MAX_NOTES 12

GPtrArray *comparison_notes(const struct ranking *ranking)
{
    GPtrArray *notes = g_ptr_array_new();

    for (guint i = 0; i < ranking->cells->count; i += (guint)ranking->seeds) {
        const char *key;
        json_t *note;

        json_object_foreach(ranking->cells->items[i].notes, key, note)
        {
            const char *text = json_string_value(note);

            if (text && notes->len < MAX_NOTES &&
                !g_ptr_array_find_with_equal_func(notes, text, g_str_equal, NULL))
                g_ptr_array_add(notes, (char *)text);
        }
    }
    return notes;
}

GPtrArray *comparison_warnings(const struct ranking *ranking)
{
    const GPtrArray *common = ranking->cells->workload->warnings;
    GPtrArray *warnings = g_ptr_array_new();

    g_ptr_array_extend(warnings, (GPtrArray *)common, NULL, NULL);
    for (guint i = 0; i < ranking->cells->count; i += (guint)ranking->seeds) {
        const json_t *own = ranking->cells->items[i].warnings;

        /* A replay's warnings begin with its workload's. */
        for (size_t j = common->len; j < json_array_size(own); j++) {
            const char *text = json_string_value(json_array_get(own, j));

            if (text && warnings->len < common->len + MAX_NOTES &&
                !g_ptr_array_find_with_equal_func(warnings, text, g_str_equal, NULL))
                g_ptr_array_add(warnings, (char *)text);
        }
    }
    return warnings;
}

/* ---- compare.csv ---- */

static void add_figure(GString *out, double value)
{
    g_string_append_printf(out, "%s,", isnan(value) ? "" : decimal("%.15g", value).text);
}

/* The columns of a release keep their places, so later measures follow the verdict. */
#define FIRST_AFTER_VERDICT MEASURE_HIT_RATIO

static void end_row(GString *out)
{
    out->str[out->len - 1] = '\n';
}

static void add_row(GString *out, const struct ranking *ranking,
                    const struct variant_standing *standing, int32_t seed)
{
    g_string_append_printf(out, "%d,", standing->rank);
    cell_text(out, standing->variant->label);
    for (guint i = 0; i < standing->variant->values->len; i++)
        cell_text(out, standing->variant->values->pdata[i]);
    g_string_append_printf(out, "%" PRId64 ",",
                           seed_of_cell(ranking->cells->variants, (guint)seed));
    for (enum measure_id id = 0; id < FIRST_AFTER_VERDICT; id++)
        add_figure(out, standing->cells[seed].figures[id]);
    cell_text(out, measures[ranking->measure].key);
    add_figure(out, standing->figures[ranking->measure].mean);
    add_figure(out, standing->figures[ranking->measure].margin);
    add_figure(out, standing->gap.mean);
    add_figure(out, standing->gap.margin);
    cell_text(out, verdict_name(standing->verdict));
    for (enum measure_id id = FIRST_AFTER_VERDICT; id < MEASURE_COUNT; id++)
        add_figure(out, standing->cells[seed].figures[id]);
    end_row(out);
}

char *comparison_csv(const struct ranking *ranking)
{
    const struct variants *variants = ranking->cells->variants;
    GString *out = g_string_new(COMPARISON_CSV_OPENING);

    for (guint i = 0; i < variants->axes->len; i++)
        cell_text(out, variants_axis(variants, i)->name);
    cell_text(out, "seed");
    for (enum measure_id id = 0; id < FIRST_AFTER_VERDICT; id++)
        cell_text(out, measures[id].key);
    g_string_append(out, "ranked_by,mean,ci95,gap,gap_ci95,verdict,");
    for (enum measure_id id = FIRST_AFTER_VERDICT; id < MEASURE_COUNT; id++)
        cell_text(out, measures[id].key);
    end_row(out);
    for (int32_t i = 0; i < ranking->count; i++)
        for (int32_t seed = 0; seed < ranking->seeds; seed++)
            add_row(out, ranking, &ranking->standings[i], seed);
    return g_string_free(out, FALSE);
}

/* ---- summary.json ---- */

static json_t *figure(double value)
{
    return isnan(value) ? json_null() : json_real(value);
}

static json_t *estimate_json(struct estimate estimate)
{
    return json_pack("{so so}", "mean", figure(estimate.mean), "ci95", figure(estimate.margin));
}

static json_t *texts_json(const GPtrArray *texts)
{
    json_t *list = json_array();

    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(list, text_to_json(texts->pdata[i]));
    return list;
}

static json_t *variant_json(const struct variants *variants, const struct variant *variant)
{
    json_t *options = json_object();

    for (guint i = 0; i < variants->axes->len; i++)
        json_object_set_new(options, variants_axis(variants, i)->name,
                            text_to_json(variant->values->pdata[i]));
    return json_pack("{so so so*}", "combination", text_to_json(variant->label), "options", options,
                     "reason", variant->refusal ? text_to_json(variant->refusal) : NULL);
}

static json_t *standing_json(const struct ranking *ranking, const struct variant_standing *standing)
{
    json_t *object = variant_json(ranking->cells->variants, standing->variant);
    json_t *figures = json_object();

    for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
        json_object_set_new(figures, measures[id].key, estimate_json(standing->figures[id]));
    json_object_update_new(
        object, json_pack("{so si ss so so}", "case", text_to_json(standing->variant->case_label),
                          "rank", standing->rank, "verdict", verdict_name(standing->verdict), "gap",
                          estimate_json(standing->gap), "figures", figures));
    return object;
}

char *comparison_json(const struct ranking *ranking)
{
    g_autoptr(GPtrArray) findings = findings_of(ranking);
    const struct variants *variants = ranking->cells->variants;
    g_autoptr(GPtrArray) notes = comparison_notes(ranking);
    g_autoptr(GPtrArray) warnings = comparison_warnings(ranking);
    json_t *seeds = json_array();
    json_t *standings = json_array();
    json_t *left_out = json_array();

    for (guint i = 0; i < variants->seeds->len; i++)
        json_array_append_new(seeds, json_integer(seed_of_cell(variants, i)));
    for (int32_t i = 0; i < ranking->count; i++)
        json_array_append_new(standings, standing_json(ranking, &ranking->standings[i]));
    for (guint i = 0; i < variants->left_out->len; i++)
        json_array_append_new(left_out, variant_json(variants, variants->left_out->pdata[i]));

    json_auto_t *root =
        json_pack("{si ss so so so so so so}", "comparison", COMPARISON_FORMAT, "ranked_by",
                  measures[ranking->measure].key, "findings", texts_json(findings), "seeds", seeds,
                  "ranking", standings, "left_out", left_out, "invented", texts_json(notes),
                  "warnings", texts_json(warnings));

    json_object_set_new(
        root, "inputs",
        json_pack("{so}", "workload", summary_json_input_names(ranking->cells->workload)));
    json_object_set_new(root, "comparisons", json_integer(ranking->comparisons));
    json_object_set_new(root, "baseline",
                        text_to_json(variants->has_baseline ? cases_today(variants)->label : NULL));
    waiting_put_causes(root, &ranking->waiting);

    g_autofree char *text = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(15));

    return g_strconcat(text, "\n", NULL);
}
