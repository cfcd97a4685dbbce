/* migrations.h - the steps that bring the store of each earlier release to STORE_FORMAT. */
#ifndef PBSGRID_STORE_MIGRATIONS_H
#define PBSGRID_STORE_MIGRATIONS_H

#include "server/store/store.h"

extern const struct store_migration store_migrations[];

#endif
