#include "batch/attributes/attribute_table.h"

#include "batch/attributes/custom_resources.h"
#include "lib/base/pbs_error.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"
#include "lib/wire/batch.h"

#include <inttypes.h>
#include <string.h>

/* Far above any real site's, and they bound the searches. */
#define ENTRIES_MAX 1000
#define VALUE_MAX_LENGTH (1 << 20)

static const char clocks[] = "walltime cput pcput min_walltime max_walltime soft_walltime";

const struct attribute_def *attribute_find(const struct attribute_def *table, const char *name)
{
    /* A submission looks up dozens of names, and mostly those that the last one did. */
    static _Thread_local struct finding {
        const struct attribute_def *table, *def;
    } recent[256];
    const size_t length = strlen(name);
    const size_t hash = length + 7 * (size_t)name[0] + 31 * (size_t)name[length / 2];
    struct finding *last = &recent[hash % G_N_ELEMENTS(recent)];

    if (last->table == table && strcmp(last->def->name, name) == 0)
        return last->def;
    for (const struct attribute_def *def = table; def->name; def++)
        if (((*def->name ^ *name) & ~('a' - 'A')) == 0 &&
            g_ascii_strcasecmp(def->name, name) == 0) {
            *last = (struct finding){ table, def };
            return def;
        }
    return NULL;
}

bool resource_amount(const char *resource, const char *value, int64_t *amount)
{
    if (word_listed(clocks, resource) || word_listed("runtime deadline", resource))
        return parse_time(value, amount, NULL) == 0;
    if (resource_is_size(resource))
        return parse_size(value, amount, NULL) == 0;
    return parse_integer(value, -INT64_MAX, INT64_MAX, amount, NULL) == 0 ||
           (!resource_is_known(resource) && *resource && strpbrk(value, "bB") &&
            parse_size(value, amount, NULL) == 0);
}

bool resource_is_extra(const struct attribute_list *server, const char *resource)
{
    return server && (list_has_item(server, "extra_resc", resource) ||
                      attributes_find(server, RESOURCE_TYPE, resource));
}

/* ---- Spelling ---- */

/* A size keeps its unit: 1G is 1gb, and 1024 is 1024b. */
static char *normalise_size(const char *value)
{
    while (value[0] == '0' && g_ascii_isdigit(value[1]))
        value++;

    g_autofree char *lower = g_ascii_strdown(value, -1);
    const bool whole = g_str_has_suffix(lower, "b") || g_str_has_suffix(lower, "w");

    return g_strconcat(lower, whole ? "" : "b", NULL);
}

/* Resources are checked where they are used; what cannot be read here stays as it is. */
static char *normalise_resource(const char *resource, const char *value)
{
    int64_t amount;

    if (word_listed(clocks, resource) && resource_amount(resource, value, &amount))
        return g_strdup(format_clock(amount + SECOND / 2).text);
    if (resource_is_size(resource) && resource_amount(resource, value, &amount))
        return normalise_size(value);
    return g_strdup(value);
}

static char *normalise_boolean(const char *value)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);

    if (word_listed("true t yes y 1", lower))
        return g_strdup("True");
    return word_listed("false f no n 0", lower) ? g_strdup("False") : NULL;
}

static char *normalise_integer(const char *value, int64_t min, int64_t max)
{
    int64_t number;

    if (parse_integer(value, min, max, &number, NULL) < 0)
        return NULL;
    return g_strdup_printf("%" PRId64, number);
}

