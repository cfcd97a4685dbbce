#include "compare/cases.h"

#include <string.h>

bool axis_makes_cases(const struct axis *axis)
{
    static const char *const names[] = { "load", "slack", "from", "to", "shake", NULL };

    return axis_varies(axis) && g_strv_contains(names, axis->name);
}

static char *label_case(const struct variants *variants, const struct variant *variant)
{
    GString *label = g_string_new(NULL);

    for (guint i = 0; i < variants->axes->len; i++)
        if (axis_makes_cases(variants_axis(variants, i)))
            g_string_append_printf(label, "%s%s %s", label->len ? ", " : "",
                                   variants_axis(variants, i)->name,
                                   (const char *)variant->values->pdata[i]);
    return g_string_free(label, FALSE);
}

/* The value of the axis that the word names as VALUE, NAME=VALUE or "NAME VALUE", or NULL. */
static const char *find_value(const struct axis *axis, const char *word)
{
    const size_t length = strlen(axis->name);

    if (g_str_has_prefix(word, axis->name) && (word[length] == '=' || word[length] == ' '))
        word += length + 1;
    for (int exact = 1; exact >= 0; exact--)
        for (guint i = 0; i < axis->values->len; i++)
            if ((exact ? strcmp : g_ascii_strcasecmp)(axis->values->pdata[i], word) == 0)
                return axis->values->pdata[i];
    return NULL;
}

/* wanted has a value for each axis. */
static int choose_value(const struct variants *variants, const char *word, const char **wanted,
                        struct error *err)
{
    const char *chosen = NULL;
    guint chosen_axis = 0;

    for (guint i = 0; i < variants->axes->len; i++) {
        const struct axis *axis = variants_axis(variants, i);
        const char *value =
            axis_varies(axis) && !axis_makes_cases(axis) ? find_value(axis, word) : NULL;

        if (value && chosen)
            return error_set(err, ERR_USAGE, "\"%s\" is a value of two options; write %s=%s", word,
                             axis->name, word);
        if (value) {
            chosen = value;
            chosen_axis = i;
        }
    }
    if (!chosen)
        return error_set(err, ERR_USAGE,
                         "\"%s\" is not among the values that are ranked; name one as in "
                         "discipline=easy",
                         word);
    wanted[chosen_axis] = chosen;
    return 0;
}

static int read_baseline(const struct variants *variants, const char *text, const char **wanted,
                         struct error *err)
{
    for (guint i = 0; i < variants->axes->len; i++)
        wanted[i] = variants_axis(variants, i)->values->pdata[0];
    /* A value may have commas of its own. */
    if (g_str_equal(text, BASELINE_FIRST) || choose_value(variants, text, wanted, NULL) == 0)
        return 0;

    g_auto(GStrv) words = g_strsplit(*text ? text : " ", ",", -1);

    for (char **word = words; *word; word++)
        if (choose_value(variants, g_strstrip(*word), wanted, err) < 0)
            return error_prefix(err, "--baseline: ");
    return 0;
}

static int mark_baselines(struct variants *variants, const char *text, guint cases,
                          struct error *err)
{
    g_autofree const char **wanted = g_new(const char *, variants->axes->len);

    if (read_baseline(variants, text, wanted, err) < 0)
        return -1;
    for (guint i = 0; i < variants->allowed->len; i++) {
        struct variant *variant = variants->allowed->pdata[i];

        variant->is_baseline = true;
        for (guint axis = 0; axis < variants->axes->len; axis++)
            if (!axis_makes_cases(variants_axis(variants, axis)) &&
                variant->values->pdata[axis] != wanted[axis])
                variant->is_baseline = false;
        cases -= variant->is_baseline;
    }
    variants->has_baseline = true;
    return cases == 0
               ? 0
               : error_set(err, ERR_USAGE, "the baseline is a combination that is not allowed");
}

int cases_assign(struct variants *variants, const char *baseline, struct error *err)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < variants->allowed->len; i++) {
        struct variant *variant = variants->allowed->pdata[i];

        variant->case_label = label_case(variants, variant);
        if (!g_hash_table_contains(numbers, variant->case_label))
            g_hash_table_insert(numbers, variant->case_label,
                                GUINT_TO_POINTER(g_hash_table_size(numbers)));
        variant->case_number = GPOINTER_TO_INT(g_hash_table_lookup(numbers, variant->case_label));
    }
    if (!baseline && variants->against_today)
        baseline = BASELINE_FIRST;
    return baseline ? mark_baselines(variants, baseline, g_hash_table_size(numbers), err) : 0;
}

const struct variant *cases_today(const struct variants *variants)
{
    for (guint i = 0; i < variants->allowed->len; i++)
        if (((const struct variant *)variants->allowed->pdata[i])->is_baseline)
            return variants->allowed->pdata[i];
    return variants->allowed->pdata[0];
}
