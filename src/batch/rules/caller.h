/* caller.h - who sent a request, and what they may do. */
#ifndef PBSGRID_RULES_CALLER_H
#define PBSGRID_RULES_CALLER_H

#include "batch/attributes/attribute_table.h"
#include "batch/jobs/batch.h"

#include <sys/types.h>

struct caller {
    uid_t uid;
    gid_t gid;
    enum rank rank;
    char name[256];    /* the number, for a user id with no account */
    char group[256];   /* likewise */
    char address[512]; /* name@server */
};

/* The system's owner and root are managers. Fails if the server's acl_users keeps the user out. */
int caller_identify(struct caller *caller, const struct batch *batch, uid_t uid, gid_t gid,
                    struct error *err);

/* Each returns 0, or -1 (PBSE_PERM) with that detail. */
int caller_require(const struct caller *caller, enum rank rank, const char *detail,
                   struct error *err);
/* A job's owner and operators may change it. */
int caller_require_job(const struct caller *caller, const struct family *family, struct error *err);
/* An operator may set or lift the hold o, and a manager s. */
int caller_require_holds(const struct caller *caller, int64_t holds, struct error *err);

bool caller_may_see(const struct caller *caller, const struct batch *batch,
                    const struct family *family);

bool uid_owns_system(int64_t uid);
bool user_belongs(const char *user, const char *group);

/* Every client counts as on this machine, which access lists may call by any of these names. */
struct local_hosts {
    const char *names[5];
};

struct local_hosts local_hosts(const struct batch *batch);

#endif