/* The items of kept and then those of added, each once, less those of dropped. */
static char *combine_items(const char *kept, const char *added, const char *dropped)
{
    g_autofree char *text = g_strconcat(kept, ",", added, NULL);
    g_auto(GStrv) items = g_strsplit_set(text, ",\n", -1);
    g_auto(GStrv) unwanted = g_strsplit(dropped, ",", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *result = g_string_new(NULL);

    for (char **item = unwanted; *item; item++)
        g_hash_table_add(seen, *item);
    for (char **item = items; *item; item++)
        if (*g_strstrip(*item) && g_hash_table_add(seen, *item))
            g_string_append_printf(result, "%s%s", result->len ? "," : "", *item);
    return g_string_free(result, false);
}

static char *normalise(enum attribute_type type, const char *resource, const char *value)
{
    if ((type == TYPE_RESOURCES) != (resource != NULL))
        return NULL;
    switch (type) {
    case TYPE_RESOURCES:
        return normalise_resource(resource, value);
    case TYPE_BOOLEAN:
        return normalise_boolean(value);
    case TYPE_INTEGER:
        return normalise_integer(value, INT32_MIN, INT32_MAX);
    case TYPE_COUNT:
        return normalise_integer(value, 0, INT32_MAX);
    case TYPE_DATE:
        return normalise_integer(value, 0, TIME_MAX / SECOND);
    case TYPE_LIST:
        return combine_items("", value, "");
    default:
        return g_strdup(value);
    }
}

static int refuse_value(const struct attribute_def *def, const char *resource, struct error *err)
{
    return error_set_pbs(err, PBSE_BADATVAL, "%s%s%s", def->name, resource ? "." : "",
                         resource ? resource : "");
}

char *attribute_normalise(const struct attribute_def *def, const char *resource, const char *value,
                          struct error *err)
{
    const char *named = resource && *resource ? resource : NULL;
    char *normal = normalise(def->type, named, value);

    if (!normal)
        refuse_value(def, named, err);
    return normal;
}

/* ---- Editing ---- */

/* PBS Pro's limits, such as [u:PBS_GENERIC=4], are lists wherever they stand. */
static bool holds_items(const struct attribute_def *def, const char *value)
{
    return def->type == TYPE_LIST || (def->type == TYPE_RESOURCES && *value == '[');
}

static char *add_amounts(const struct attribute_def *def, const char *resource, const char *old,
                         const char *change, int64_t sign)
{
    const char *kind = resource ? resource : "";
    int64_t base = 0;
    int64_t step;

    if (!resource_amount(kind, change, &step) || (old && !resource_amount(kind, old, &base)) ||
        __builtin_mul_overflow(step, sign, &step) || __builtin_add_overflow(base, step, &base) ||
        (resource && base < 0))
        return NULL;

    g_autofree char *sum = word_listed(clocks, kind) ? g_strdup(format_clock(base).text)
                           : resource_is_size(kind)  ? g_strdup(format_size(base).text)
                                                     : g_strdup_printf("%" PRId64, base);
    return normalise(def->type, resource, sum);
}

static char *combine(const struct attribute_def *def, const char *resource, const char *old,
                     const struct attribute *change)
{
    const bool adds = change->op == BATCH_OP_INCR || change->op == BATCH_OP_INCR_OLD;
    g_autofree char *value = normalise(def->type, resource, change->value);

    if (!value || (!adds && change->op != BATCH_OP_DECR))
        return g_steal_pointer(&value);
    if (holds_items(def, value))
        return combine_items(old ? old : "", adds ? value : "", adds ? "" : value);
    if (def->type == TYPE_TEXT)
        return adds ? g_strconcat(old ? old : "", old ? ", " : "", value, NULL) : NULL;
    return add_amounts(def, resource, old, value, adds ? 1 : -1);
}

static int check_resource(const struct attribute_edit *edit, const struct attribute_def *def,
                          const char *resource, const char *value, struct error *err)
{
    const bool binding = word_listed("resources_default resources_max resources_min", def->name);

    if (binding && edit->strict && !resource_is_known(resource) &&
        !resource_is_extra(edit->strict, resource))
        return error_set_pbs(err, PBSE_UNKRESC, "%s.%s", def->name, resource);
    if (!word_listed(RESOURCE_TYPE " " RESOURCE_FLAG, def->name) && (binding || *value != '[') &&
        resource_check(resource, value, NULL) < 0)
        return refuse_value(def, resource, err);
    return 0;
}

static void remove_entries(struct attribute_list *list, const char *name, const char *resource)
{
    for (size_t i = list->count; i-- > 0;) {
        const struct attribute *item = &list->items[i];

        if (strcmp(item->name, name) == 0 &&
            (!resource || g_strcmp0(item->resource, resource) == 0)) {
            g_autofree char *own = g_strdup(item->resource);

            attributes_remove(list, name, own);
        }
    }
}

static int edit_one(struct attribute_list *list, const struct attribute_edit *edit,
                    const struct attribute *change, struct error *err)
{
    const struct attribute_def *def = attribute_find(edit->table, change->name);
    const char *resource = change->resource && *change->resource ? change->resource : NULL;

    if (!def)
        return error_set_pbs(err, PBSE_NOATTR, "%s", change->name);
    if (edit->rank < def->setter)
        return error_set_pbs(err, PBSE_ATTRRO, "%s", def->name);
    if (edit->unset || change->op == BATCH_OP_UNSET) {
        remove_entries(list, def->name, resource);
        return 0;
    }
    if (resource && check_resource(edit, def, resource, change->value, err) < 0)
        return -1;

    g_autofree char *value =
        combine(def, resource, attributes_value(list, def->name, resource), change);
    if (!value)
        return refuse_value(def, resource, err);
    if (*value)
        list_set(list, def->name, resource, value);
    else
        remove_entries(list, def->name, resource);
    if (list->count > ENTRIES_MAX || strlen(value) > VALUE_MAX_LENGTH)
        return error_set_pbs(err, PBSE_BADATLST, "an object has at most %d values, of %s each",
                             ENTRIES_MAX, describe_size(VALUE_MAX_LENGTH).text);
    return 0;
}

int attributes_edit(struct attribute_list *list, const struct attribute_edit *edit,
                    struct error *err)
{
    for (size_t i = 0; i < edit->changes->count; i++)
        if (edit_one(list, edit, &edit->changes->items[i], err) < 0)
            return -1;
    return 0;
}
