#include "server/routing/router.h"

#include "daemon/callbacks.h"

#define TICK_MICROSECONDS 250000

struct router {
    struct system *system;
    struct line_maker maker;
    GHashTable *dialogues; /* by partner */
    struct event *tick;
};

struct router *router_create(struct system *system, struct event_base *base, const char *program,
                             bool *due, struct error *err)
{
    struct router *router = g_new(struct router, 1);

    *router = (struct router){ system,
                               { base, g_strdup(program), due },
                               g_hash_table_new_full(NULL, NULL, NULL, dialogue_destroy),
                               evtimer_new(base, callback_set_flag, due) };
    system->router = router;
    if (router->tick)
        return router;
    router_destroy(router);
    error_set(err, ERR_SYSTEM, "cannot set up the event loop");
    return NULL;
}

void router_destroy(struct router *router)
{
    if (!router)
        return;
    router->system->router = NULL;
    g_hash_table_destroy(router->dialogues);
    g_clear_pointer(&router->tick, event_free);
    g_free(router->maker.program);
    g_free(router);
}

struct dialogue *router_dialogue(struct router *router, struct partner *partner)
{
    struct dialogue *dialogue = g_hash_table_lookup(router->dialogues, partner);

    if (!dialogue) {
        dialogue = dialogue_create(router->system, partner, &router->maker);
        g_hash_table_insert(router->dialogues, partner, dialogue);
    }
    return dialogue;
}

void router_hang_up(struct router *router, struct partner *partner)
{
    g_hash_table_remove(router->dialogues, partner);
    g_clear_pointer(&partner->trouble, g_free);
    partner->chosen = NONE;
}

void router_hear(struct router *router)
{
    const GPtrArray *partners = router->system->batch->config->partners;

    for (guint i = 0; i < partners->len; i++)
        dialogue_hear(router_dialogue(router, partners->pdata[i]));
}

static void tick_later(const struct router *router)
{
    if (!evtimer_pending(router->tick, NULL))
        evtimer_add(router->tick, &(struct timeval){ .tv_usec = TICK_MICROSECONDS });
}

void router_act(struct router *router)
{
    const GPtrArray *partners = router->system->batch->config->partners;

    for (guint i = 0; i < partners->len; i++)
        if (dialogue_speak(router_dialogue(router, partners->pdata[i])))
            tick_later(router);
}

void router_start_over(struct router *router)
{
    if (g_hash_table_size(router->dialogues) > 0)
        tick_later(router);
    g_hash_table_remove_all(router->dialogues);
}
