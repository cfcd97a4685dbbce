/* openpbs.h - pbsnodes in the OpenPBS dialect. */
#ifndef PBSGRID_PBSNODES_OPENPBS_H
#define PBSGRID_PBSNODES_OPENPBS_H

/* The whole command; gives its exit status. */
int openpbs_pbsnodes(int argc, char *argv[]);

#endif
