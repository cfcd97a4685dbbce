/* partner.c - answers CONTROL_PARTNER. */
#include "batch/handover/messages.h"
#include "batch/rules/routing.h"
#include "live/control.h"
#include "server/requests/exchange.h"
#include "server/routing/router.h"
#include "server/state/logs.h"

#include <string.h>

static int list_partners(struct exchange *exchange, struct error *err)
{
    const GPtrArray *partners = exchange->system->batch->config->partners;
    struct batch_status_writer writer =
        batch_status_begin(exchange->out, exchange->request->version);

    for (guint i = 0; i < partners->len; i++) {
        const struct partner *partner = partners->pdata[i];
        g_auto(attribute_list_t) list = { 0 };

        list_add(&list, CONTROL_ADDRESS, NULL, partner->address);
        list_add_number(&list, CONTROL_JOB, NULL, g_hash_table_size(partner->away));
        list_add(&list, CONTROL_OBSTACLE, NULL, partner->trouble ? partner->trouble : "");
        batch_status_add(&writer, BATCH_OBJECT_SERVER, partner->name, &list);
    }
    return batch_status_end(&writer, err);
}

static int remove_partner(struct system *system, struct partner *partner, const char *name,
                          struct error *err)
{
    if (!partner)
        return error_set(err, ERR_STATE, "there is no partner %s", name);
    if (g_hash_table_size(partner->away) > 0)
        return error_set(err, ERR_STATE,
                         "jobs of this system are at %s; wait for them, or delete them", name);
    router_hang_up(system->router, partner);
    g_ptr_array_remove(system->batch->config->partners, partner);
    return 0;
}

static int set_partner(struct system *system, struct partner *partner, const char *name,
                       const char *address, struct error *err)
{
    if (!handover_is_name(name) || strcmp(name, system->setup.name) == 0)
        return error_set(err, ERR_INVALID,
                         "a partner cannot be called \"%s\"; give each system its own --name",
                         name);
    if (!partner) {
        g_ptr_array_add(system->batch->config->partners, partner_create(name, address));
        return 0;
    }
    router_hang_up(system->router, partner);
    g_free(partner->address);
    partner->address = g_strdup(address);
    return 0;
}

int answer_partner(struct exchange *exchange, struct error *err)
{
    struct system *system = exchange->system;
    const char *name = exchange_argument(exchange, CONTROL_NAME);
    const char *address = exchange_argument(exchange, CONTROL_ADDRESS);
    struct partner *partner = partners_find(system->batch->config->partners, name);

    if (!*name)
        return list_partners(exchange, err);
    partner = partner && strcmp(partner->name, name) == 0 ? partner : NULL;
    if ((*address ? set_partner(system, partner, name, address, err)
                  : remove_partner(system, partner, name, err)) < 0)
        return -1;
    log_event(system, LOG_ADMIN, "Svr", name, "Partner %s%s at request of %s",
              *address ? "at " : "removed", address, exchange->caller.address);
    batch_notify(system->batch, (struct notice){ .kind = NOTICE_PARTNERS_CHANGED });
    routing_start_over(system->batch);
    batch_settle(system->batch);
    return 0;
}
