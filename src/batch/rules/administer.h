/* administer.h - changes to the server's attributes and its queues, which take effect at once. The
 * caller has checked who asks. Each does all of it or, returning -1, nothing. */
#ifndef PBSGRID_RULES_ADMINISTER_H
#define PBSGRID_RULES_ADMINISTER_H

#include "batch/attributes/attribute_table.h"
#include "batch/jobs/batch.h"

/* Fills an empty list with the server's attributes as the edit would leave them. */
int administer_try_server(const struct batch *batch, const struct attribute_edit *edit,
                          struct attribute_list *result, struct error *err);
int administer_edit_server(struct batch *batch, const struct attribute_edit *edit,
                           struct error *err);
int administer_create_queue(struct batch *batch, const char *name,
                            const struct attribute_edit *edit, struct error *err);
/* A name that is empty, or only "@server", means all. */
int administer_edit_queues(struct batch *batch, const char *name, const struct attribute_edit *edit,
                           struct error *err);
int administer_delete_queue(struct batch *batch, const char *name, struct error *err);

/* How many scripts a system that executes them may run at once. */
void administer_set_max_running(struct batch *batch, int64_t scripts);

/* Makes the queues and limits of the engine's grid the system's own. */
void administer_adopt_grid(struct batch *batch);

#endif
