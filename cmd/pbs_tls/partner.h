/* partner.h - the verbs of pbs_tls that lead to another server. Each returns 0 or -1. */
#ifndef PBSGRID_PBS_TLS_PARTNER_H
#define PBSGRID_PBS_TLS_PARTNER_H

#include "lib/base/error.h"

/* "pbsgrid partner" */
int verb_partner(int argc, char **argv, struct error *err);
/* DIAL_VERB */
int verb_dial(int argc, char **argv, struct error *err);

#endif
