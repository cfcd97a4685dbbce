#include "mom/team.h"

void team_form(struct run *run)
{
    u_int size = 1;

    for (u_int i = 0; i < run->placing->hosts.hosts_len; i++)
        size = MAX(size, run->placing->hosts.hosts_val[i] + 1);
    if (size == 1)
        return;
    run->team = g_new(struct team, 1);
    *run->team = (struct team){ flows_create(run), size, g_new0(struct sister, size),
                                .tasks = g_hash_table_new(NULL, NULL) };
}

u_int team_machine_of(const struct run *run, u_int rank, u_int host)
{
    for (u_int i = 0; i < rank; i++)
        host += run->job->parts.parts_val[i].hosts.hosts_len;
    return host < run->placing->hosts.hosts_len ? run->placing->hosts.hosts_val[host]
                                                : MOTHER_SUPERIOR;
}

void team_signal(const struct run *run, int number)
{
    const mom_errand errand = { ERRAND_SIGNAL, { .signal = { 0, number } } };

    processes_signal(number);
    for (u_int i = 1; run->team && !run_is_sister(run) && i < run->team->size; i++)
        flows_send_errand(run->team->flows, i, &errand);
}

void team_add_usage(const struct run *run, struct process *sum)
{
    for (u_int i = 1; run->team && i < run->team->size; i++) {
        const mom_usage *usage = &run->team->sisters[i].usage;

        sum->cput += usage->cput;
        sum->mem += usage->mem;
        sum->vmem += usage->vmem;
    }
}
