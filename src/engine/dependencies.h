/* dependencies.h - which jobs wait for which, and how every job so far has turned out. */
#ifndef PBSGRID_ENGINE_DEPENDENCIES_H
#define PBSGRID_ENGINE_DEPENDENCIES_H

#include "grid/job_spec.h"

/* What is known of a job: a byte for each id, so that a dependency may name any job of the past. */
enum fate { FATE_STARTED = 1, FATE_ENDED = 2, FATE_SUCCEEDED = 4 };

/* Fates are saved in blocks of this many ids. */
#define FATE_BLOCK 1024

enum dependency_state { DEPENDENCY_OPEN, DEPENDENCY_MET, DEPENDENCY_BROKEN };

struct dependencies;

struct dependencies *dependencies_create(void);
void dependencies_destroy(struct dependencies *dependencies);

/* The round tells a child's present dependencies from those that they replaced. */
struct child {
    int64_t id;
    int32_t round;
};

/* Where the condition stands. An open one is watched for the child. */
enum dependency_state dependencies_watch(struct dependencies *dependencies, struct child child,
                                         struct job_dependency dependency);

typedef void condition_handler(struct child child, enum depend_kind kind, bool met, void *context);

/* Adds to what is known of the job, and hands over each watched condition that this decides.
 * Returns false if it was known already. */
bool dependencies_learn(struct dependencies *dependencies, int64_t job, uint8_t fate,
                        condition_handler *decided, void *context);

/* The block's FATE_BLOCK bytes, made on first use. */
uint8_t *dependencies_block(struct dependencies *dependencies, int64_t block);
GList *dependencies_block_numbers(const struct dependencies *dependencies); /* free the list */

#endif
