#include "batch/request/implied_select.h"

#include "batch/attributes/attribute_table.h"
#include "batch/attributes/custom_resources.h"
#include "batch/attributes/select_text.h"
#include "lib/base/openpbs.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "lib/script/openpbs_resources.h"

#include <inttypes.h>
#include <string.h>

/* Stored likewise: the select and the place that were made, to tell them from later changes. */
#define JOB_IMPLIED "(implied)"
#define KILOBYTE 1024

static const char *resource_of(const struct attribute_list *job, const char *name)
{
    return attributes_value(job, RESOURCE_LIST, name);
}

static bool grid_has_gpus(const struct topology *topology)
{
    for (int32_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].gpus > 0)
            return true;
    return false;
}

static bool is_of_chunk(const struct submission_context *context, const char *name)
{
    return openpbs_resource_is_of_chunk(name) || strcmp(name, "ngpus") == 0 ||
           custom_resource_find(context->server, name).on_hosts;
}

/* A grid file declares a resource by giving it to a node. */
static bool is_known(const struct submission_context *context, const char *name, const char *value)
{
    g_autofree char *property = g_strconcat(name, "=", value, NULL);

    return context->lenient || openpbs_resource_is_known(name) ||
           custom_resource_find(context->server, name).type != CUSTOM_UNDECLARED ||
           (strcmp(name, "ngpus") == 0 && grid_has_gpus(context->topology)) ||
           topology_any_node_has(context->topology, name) ||
           topology_any_node_has(context->topology, property);
}

static int refuse(int32_t code, const char *resource, const char *cause, struct error *err)
{
    error_set_pbs(err, code, "%.100s: %s", resource, cause);
    return error_classify(err, code == PBSE_BADATVAL ? REFUSAL_RESOURCE_VALUE : REFUSAL_OF_RESOURCE,
                          resource);
}

static int check_select(const struct submission_context *context, const char *select,
                        struct error *err)
{
    g_autoptr(GArray) chunks = select_parse(select);

    for (guint i = 0; i < chunks->len; i++) {
        const struct attribute_list *fields = &g_array_index(chunks, struct select_chunk, i).fields;

        for (const struct attribute *field = fields->items; field < fields->items + fields->count;
             field++) {
            const bool declared =
                openpbs_resource_is_known(field->name) ||
                custom_resource_find(context->server, field->name).type != CUSTOM_UNDECLARED;

            if (!word_listed("min_speed part", field->name) &&
                !is_known(context, field->name, field->value))
                return refuse(PBSE_UNKRESC, field->name,
                              "no node has it, and qmgr has not created it", err);
            if (declared && !is_of_chunk(context, field->name))
                return refuse(OPENPBS_NOT_IN_SELECT, field->name, "it is for a whole job", err);
        }
    }
    return 0;
}

static bool is_place(const char *place)
{
    g_auto(GStrv) words = g_strsplit(place, ":", -1);

    for (char **word = words; *word; word++)
        if (!word_listed("free pack scatter vscatter excl exclhost shared", *word) &&
            !g_str_has_prefix(*word, "group="))
            return false;
    return *place;
}

static int check_each(const struct attribute_list *job, const struct submission_context *context,
                      struct error *err)
{
    for (const struct attribute *item = job->items; item < job->items + job->count; item++) {
        if (strcmp(item->name, RESOURCE_LIST) != 0 || word_listed("neednodes", item->resource))
            continue;
        if (!is_known(context, item->resource, item->value))
            return error_set_pbs(err, PBSE_UNKRESC, RESOURCE_LIST ".%.200s", item->resource);
        if (openpbs_resource_check(item->resource, item->value, NULL) < 0 ||
            (strcmp(item->resource, "place") == 0 && !is_place(item->value)))
            return refuse(PBSE_BADATVAL, item->resource, "OpenPBS does not take that value", err);
        if (strcmp(item->resource, "select") == 0 && check_select(context, item->value, err) < 0)
            return -1;
    }
    return 0;
}

static int check_walltimes(const struct attribute_list *job, struct error *err)
{
    const char *least = resource_of(job, "min_walltime"), *most = resource_of(job, "max_walltime");
    int64_t from;
    int64_t to;

    if (most && !least)
        return error_set_pbs(err, OPENPBS_MAX_WITHOUT_MIN, "%s", "");
    if (most && parse_time(least, &from, NULL) == 0 && parse_time(most, &to, NULL) == 0 &&
        from > to)
        return error_set_pbs(err, OPENPBS_MIN_ABOVE_MAX, "%s", "");
    return 0;
}

