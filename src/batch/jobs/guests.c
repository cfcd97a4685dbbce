#include "batch/jobs/guests.h"

#include <glib.h>
#include <string.h>

struct guests {
    const char *server;
    GHashTable *by_number; /* it owns them */
    GHashTable *by_id, *by_token;
    GPtrArray *suffixes; /* interned, as a guest's texts are */
};

static guint hash_id(const void *guest)
{
    return g_int64_hash(&((const struct guest *)guest)->id_number);
}

static gboolean same_id(const void *a, const void *b)
{
    const struct guest *first = a, *second = b;

    return first->id_number == second->id_number && strcmp(first->suffix, second->suffix) == 0;
}

static guint hash_token(const void *guest)
{
    return g_str_hash(((const struct guest *)guest)->token);
}

static gboolean same_token(const void *a, const void *b)
{
    const struct guest *first = a, *second = b;

    return strcmp(first->token, second->token) == 0 && strcmp(first->sender, second->sender) == 0;
}

struct guests *guests_create(const char *server)
{
    struct guests *guests = g_new(struct guests, 1);

    *guests =
        (struct guests){ server, g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
                         g_hash_table_new(hash_id, same_id),
                         g_hash_table_new(hash_token, same_token), g_ptr_array_new() };
    return guests;
}

void guests_destroy(struct guests *guests)
{
    if (!guests)
        return;
    g_hash_table_destroy(guests->by_id);
    g_hash_table_destroy(guests->by_token);
    g_hash_table_destroy(guests->by_number);
    g_ptr_array_unref(guests->suffixes);
    g_free(guests);
}

const struct guest *guests_add(struct guests *guests, const struct guest *guest)
{
    struct guest *own = g_memdup2(guest, sizeof *guest);

    own->suffix = g_intern_string(guest->suffix);
    own->sender = g_intern_string(guest->sender);
    own->keeper = g_intern_string(guest->keeper);
    g_hash_table_insert(guests->by_number, &own->number, own);
    g_hash_table_add(guests->by_id, own);
    g_hash_table_add(guests->by_token, own);
    if (!g_ptr_array_find(guests->suffixes, own->suffix, NULL))
        g_ptr_array_add(guests->suffixes, (char *)own->suffix);
    return own;
}

const struct guest *guests_by_number(const struct guests *guests, int64_t number)
{
    return guests->suffixes->len > 0 ? g_hash_table_lookup(guests->by_number, &number) : NULL;
}

const struct guest *guests_by_id(const struct guests *guests, int64_t number, const char *suffix)
{
    return g_hash_table_lookup(guests->by_id,
                               &(struct guest){ .id_number = number, .suffix = suffix });
}

const struct guest *guests_by_token(const struct guests *guests, const char *sender,
                                    const char *token)
{
    struct guest key = { .sender = sender };

    g_strlcpy(key.token, token, sizeof key.token);
    return g_hash_table_lookup(guests->by_token, &key);
}

/* Returns how many guests' suffixes it could be, for a table cuts them short, and gives the last.
 */
static guint complete_suffix(const struct guests *guests, const char *typed, const char **whole)
{
    const bool may_be_own = g_str_has_prefix(guests->server, typed);
    guint count = 0;

    for (guint i = 0; i < guests->suffixes->len; i++) {
        const char *suffix = guests->suffixes->pdata[i];

        if (may_be_own ? strcmp(suffix, typed) != 0 : !g_str_has_prefix(suffix, typed))
            continue;
        *whole = suffix;
        if (strcmp(suffix, typed) == 0)
            return 1;
        count++;
    }
    return count;
}

/* Any other suffix is taken for this server's own. */
bool guests_read_id(const struct guests *guests, const char *text, struct job_id *id)
{
    const char *suffix = NULL;

    if (job_id_parse(text, id, NULL) < 0)
        return false;

    const guint meanings = guests->suffixes->len ? complete_suffix(guests, id->suffix, &suffix) : 0;
    if (meanings == 0)
        return !guests_by_number(guests, id->number);

    const struct guest *guest = meanings == 1 ? guests_by_id(guests, id->number, suffix) : NULL;
    if (guest)
        id->number = guest->number;
    return guest != NULL;
}
