/* machine.h - facts about this machine. */
#ifndef PBSGRID_MOM_MACHINE_H
#define PBSGRID_MOM_MACHINE_H

#include "mom/wire.h"

mom_load machine_load(void);

/* The name of this process's account, or its number if it has none. */
char *machine_account(void);

#endif
