#include "server/routing/errand.h"

#include <glib.h>

void errand_drop(struct errand *errand)
{
    if (errand && errand->dropped) {
        g_free(errand->queue);
        dis_buffer_clear(&errand->request);
        g_free(errand);
    } else if (errand) {
        errand->dropped = true;
    }
}
