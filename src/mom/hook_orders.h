/* hook_orders.h - how a shepherd has the porter run one of root's hooks (root_hooks.h). */
#ifndef PBSGRID_MOM_HOOK_ORDERS_H
#define PBSGRID_MOM_HOOK_ORDERS_H

#include "mom/run.h"

#include <limits.h>

/* It comes with a socket, on which the job's output and error follow, and the hook's exit status
 * goes back. */
struct hook_order {
    char name[NAME_MAX + 1];
    bool is_epilogue, silent;
    int32_t status;
    u_int part, host;
    mom_usage usage;
    int64_t limit;
};

/* Returns a child that ends when the hook does, and with its status; or -1. To kill it does not end
 * the hook. */
pid_t hook_order_give(const struct run *run, const struct hook_order *order);

#endif
