#include "compare/results.h"

#include "text/wording.h"

#include "compare/findings.h"
#include <math.h>
#include <string.h>

#define MAX_LEFT_OUT 20

struct column {
    GPtrArray *cells; /* of text; the heading first */
    bool numeric;
    glong width;
};

struct table {
    GArray *columns;
    guint next; /* the column that takes the next cell */
};

static void clear_column(gpointer column)
{
    g_ptr_array_unref(((struct column *)column)->cells);
}

static void add_cell(struct table *table, const char *text)
{
    struct column *column = &g_array_index(table->columns, struct column, table->next);
    char *plain = g_utf8_make_valid(text, -1);

    for (char *p = plain; *p; p++)
        if (g_ascii_iscntrl(*p))
            *p = '?';
    g_ptr_array_add(column->cells, plain);
    column->width = MAX(column->width, g_utf8_strlen(plain, -1));
    table->next = (table->next + 1) % table->columns->len;
}

static void add_column(struct table *table, const char *heading, bool numeric)
{
    const struct column column = { g_ptr_array_new_with_free_func(g_free), numeric, 0 };

    table->next = table->columns->len;
    g_array_append_val(table->columns, column);
    add_cell(table, heading);
}

static void add_headings(struct table *table, const struct ranking *ranking)
{
    const struct variants *variants = ranking->cells->variants;

    add_column(table, "rank", true);
    for (guint i = 0; i < variants->axes->len; i++)
        if (axis_varies(variants_axis(variants, i)))
            add_column(table, variants_axis(variants, i)->name, false);
    add_column(table, measures[ranking->measure].title, true);
    if (ranking->seeds_matter)
        add_column(table, "95% CI", false);
    add_column(table, "against the first", false);
    for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
        if (ranking_shows(ranking, id))
            add_column(table, measures[id].title, true);
}

static void add_verdict(struct table *table, enum measure_id id, const struct standing *standing)
{
    g_autoptr(GString) text = g_string_new(verdict_name(standing->verdict));

    if (standing->gap.mean > 0 || standing->gap.margin > 0)
        g_string_append_printf(text, ": %s", measure_describe_gap(id, standing->gap.mean).text);
    if (standing->gap.margin > 0)
        g_string_append_printf(text, " +/- %s",
                               measure_describe_gap(id, standing->gap.margin).text);
    add_cell(table, text->str);
}

static void add_standing(struct table *table, const struct ranking *ranking,
                         const struct standing *standing)
{
    const struct variants *variants = ranking->cells->variants;
    const struct estimate ranked = standing->figures[ranking->measure];
    g_autofree char *margin =
        g_strconcat("+/- ", measure_describe_gap(ranking->measure, ranked.margin).text, NULL);

    add_cell(table, count_of(standing->rank).text);
    for (guint i = 0; i < variants->axes->len; i++)
        if (axis_varies(variants_axis(variants, i)))
            add_cell(table, standing->variant->values->pdata[i]);
    add_cell(table, measure_describe(ranking->measure, ranked.mean).text);
    if (ranking->seeds_matter)
        add_cell(table, isnan(ranked.margin) ? "" : margin);
    add_verdict(table, ranking->measure, standing);
    for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
        if (ranking_shows(ranking, id))
            add_cell(table, measure_describe(id, standing->figures[id].mean).text);
}

static void print_row(GString *out, const struct table *table, guint row)
{
    for (guint i = 0; i < table->columns->len; i++) {
        const struct column *column = &g_array_index(table->columns, struct column, i);
        const char *text = column->cells->pdata[row];
        const int padding = (int)(column->width - g_utf8_strlen(text, -1));

        g_string_append_printf(out, "%*s%s%*s", column->numeric ? padding : 0, "", text,
                               column->numeric ? 2 : padding + 2, "");
    }
    while (out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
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
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(struct column));
    g_autoptr(GPtrArray) notes = comparison_notes(ranking);
    struct table table = { columns, 0 };
    GString *out = g_string_new(NULL);

    g_array_set_clear_func(columns, clear_column);
    add_headings(&table, ranking);
    for (int32_t i = 0; i < ranking->count; i++)
        add_standing(&table, ranking, &ranking->standings[i]);
    for (guint row = 0; row <= (guint)ranking->count; row++)
        print_row(out, &table, row);
    g_string_append_c(out, '\n');
    add_paragraphs(out, "Findings", findings);
    add_left_out(out, ranking->cells->variants->left_out);
    add_paragraphs(out, "Assumed", notes);
    add_paragraphs(out, "Warning", ranking->cells->workload->warnings);
    return g_string_free(out, FALSE);
}
