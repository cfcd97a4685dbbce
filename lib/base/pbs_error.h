/* pbs_error.h - Torque's error numbers. A command exits with the number modulo 256. */
#ifndef PBSGRID_BASE_PBS_ERROR_H
#define PBSGRID_BASE_PBS_ERROR_H

#include "lib/include/pbs_error.h"

#include <stdint.h>

/* The standard text, never NULL. Clients match on these, so a final space is part of the text. */
const char *pbs_error_text(int32_t code);

#endif
