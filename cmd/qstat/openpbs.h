/* openpbs.h - qstat in the OpenPBS dialect. */
#ifndef PBSGRID_QSTAT_OPENPBS_H
#define PBSGRID_QSTAT_OPENPBS_H

/* The whole command; gives its exit status. */
int openpbs_qstat(int argc, char *argv[]);

#endif
