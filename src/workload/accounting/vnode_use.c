#include "workload/accounting/vnode_use.h"

static bool leaves_vnodes(const struct workload *workload, int32_t row, const uint32_t *vnodes)
{
    const struct slice hosts = workload_run(workload, row).hosts;

    for (int32_t i = hosts.first; i < hosts.first + hosts.count; i++) {
        const struct host_share *share = &workload->shares.items[i];

        if (share->vnodes_alone && share->vnodes && share->vnodes != vnodes[share->host])
            return true;
    }
    return false;
}

static void share_hosts(struct workload *workload, int32_t row)
{
    struct job_traits traits = *workload_traits(workload, row);
    struct shape shape = *workload_shape(workload, row);

    shape.exclusive = false;
    traits.shape = workload_add_shape(workload, &shape);
    ((struct workload_job *)compact_edit(workload->jobs, row))->traits =
        workload_add_traits(workload, &traits);
    workload_count_unused(workload, "Resource_List.place: excl on part of a host",
                          !traits.background);
}

void vnode_use_settle(struct workload *workload)
{
    g_autofree uint32_t *vnodes = g_new0(uint32_t, (gsize)names_count(workload->hosts) + 1);
    bool any = false;

    for (int32_t i = 0; i < workload->shares.count; i++) {
        const struct host_share *share = &workload->shares.items[i];

        vnodes[share->host] |= share->vnodes;
        any = any || (share->vnodes_alone && share->vnodes);
    }
    for (int32_t row = 0; any && row < workload->job_count; row++)
        if (leaves_vnodes(workload, row, vnodes))
            share_hosts(workload, row);
}
