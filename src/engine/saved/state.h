/* state.h - export and restore, which engine.h declares but for this. */
#ifndef PBSGRID_SAVED_STATE_H
#define PBSGRID_SAVED_STATE_H

#include "engine/engine.h"

/* As engine_export_all, but with the present instant left unfinished. */
void engine_write_all(struct engine *engine, state_writer *write, void *context);

#endif
