/* account.h - a job's owner as this machine knows them, and how root acts in their place. */
#ifndef PBSGRID_RULES_ACCOUNT_H
#define PBSGRID_RULES_ACCOUNT_H

#include "lib/base/error.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* The group of a user who has no account. */
#define NO_GROUP 65534

typedef struct account {
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
    char *home, *shell; /* empty for a user with no account */
} account_t;

/* Whether this process has root, and user is not its own name. */
bool account_is_other(const char *user);

/* Fills an empty account; clear it either way. user is a name, or a number that is no account's.
 * group, which may be NULL, becomes the first only if it is among that user's. */
int account_find(struct account *account, const char *user, const char *group, struct error *err);
void account_clear(struct account *account);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(account_t, account_clear)

/* Gives up root for good, and goes to "/". The user cannot read or trace the process, which may
 * hold other users' jobs and root's descriptors. After a failure it must exit. */
int account_become(const struct account *account, struct error *err);

/* Calls look with no more rights than the user's, and is then root again. False if it cannot.
 * access(2) still answers for root, so look must use stat. */
bool account_look(const struct account *account, void (*look)(void *context), void *context);

/* As account_look for the user of that name, if account_is_other; otherwise it just calls act. */
bool account_act(const char *user, const char *group, void (*act)(void *context), void *context);

/* Of a plain file at an absolute path that the user can reach; else -1. */
int64_t account_file_size(const struct account *account, const char *path);

#endif
