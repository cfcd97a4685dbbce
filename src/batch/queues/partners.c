#include "batch/queues/partners.h"

#include "base/index_list.h"
#include "batch/handover/messages.h"

#include <string.h>

static void clear_pause(void *data)
{
    struct pause *pause = data;

    g_free(pause->queue);
    g_free(pause->cause);
}

struct partner *partner_create(const char *name, const char *address)
{
    struct partner *partner = g_new(struct partner, 1);

    *partner =
        (struct partner){ g_strdup(name), g_strdup(address),
                          .pauses = g_array_new(false, false, sizeof(struct pause)), .chosen = NONE,
                          .away = g_hash_table_new(g_str_hash, g_str_equal) };
    g_array_set_clear_func(partner->pauses, clear_pause);
    return partner;
}

void partner_destroy(void *partner)
{
    struct partner *own = partner;

    g_free(own->name);
    g_free(own->address);
    g_free(own->trouble);
    g_free(own->chosen_queue);
    g_array_unref(own->pauses);
    g_hash_table_destroy(own->away);
    g_queue_clear(&own->deletions);
    g_free(own);
}

struct partner *partners_find(const GPtrArray *partners, const char *name)
{
    struct partner *found = NULL;
    guint count = 0;

    for (guint i = 0; i < partners->len; i++) {
        struct partner *partner = partners->pdata[i];

        if (strcmp(partner->name, name) == 0)
            return partner;
        if (handover_names(name, partner->name) && count++ == 0)
            found = partner;
    }
    return count == 1 ? found : NULL;
}

bool partners_at_work(const GPtrArray *partners)
{
    for (guint i = 0; i < partners->len; i++) {
        const struct partner *partner = partners->pdata[i];

        if (!partner->trouble && (partner->chosen != NONE || g_hash_table_size(partner->away) > 0))
            return true;
    }
    return false;
}

bool partner_is_busy(const struct partner *partner)
{
    return partner->chosen != NONE || partner->undecided;
}

const struct pause *partner_pause(const struct partner *partner, const char *queue, int64_t uid,
                                  int64_t number)
{
    for (guint i = 0; i < partner->pauses->len; i++) {
        const struct pause *pause = &g_array_index(partner->pauses, struct pause, i);

        if ((pause->uid == NONE || pause->uid == uid) &&
            (pause->number == NONE || pause->number == number) && strcmp(pause->queue, queue) == 0)
            return pause;
    }
    return NULL;
}

bool partner_resume(struct partner *partner, int64_t time)
{
    const guint before = partner->pauses->len;

    for (guint i = before; i-- > 0;)
        if (g_array_index(partner->pauses, struct pause, i).until <= time)
            g_array_remove_index_fast(partner->pauses, i);
    return partner->pauses->len < before;
}
