/* claims.h - locks on paths that jobs stage outside their private folders. They hold among all the
 * runs of a system, and end with the descriptor. */
#ifndef PBSGRID_MOM_CLAIMS_H
#define PBSGRID_MOM_CLAIMS_H

#include "mom/run.h"

/* Returns a descriptor that holds no claim, or -1. */
int claims_open(const struct setting *setting);

/* False if another run's claim stands against it. */
bool claim_alone(int claims, const char *path);

/* Only says that this run may use the path, and keeps nobody from it. */
void claim_interest(int claims, const char *path);
bool claim_has_rival(int claims, const char *path);

void claims_release(int claims);

#endif
