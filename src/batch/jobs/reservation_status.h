/* reservation_status.h - what is shown of an advance reservation. A reservation is a queue whose
 * list of that name is not empty; the engine has its times and its nodes. */
#ifndef PBSGRID_JOBS_RESERVATION_STATUS_H
#define PBSGRID_JOBS_RESERVATION_STATUS_H

#include "batch/jobs/batch.h"
#include "engine/reserve.h"

/* Stored beside its attributes, and not shown. */
#define RESV_NUMBER "(number)"
#define RESV_UID "(uid)"
#define RESV_ANNOUNCED "(announced)" /* how many occurrences were left when one last began */
#define RESV_COUNT "reserve_count"

/* Finds "R12", "R12.server" or "12". NULL (RESV_ERROR_UNKNOWN) if there is none. */
struct queue *reservation_find(const struct batch *batch, const char *id, struct error *err);

const char *reservation_id(const struct queue *queue);

/* False for a queue that is no reservation, or one that has ended. */
bool reservation_status(const struct batch *batch, const struct queue *queue,
                        struct reservation_status *status);

/* Appends all that pbs_rstat -f shows, in its order. Nothing for a queue without a status. */
void reservation_describe(const struct batch *batch, const struct queue *queue,
                          struct attribute_list *list);

/* Appends any queue's attributes. A reservation's is not started until that has begun. */
void queue_describe(const struct batch *batch, const struct queue *queue,
                    struct attribute_list *list);

/* Appends "resv = S52.n1, R48.n1" if the next occurrence of any has the node. */
void reservations_of_node(const struct batch *batch, int32_t node, struct attribute_list *list);

#endif
