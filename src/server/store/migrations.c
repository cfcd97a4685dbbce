/* A step spells out the two formats that it stands between, and uses none of the server's
 * structures or tables of names, for those move on. */
#include "server/store/migrations.h"

#include "lib/base/units.h"
#include "server/store/rows.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

/* Returns a new reference to what the row becomes, or NULL if the old one makes no sense. */
typedef json_t *row_converter(json_t *old);

struct row_conversion {
    struct store *store;
    enum store_table table;
    row_converter *convert;
};

static int convert_row(const struct store_row *row, void *context, struct error *err)
{
    const struct row_conversion *conversion = context;
    json_auto_t *old = json_loadb(row->value, row->length, 0, NULL);
    json_auto_t *new = old ? conversion->convert(old) : NULL;
    g_autofree char *text = new ? json_dumps(new, JSON_COMPACT) : NULL;

    if (!text)
        return row_damaged(row, err);
    store_put(conversion->store, conversion->table,
              &(struct store_row){ row->kind, row->key, text, strlen(text) });
    return 0;
}

static int convert_rows(struct store *store, enum store_table table, const char *kind,
                        row_converter *convert, struct error *err)
{
    return store_each(store, table, kind, convert_row,
                      &(struct row_conversion){ store, table, convert }, err);
}

/* A string as an archive keeps it. NULL for anything else, which "o*" in json_pack leaves out. */
static json_t *escaped(const json_t *text)
{
    g_autofree char *ascii =
        json_is_string(text) ? g_strescape(json_string_value(text), NULL) : NULL;

    return ascii ? json_string(ascii) : NULL;
}

/* Replaces a member's number by the word at that place. */
static bool name_member(json_t *row, const char *member, const char *words)
{
    g_auto(GStrv) names = g_strsplit(words, " ", -1);
    const json_t *number = json_object_get(row, member);
    const json_int_t place = json_is_integer(number) ? json_integer_value(number) : -1;

    return place >= 0 && place < g_strv_length(names) &&
           json_object_set_new(row, member, json_string(names[place])) == 0;
}

/* {NAME: [each item of the old array, converted]} */
static json_t *convert_list(json_t *old, const char *name, row_converter *convert)
{
    json_auto_t *items = json_array();

    for (size_t i = 0; i < json_array_size(old); i++)
        if (json_array_append_new(items, convert(json_array_get(old, i))) < 0)
            return NULL;
    return json_is_array(old) ? json_pack("{sO}", name, items) : NULL;
}

/* ---- From format 3 ---- */

static json_t *job_with_names(json_t *job)
{
    return name_member(job, "state", "held staging-in queued booked running staging-out done") &&
                   name_member(job, "outcome",
                               "none succeeded failed killed deleted rejected aborted")
               ? json_incref(job)
               : NULL;
}

static json_t *prerequisite_with_names(json_t *item)
{
    return name_member(item, "event", "started ok not-ok ended") &&
                   name_member(item, "verdict", "open met broken")
               ? json_incref(item)
               : NULL;
}

static int name_enumerations(struct store *store, struct error *err)
{
    if (convert_rows(store, STORE_SERVER, "job", job_with_names, err) < 0)
        return -1;
    return convert_rows(store, STORE_SERVER, "prerequisite", prerequisite_with_names, err);
}

static json_t *node_as_object(json_t *node)
{
    json_t *name, *site, *cores, *gpus, *speed, *memory, *rate, *properties, *arch, *os;

    if (json_unpack(node, "[oooooooooo]", &name, &site, &cores, &gpus, &speed, &memory, &rate,
                    &properties, &arch, &os) < 0)
        return NULL;
    return json_pack("{so* sO sO sO sO sO sO so* so* so*}", "name", escaped(name), "site", site,
                     "cores", cores, "gpus", gpus, "speed", speed, "memory", memory, "rate", rate,
                     "properties", escaped(properties), "arch", escaped(arch), "os", escaped(os));
}

static json_t *nodes_as_archive(json_t *nodes)
{
    return convert_list(nodes, "nodes", node_as_object);
}

