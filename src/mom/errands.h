/* errands.h - what a shepherd does on hearing from the others of its team. */
#ifndef PBSGRID_MOM_ERRANDS_H
#define PBSGRID_MOM_ERRANDS_H

#include "mom/run.h"

/* For a MOM_PARCEL, a MOM_REPEAT or a MOM_GONE. It never blocks. */
void errands_hear(struct run *run, const mom_body *body);

#endif