static int check_together(const struct attribute_list *job,
                          const struct submission_context *context, struct error *err)
{
    const bool selects = resource_of(job, "select"), places = resource_of(job, "place");

    if (resource_of(job, "nodes") && (selects || places))
        return refuse(OPENPBS_NODES_BESIDE_SELECT, "nodes", "it excludes select and place", err);
    for (const struct attribute *item = job->items; item < job->items + job->count; item++)
        if ((selects || places) && strcmp(item->name, RESOURCE_LIST) == 0 &&
            is_of_chunk(context, item->resource))
            return refuse(OPENPBS_BESIDE_SELECT, item->resource, "put it within select", err);
    if (places && !selects)
        return error_set_pbs(err, OPENPBS_PLACE_WITHOUT_SELECT, "%s", "");
    return check_walltimes(job, err);
}

/* Moves the entries of that name from the job to the end of the other list. */
static void take_all(struct attribute_list *job, const char *name, struct attribute_list *taken)
{
    list_copy(taken, job, name, NULL);
    for (size_t i = 0; i < taken->count; i++)
        attributes_remove(job, name, taken->items[i].resource);
}

int implied_select_undo(struct attribute_list *job, const struct submission_context *context,
                        struct error *err)
{
    g_auto(attribute_list_t) made = { 0 };
    g_auto(attribute_list_t) asked = { 0 };

    take_all(job, JOB_IMPLIED, &made);
    take_all(job, JOB_WIDE, &asked);

    /* After qalter has given it a select or a place, what was made is the job's own. */
    bool untouched = made.count > 0;

    for (size_t i = 0; i < made.count; i++)
        untouched &= g_strcmp0(resource_of(job, made.items[i].resource), made.items[i].value) == 0;
    for (size_t i = 0; untouched && i < made.count; i++)
        attributes_remove(job, RESOURCE_LIST, made.items[i].resource);
    for (size_t i = 0; untouched && i < asked.count; i++)
        if (!resource_of(job, asked.items[i].resource))
            list_add(job, RESOURCE_LIST, asked.items[i].resource, asked.items[i].value);
    return check_each(job, context, err) < 0 ? -1 : check_together(job, context, err);
}

/* ---- Making ---- */

/* One part of nodes=, such as 2:ppn=4:fast. */
struct part {
    int64_t count, processes, threads;
    GString *wishes;
};

static bool read_part(struct part *part, char *text)
{
    const char *first = strsep(&text, ":");

    if (parse_integer(first, 1, INT32_MAX, &part->count, NULL) < 0) {
        if (!g_ascii_isalpha(*first) || strchr(first, '='))
            return false;
        g_string_append_printf(part->wishes, ":host=%s", first);
    }
    for (char *value; (value = strsep(&text, ":"));) {
        const char *name = strsep(&value, "=");

        if (!value && *name)
            g_string_append_printf(part->wishes, ":%s=True", name);
        else if (!value || !word_listed("ppn cpp ncpus", name) ||
                 parse_integer(value, 1, INT32_MAX,
                               *name == 'p' ? &part->processes : &part->threads, NULL) < 0)
            return false;
    }
    return true;
}

/* The job's sizes and counts are shared out among its nodes, and the rest holds for each. */
static void append_shares(GString *select, const struct attribute_list *wide, int64_t nodes)
{
    for (const struct attribute *item = wide->items; item < wide->items + wide->count; item++) {
        const bool is_size = resource_is_size(item->resource);
        int64_t amount;

        if (word_listed("ncpus nodes", item->resource))
            continue;
        if ((is_size || strcmp(item->resource, "ngpus") == 0) &&
            resource_amount(item->resource, item->value, &amount))
            g_string_append_printf(select, ":%s=%" PRId64 "%s", item->resource,
                                   scale_up(amount, 1, nodes * (is_size ? KILOBYTE : 1)),
                                   is_size ? "KB" : "");
        else
            g_string_append_printf(select, ":%s=%s", item->resource, item->value);
    }
}

