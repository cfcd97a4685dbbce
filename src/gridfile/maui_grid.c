/* Puts the policy of a maui.cfg on a grid, which may have one of its own. */
#include "gridfile/maui_config.h"

#include "gridfile/policy_fields.h"
#include "gridfile/policy_xml.h"
#include "resource/reserved_nodes.h"

static bool has_reservation(const struct site_policy *policy, const char *name)
{
    for (int32_t i = 0; i < policy->reservations.count; i++)
        if (g_str_equal(policy->reservations.items[i].name, name))
            return true;
    return false;
}

static void keep_texts(struct site_policy *policy, const struct field *fields, void *record)
{
    for (const struct field *field = fields; field->name; field++) {
        if (field->type != FIELD_TEXT && field->type != FIELD_NAMES)
            continue;

        const char **text = (const char **)((char *)record + field->offset);

        *text = site_policy_keep(policy, *text);
    }
}

static void keep_credential(struct site_policy *made, struct credential_policy kept)
{
    const int32_t stated = made->credentials.count;
    struct credential_policy *place = site_policy_credential(made, kept.kind, kept.name);

    if (made->credentials.count == stated)
        return;
    /* Those are parts of a fitted order, which the file's priorities replace. */
    if (kept.fitted) {
        kept.priority = 0;
        kept.target = 0;
    }
    kept.name = place->name;
    keep_texts(made, credential_fields, &kept);
    *place = kept;
}

/* old may be NULL. */
static struct site_policy *combine(const struct site_policy *policy, const struct site_policy *old)
{
    struct site_policy *made = site_policy_copy(policy);

    for (int32_t i = 0; old && i < old->hours.count; i++) {
        struct start_hours hours = old->hours.items[i];

        keep_texts(made, hours_fields, &hours);
        LIST_APPEND(made->hours, hours);
    }
    for (int32_t i = 0; old && i < old->credentials.count; i++)
        if (!old->credentials.items[i].from_maui)
            keep_credential(made, old->credentials.items[i]);
    for (int32_t i = 0; old && i < old->reservations.count; i++) {
        struct reservation kept = old->reservations.items[i];

        if (kept.from_maui || has_reservation(policy, kept.name))
            continue;
        keep_texts(made, reservation_fields, &kept);
        LIST_APPEND(made->reservations, kept);
    }
    return made;
}

void maui_policy_impose(const struct site_policy *policy, struct topology *grid)
{
    struct site_policy *old = grid->rules.policy;

    grid->rules.policy = combine(policy, old);
    site_policy_destroy(old);
}

/* ---- The note ---- */

struct losses {
    GHashTable *kept; /* the elements of the new policy, as text */
    GString *list;
};

static char *element_text(const char *element, char *const *attributes)
{
    g_autofree char *joined = g_strjoinv("\n", (char **)attributes);

    return g_strconcat(element, "\n", joined, NULL);
}

static void note_kept(const char *element, char *const *attributes, void *kept)
{
    g_hash_table_add(kept, element_text(element, attributes));
}

static void note_lost(const char *element, char *const *attributes, void *context)
{
    const struct losses *losses = context;
    g_autofree char *text = element_text(element, attributes);
    /* Their first attribute says which. */
    const bool is_named = g_str_equal(element, "credential") || g_str_equal(element, "reservation");

    for (char *const *name = attributes; *name; name += 2)
        if (g_str_equal(*name, "maui"))
            return;
    if (g_hash_table_contains(losses->kept, text))
        return;
    g_string_append_printf(losses->list, "%s<%s", losses->list->len ? ", " : "", element);
    if (is_named)
        g_string_append_printf(losses->list, " %s=\"%s\"", attributes[0], attributes[1]);
    g_string_append_c(losses->list, '>');
}

static void add_losses(GString *note, const struct site_policy *policy,
                       const struct site_policy *old)
{
    g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    struct site_policy *made = combine(policy, old);

    policy_each_element(made, note_kept, kept);
    policy_each_element(old, note_lost, &(struct losses){ kept, list });
    site_policy_destroy(made);
    if (list->len > 0)
        g_string_append_printf(note, "%s replaces the grid's %s", note->len ? ". It" : " it",
                               list->str);
}

char *maui_config_note(const struct maui_config *config, const struct topology *grid)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GString) note = g_string_new(NULL);

    for (guint i = 0; i < config->left_out->len; i++)
        g_string_append_printf(list, "; %s", (const char *)config->left_out->pdata[i]);
    for (int32_t i = 0; grid && i < config->policy->reservations.count; i++) {
        const struct reservation *reservation = &config->policy->reservations.items[i];
        struct index_list nodes = { 0 };

        reserved_nodes(grid, reservation, &nodes, NULL);
        if (nodes.count == 0)
            g_string_append_printf(list, "; SRCFG[%s], whose HOSTLIST matches no node",
                                   reservation->name);
        index_list_clear(&nodes);
    }
    if (list->len > 0)
        g_string_printf(note, " not modelled:%s", list->str + 1);
    if (grid && grid->rules.policy)
        add_losses(note, config->policy, grid->rules.policy);
    return note->len ? g_strconcat(config->label, ":", note->str, NULL) : NULL;
}
