#include "server/store/route_rows.h"

#include "batch/rules/departure.h"
#include "server/store/rows.h"

/* ---- Jobs that have left ---- */

void archive_departure(struct archive archive, struct family *family)
{
    archive_own_text(archive, "partner", &family->partner);
    archive_own_text(archive, "token", &family->token);
    archive_flag(archive, "taken", &family->taken);
}

static void save_shown(struct archive archive, GBytes *shown)
{
    for (struct packed_entry entry = { 0 }; shown && packed_next(shown, &entry);) {
        const struct archive item = archive_append(archive, "shown");

        archive_text(item, "name", &entry.name, NULL);
        archive_text(item, "resource", &entry.resource, NULL);
        archive_text(item, "value", &entry.value, NULL);
    }
}

static GBytes *load_shown(struct archive archive)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 10);
    g_auto(attribute_list_t) list = { 0 };
    const int32_t count = archive_list(archive, "shown", 0);

    for (int32_t i = 0; i < count; i++) {
        const struct archive item = archive_item(archive, "shown", i);
        struct packed_entry entry = { 0 };

        archive_text(item, "name", &entry.name, strings);
        archive_text(item, "resource", &entry.resource, strings);
        archive_text(item, "value", &entry.value, strings);
        list_add(&list, entry.name ? entry.name : "", entry.resource,
                 entry.value ? entry.value : "");
    }
    return count > 0 ? packed_from_list(&list) : NULL;
}

void archive_away(struct archive archive, struct live_job *job)
{
    if (archive_list(archive, "away", job->away != NULL) == 0)
        return;
    if (!job->away)
        job->away = g_new0(struct away, 1);

    const struct archive item = archive_item(archive, "away", 0);
    int32_t letter = (unsigned char)job->away->letter;

    archive_index(item, "letter", &letter, 'A', 'Z');
    archive_flag(item, "started", &job->away->started);
    archive_flag(item, "deleted", &job->away->deleted);
    archive_flag(item, "stranded", &job->away->stranded);
    job->away->letter = (char)letter;
    if (archive.loading)
        job->away->shown = load_shown(item);
    else
        save_shown(item, job->away->shown);
}

/* ---- Guests and partners ---- */

static void archive_guest(struct archive archive, struct guest *guest, GStringChunk *strings)
{
    const char *token = guest->token;

    archive_number(archive, "number", &guest->id_number, 0);
    archive_text(archive, "suffix", &guest->suffix, strings);
    archive_text(archive, "sender", &guest->sender, strings);
    archive_text(archive, "keeper", &guest->keeper, strings);
    archive_text(archive, "token", &token, strings);
    if (!guest->suffix || !guest->sender || !token)
        archive_fail(archive, "token");
    else if (archive.loading)
        g_strlcpy(guest->token, token, sizeof guest->token);
}

static void save_guest(struct store *store, struct guest guest)
{
    g_auto(archive_t) archive = archive_create();

    archive_guest(archive, &guest, NULL);
    row_put(store, "guest", guest.number, archive);
}

static int load_guest(const struct store_row *row, void *guests, struct error *err)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 8);
    g_auto(archive_t) archive = archive_parse(row->value, row->length);
    struct guest guest = { .number = row->key };

    archive_guest(archive, &guest, strings);
    if (*archive.fault)
        return row_damaged(row, err);
    guests_add(guests, &guest);
    return 0;
}

static void save_partners(struct store *store, const GPtrArray *partners)
{
    g_auto(attribute_list_t) row = { 0 };

    for (guint i = 0; i < partners->len; i++) {
        const struct partner *partner = partners->pdata[i];

        list_add(&row, partner->name, NULL, partner->address);
    }
    row_put_list(store, "partners", 0, &row);
}

static int load_partners(const struct store_row *row, void *partners, struct error *err)
{
    g_auto(attribute_list_t) list = { 0 };

    if (row_read_list(row, &list, err) < 0)
        return -1;
    for (size_t i = 0; i < list.count; i++)
        g_ptr_array_add(partners, partner_create(list.items[i].name, list.items[i].value));
    return 0;
}

void route_rows_take_notice(struct store *store, const struct batch *batch,
                            const struct notice *notice)
{
    const struct guest *guest = notice->kind == NOTICE_FAMILY_ADDED
                                    ? guests_by_number(batch->jobs->guests, notice->family->number)
                                    : NULL;

    if (guest)
        save_guest(store, *guest);
    if (notice->kind == NOTICE_PARTNERS_CHANGED)
        save_partners(store, batch->config->partners);
}

int route_rows_load(struct store *store, struct batch *batch, struct error *err)
{
    if (store_each(store, STORE_SERVER, "partners", load_partners, batch->config->partners, err) <
            0 ||
        store_each(store, STORE_SERVER, "guest", load_guest, batch->jobs->guests, err) < 0)
        return -1;
    for (GTreeNode *node = g_tree_node_first(batch->jobs->families); node;
         node = g_tree_node_next(node))
        if (!departure_restore(batch, g_tree_node_value(node)))
            return error_set(err, ERR_STATE, "the store is damaged: a job's partner is missing");
    return 0;
}