static int select_from_nodes(GString *select, struct attribute_list *wide, struct error *err)
{
    const char *nodes = resource_of(wide, "nodes"), *mode = strchrnul(nodes, '#');
    g_autofree char *list = g_strndup(nodes, (size_t)(mode - nodes));
    g_auto(GStrv) parts = g_strsplit(list, "+", -1);
    int64_t cores = 1;
    int64_t all = 0;
    bool sound = *parts && (!*mode || word_listed("#excl #shared", mode));

    for (char **text = parts; *text; text++)
        all += CLAMP(g_ascii_strtoll(*text, NULL, 10), 1, INT32_MAX);
    if (resource_of(wide, "ncpus"))
        parse_integer(resource_of(wide, "ncpus"), 1, INT32_MAX, &cores, NULL);
    for (char **text = parts; sound && *text; text++) {
        g_autoptr(GString) wishes = g_string_new(NULL);
        struct part part = { .count = 1, .wishes = wishes };

        sound = read_part(&part, *text);
        g_string_append_printf(
            select, "%s%" PRId64 ":ncpus=%" PRId64, select->len ? "+" : "", part.count,
            part.processes || part.threads ? MAX(part.processes, 1) * MAX(part.threads, 1)
                                           : scale_up(cores, 1, all));
        append_shares(g_string_append(select, wishes->str), wide, all);
        if (part.processes)
            g_string_append_printf(select, ":mpiprocs=%" PRId64, part.processes);
    }
    if (!sound)
        return error_set_pbs(err, OPENPBS_NODE_SPECIFICATION,
                             "nodes=%.200s: a part takes only ppn, cpp and properties", nodes);
    /* The chunks now give the total. */
    attributes_remove(wide, RESOURCE_LIST, "ncpus");
    return 0;
}

static int compare_resources(const void *a, const void *b)
{
    return strcmp(((const struct attribute *)a)->resource, ((const struct attribute *)b)->resource);
}

static void take_job_wide(struct attribute_list *job, const struct submission_context *context,
                          struct attribute_list *wide)
{
    const struct attribute_def *def = attribute_find(job_attributes, RESOURCE_LIST);

    for (const struct attribute *item = job->items; item < job->items + job->count; item++) {
        if (strcmp(item->name, RESOURCE_LIST) != 0 ||
            (!is_of_chunk(context, item->resource) && strcmp(item->resource, "nodes") != 0))
            continue;

        g_autofree char *value = attribute_normalise(def, item->resource, item->value, NULL);
        list_add(wide, RESOURCE_LIST, item->resource, value);
    }
    for (size_t i = 0; i < wide->count; i++)
        attributes_remove(job, RESOURCE_LIST, wide->items[i].resource);
    if (wide->count > 1)
        qsort(wide->items, wide->count, sizeof *wide->items, compare_resources);
}

static void set_made(struct attribute_list *job, const char *resource, const char *value)
{
    list_set(job, RESOURCE_LIST, resource, value);
    list_set(job, JOB_IMPLIED, resource, value);
}

int implied_select_make(struct attribute_list *job, const struct submission_context *context,
                        struct error *err)
{
    g_auto(attribute_list_t) wide = { 0 };
    g_autoptr(GString) select = g_string_new(NULL);

    /* A job that would shrink to fit is never made to. */
    if (!resource_of(job, "walltime") && resource_of(job, "max_walltime"))
        list_add(job, RESOURCE_LIST, "walltime", resource_of(job, "max_walltime"));
    take_job_wide(job, context, &wide);
    /* Beside a select, these can only be a queue's defaults, and the chunks decide. */
    if (resource_of(job, "select"))
        return 0;

    const char *nodes = resource_of(&wide, "nodes");
    const char *mode = nodes ? strchr(nodes, '#') : NULL;
    g_autofree char *place =
        g_strjoin(":", nodes ? "scatter" : "pack", mode ? mode + 1 : NULL, NULL);

    if (nodes && select_from_nodes(select, &wide, err) < 0)
        return -1;
    if (!nodes) {
        g_string_assign(select, "1");
        for (size_t i = 0; i < wide.count; i++)
            g_string_append_printf(select, ":%s=%s", wide.items[i].resource, wide.items[i].value);
    }
    if (openpbs_resource_check("select", select->str, NULL) < 0)
        return refuse(PBSE_BADATVAL, "select", "what the resources imply is malformed", err);
    if (check_select(context, select->str, err) < 0)
        return -1;
    set_made(job, "select", select->str);
    set_made(job, "place", resource_of(job, "place") ? resource_of(job, "place") : place);
    for (size_t i = 0; i < wide.count; i++)
        list_add(job, JOB_WIDE, wide.items[i].resource, wide.items[i].value);
    return 0;
}