static int archive_nodes(struct store *store, struct error *err)
{
    return convert_rows(store, STORE_SERVER, "nodes", nodes_as_archive, err);
}

/* NULL for a time that never comes. */
static json_t *microseconds(const json_t *seconds)
{
    if (!json_is_number(seconds))
        return NULL;

    double whole;
    const double part = modf(json_number_value(seconds), &whole);

    return fabs(whole) < (double)(INT64_MAX / SECOND)
               ? json_integer((int64_t)whole * SECOND + llround(part * SECOND))
               : NULL;
}

static json_t *vertex_as_object(json_t *name)
{
    return json_pack("{so}", "name", escaped(name));
}

static json_t *transfer_as_object(json_t *transfer)
{
    json_t *id, *job, *kind, *file, *route, *bytes, *start, *end;

    if (json_unpack(transfer, "{so so so so so so so so}", "id", &id, "job", &job, "kind", &kind,
                    "file", &file, "route", &route, "bytes", &bytes, "start", &start, "end",
                    &end) < 0)
        return NULL;

    json_auto_t *new = json_pack("{sO so* sO so* sO so* so*}", "id", id, "job", escaped(job),
                                 "kind", kind, "file", escaped(file), "bytes", bytes, "start",
                                 microseconds(start), "end", microseconds(end));

    return json_object_update_new(new, convert_list(route, "route", vertex_as_object)) == 0
               ? json_incref(new)
               : NULL;
}

static json_t *transfers_as_archive(json_t *transfers)
{
    return convert_list(transfers, "recent", transfer_as_object);
}

static int archive_transfers(struct store *store, struct error *err)
{
    return convert_rows(store, STORE_SERVER, "transfers", transfers_as_archive, err);
}

static int drop_engine_row(const struct store_row *row, void *store, struct error *err)
{
    (void)err;
    store_delete(store, STORE_ENGINE, row->kind, row->key);
    return 0;
}

/* They were by the engine's ids, which say nothing of a job that is forgotten. */
static int drop_engines_outcomes(struct store *store, struct error *err)
{
    return store_each(store, STORE_ENGINE, "outcomes", drop_engine_row, store, err);
}

/* A job's notes were one text of each kind, with "; " before each clause. */
static int rename_notes(const struct store_row *row, void *store, struct error *err)
{
    static const char *const names[][2] = { { "(notes)", "(note)" },
                                            { "(findings)", "(finding)" } };
    g_auto(attribute_list_t) list = { 0 };

    if (row_read_list(row, &list, err) < 0)
        return -1;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *text = attributes_value(&list, names[i][0], NULL);

        if (text && g_str_has_prefix(text, "; "))
            list_add(&list, names[i][1], NULL, text + strlen("; "));
        attributes_remove(&list, names[i][0], NULL);
    }
    row_put_list(store, row->kind, row->key, &list);
    return 0;
}

static int separate_notes(struct store *store, struct error *err)
{
    if (store_each(store, STORE_SERVER, "attributes", rename_notes, store, err) < 0)
        return -1;
    return store_each(store, STORE_SERVER, "own attributes", rename_notes, store, err);
}

/* Any default walltime of one hour killed no script. */
static int mark_queue(const struct store_row *row, void *store, struct error *err)
{
    g_auto(attribute_list_t) list = { 0 };

    if (row_read_list(row, &list, err) < 0)
        return -1;
    if (g_strcmp0(attributes_value(&list, "resources_default", "walltime"), "01:00:00") == 0)
        list_add(&list, "(assumes walltime)", NULL, "");
    row_put_list(store, row->kind, row->key, &list);
    return 0;
}

static int mark_assumed_walltimes(struct store *store, struct error *err)
{
    return store_each(store, STORE_SERVER, "queue", mark_queue, store, err);
}

const struct store_migration store_migrations[] = {
    { 3, name_enumerations },
    { 3, archive_nodes },
    { 3, archive_transfers },
    { 3, drop_engines_outcomes },
    { 3, separate_notes },
    { 3, mark_assumed_walltimes },
    { 0, NULL },
};
