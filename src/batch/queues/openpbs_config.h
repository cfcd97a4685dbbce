/* openpbs_config.h - how a system of the OpenPBS dialect starts out. */
#ifndef PBSGRID_QUEUES_OPENPBS_CONFIG_H
#define PBSGRID_QUEUES_OPENPBS_CONFIG_H

#include "batch/queues/config.h"

/* As config_fill, with a new OpenPBS server's attributes, and its job history switched on. */
void openpbs_config_fill(struct config *config, bool empty, int64_t now);

/* For how long a finished job is kept. */
int64_t openpbs_config_history(const struct config *config);

#endif
