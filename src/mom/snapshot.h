/* snapshot.h - the files that were there when a job started, so that none passes as its work. */
#ifndef PBSGRID_MOM_SNAPSHOT_H
#define PBSGRID_MOM_SNAPSHOT_H

#include <stdbool.h>

enum origin { ORIGIN_JOB, ORIGIN_INPUT, ORIGIN_EARLIER, ORIGIN_COUNT };

struct snapshot;

/* How many files and links have each origin. */
struct tally {
    unsigned of[ORIGIN_COUNT];
};

struct snapshot *snapshot_create(void);
void snapshot_destroy(struct snapshot *snapshot);

/* Notes a file, or all that is in a folder. An input stays one. snapshot may be NULL. */
void snapshot_add(struct snapshot *snapshot, const char *path, enum origin origin);

/* For a file or a folder. What is not as it was noted is the job's. */
struct tally snapshot_tally(const struct snapshot *snapshot, const char *path);

/* For an entry of a folder, so a link is not followed. False for a folder. */
bool snapshot_is_earlier(const struct snapshot *snapshot, const char *path);

#endif
