#include "mom/mpi.h"

#include "lib/wire/parts.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REMOTE_SHELL "pbs_tmrsh"
#define HOST_MERGER "/pbs_prterun"

/* Where all the hosts are this machine, MPICH starts every rank itself, and no rank needs a
 * network. Open MPI 5 hangs with two daemons on one machine, so it must start none. */
static const char *const on_one_machine[] = {
    "HYDRA_LAUNCHER=fork",
    "HYDRA_IFACE=lo",
    "OMPI_MCA_oob_tcp_if_include=lo",
    "OMPI_MCA_btl_tcp_if_include=lo",
    "PRTE_MCA_plm_ssh_agent=false",
    NULL,
};

/* These find the command on PATH, which differs between machines. */
static const char *const on_several_machines[] = {
    "HYDRA_LAUNCHER=rsh",
    "HYDRA_LAUNCHER_EXEC=" REMOTE_SHELL,
    "PRTE_MCA_plm_ssh_agent=" REMOTE_SHELL,
    "PRTE_MCA_plm_ssh_no_tree_spawn=1",
    NULL,
};

bool mpi_is_about_machines(const char *entry)
{
    return g_strv_contains(on_one_machine, entry) || g_strv_contains(on_several_machines, entry) ||
           (g_str_has_prefix(entry, "OMPI_PRTERUN=") && g_str_has_suffix(entry, HOST_MERGER));
}

/* Open MPI splits this setting at spaces and colons, so a path with one is left to PATH. */
static char *remote_shell(const struct run *run)
{
    const char *programs = run->setting->programs;

    return g_build_filename(strpbrk(programs, " :") ? "" : programs, REMOTE_SHELL, NULL);
}

char *mpi_host_file(const struct run *run, u_int rank)
{
    return g_strdup_printf("%s/" PART_FILES "/localhost", run->folder, rank);
}

void mpi_describe_hosts(GString *text, int64_t slots)
{
    g_string_printf(text, "localhost slots=%" PRId64 "\n", slots);
}

/* OMPI_MCA_ is read by Open MPI 4, and in Open MPI 5 by the ranks; PRTE_MCA_ by its launcher. */
GStrv mpi_variables(const struct run *run, u_int rank)
{
    g_autofree char *shell = remote_shell(run);
    g_autofree char *nodes = g_strdup_printf("%s/" PART_NODE_FILE, run->folder, rank);
    g_autofree char *local = mpi_host_file(run, rank);
    const bool one_host = run->job->parts.parts_val[rank].hosts.hosts_len == 1;
    const char *const pairs[][2] = {
        /* Open MPI 4 starts a daemon on each node, as a task. It looks no name up. */
        { "OMPI_MCA_orte_default_hostfile", one_host ? local : nodes },
        { "OMPI_MCA_plm_rsh_agent", shell },
        { "OMPI_MCA_plm_rsh_no_tree_spawn", "1" },
        { "OMPI_MCA_if_base_do_not_resolve", "1" },
        { "PRTE_MCA_ras", "^pbs" },
        { "PRTE_MCA_prte_default_hostfile", run->team && !one_host ? nodes : local },
        /* A job may have more slots than this machine has cores. */
        { "OMPI_MCA_hwloc_base_binding_policy", "none" },
        { "PRTE_MCA_hwloc_default_binding_policy", "none" },
        { "OMPI_MCA_mpi_yield_when_idle", "1" },
    };
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();

    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *entry = g_strconcat(pairs[i][0], "=", pairs[i][1], NULL);

        g_strv_builder_add(variables, entry);
    }
    for (const char *const *entry = run->team ? on_several_machines : on_one_machine; *entry;
         entry++)
        g_strv_builder_add(variables, *entry);
    if (!run->team) {
        g_autofree char *entry =
            g_strconcat("OMPI_PRTERUN=", run->setting->programs, HOST_MERGER, NULL);

        g_strv_builder_add(variables, entry);
    }
    /* A job's owner in a container is often root. */
    if (geteuid() == 0) {
        g_strv_builder_add(variables, "OMPI_ALLOW_RUN_AS_ROOT=1");
        g_strv_builder_add(variables, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1");
    }
    return g_strv_builder_end(variables);
}

GStrv mpi_separate_host(GStrv environment, const struct run *run, u_int rank, u_int host)
{
    static const char *const names[] = {
        "OMPI_MCA_orte_tmpdir_base",
        "OMPI_MCA_btl_vader_backing_directory",
        "OMPI_MCA_osc_sm_backing_directory",
        "OMPI_MCA_osc_rdma_backing_directory",
    };
    g_autofree char *folder = g_strdup_printf("%s/" PART_FILES "/host.%u", run->folder, rank, host);

    mkdir(folder, S_IRWXU);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        environment = g_environ_setenv(environment, names[i], folder, true);
    return environment;
}
