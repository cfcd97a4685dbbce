#include "compare/results.h"

#include "text/wording.h"

#include "compare/findings.h"
#include "text/text_table.h"
#include <math.h>

#define MAX_LEFT_OUT 20

static void add_headings(struct text_table *table, const struct ranking *ranking)
{
    const struct variants *variants = ranking->cells->variants;

    text_table_add_column(table, "rank", ALIGN_RIGHT, 0);
    for (guint i = 0; i < variants->axes->len; i++)
        if (axis_varies(variants_axis(variants, i)))
            text_table_add_column(table, variants_axis(variants, i)->name, ALIGN_LEFT, 0);
    text_table_add_column(table, measures[ranking->measure].title, ALIGN_RIGHT, 0);
    if (ranking->seeds_matter)
        text_table_add_column(table, "95% CI", ALIGN_LEFT, 0);
    text_table_add_column(table,
                          variants->has_baseline ? "against the baseline" : "against the first",
                          ALIGN_LEFT, 0);
    for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
        if (ranking_shows(ranking, id))
            text_table_add_column(table, measures[id].title, ALIGN_RIGHT, 0);
}

static void add_verdict(struct text_table *table, enum measure_id id,
                        const struct variant_standing *standing)
{
    g_autoptr(GString) text = g_string_new(verdict_name(standing->verdict));
    /* A gap between the figures of different jobs would mislead. */
    const bool has_gap = standing->verdict != VERDICT_FEWER && standing->verdict != VERDICT_MORE;

    if (has_gap && (fabs(standing->gap.mean) > 0 || standing->gap.margin > 0))
        g_string_append_printf(text, ": %s",
                               measure_describe_gap(id, fabs(standing->gap.mean)).text);
    if (has_gap && standing->gap.margin > 0)
        g_string_append_printf(text, " +/- %s",
                               measure_describe_gap(id, standing->gap.margin).text);
    text_table_add(table, text->str);
}

static void add_standing(struct text_table *table, const struct ranking *ranking,
                         const struct variant_standing *standing)
{
    const struct variants *variants = ranking->cells->variants;
    const struct estimate ranked = standing->figures[ranking->measure];
    g_autofree char *margin =
        g_strconcat("+/- ", measure_describe_gap(ranking->measure, ranked.margin).text, NULL);

    text_table_add(table, count_of(standing->rank).text);
    for (guint i = 0; i < variants->axes->len; i++)
        if (axis_varies(variants_axis(variants, i)))
            text_table_add(table, standing->variant->values->pdata[i]);
    text_table_add(table, measure_describe(ranking->measure, ranked.mean).text);
    if (ranking->seeds_matter)
        text_table_add(table, isnan(ranked.margin) ? "" : margin);
    add_verdict(table, ranking->measure, standing);
    for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
        if (ranking_shows(ranking, id))
            text_table_add(table, measure_describe(id, standing->figures[id].mean).text);
}

static void add_paragraphs(GString *out, const char *label, const GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++)
        add_line(out, i ? "" : label, "%s", (const char *)texts->pdata[i]);
}

static void add_left_out(GString *out, const GPtrArray *left_out)
{
    for (guint i = 0; i < MIN(left_out->len, MAX_LEFT_OUT); i++) {
        const struct variant *variant = left_out->pdata[i];

        add_line(out, "Left out", "%s: %s", variant->label, variant->refusal);
    }
    if (left_out->len > MAX_LEFT_OUT)
        add_line(out, "Left out", "%u more, which summary.json names",
                 left_out->len - MAX_LEFT_OUT);
}

char *comparison_table(const struct ranking *ranking)
{
    g_autoptr(GPtrArray) findings = findings_of(ranking);
    g_autoptr(GPtrArray) notes = comparison_notes(ranking);
    g_autoptr(GPtrArray) warnings = comparison_warnings(ranking);
    g_autoptr(text_table_t) table = text_table_create("");
    GString *out = g_string_new(NULL);

    add_headings(table, ranking);
    for (int32_t i = 0; i < ranking->count; i++)
        add_standing(table, ranking, &ranking->standings[i]);
    text_table_write(table, out);
    g_string_append_c(out, '\n');
    add_paragraphs(out, "Findings", findings);
    add_left_out(out, ranking->cells->variants->left_out);
    add_paragraphs(out, "Assumed", notes);
    add_paragraphs(out, "Warning", warnings);
    return g_string_free(out, FALSE);
}
