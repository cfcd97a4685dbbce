/* mpi.h - the variables that let MPI libraries start their ranks on a job's nodes, whose names lead
 * nowhere. */
#ifndef PBSGRID_MOM_MPI_H
#define PBSGRID_MOM_MPI_H

#include "mom/run.h"

/* Defaults for the part of that rank, as NAME=VALUE. */
GStrv mpi_variables(const struct run *run, u_int rank);

/* The path and the text of a file that they name. */
char *mpi_host_file(const struct run *run, u_int rank);
void mpi_describe_hosts(GString *text, int64_t slots);

/* Gives a task of that host of a part the host's own folder for what Open MPI names after the
 * machine. Takes environment and returns the new one, as g_environ_setenv does. */
GStrv mpi_separate_host(GStrv environment, const struct run *run, u_int rank, u_int host);

/* Whether NAME=VALUE is a default that depends on how many machines a job has. */
bool mpi_is_about_machines(const char *entry);

#endif
