/* folder_links.h - the links by which a run's private folder has all that is in the folder that it
 * stands in for: hard links to files, in subfolders of its own, and symbolic links for the rest.
 * They follow that folder while the job runs, so a script can wait for a file to come, to be
 * replaced or to go. */
#ifndef PBSGRID_MOM_FOLDER_LINKS_H
#define PBSGRID_MOM_FOLDER_LINKS_H

#include "mom/ledger.h"
#include "mom/run.h"

/* Makes the links. None ever has a path within the private folder that is in the set of names, or
 * matches one of the patterns. It borrows the run and the ledger, and refers to the others. */
struct folder_links *folder_links_make(const struct run *run, struct ledger *ledger,
                                       GHashTable *names, GPtrArray *patterns);
void folder_links_destroy(struct folder_links *links); /* may be NULL */

/* Brings them up to date if that is due. Returns when it is next due, on the monotonic clock; NEVER
 * for NULL. */
int64_t folder_links_follow(struct folder_links *links, int64_t now);

/* At the run's end: what the job removed or replaced gets a numbered name in the start folder. */
void folder_links_pass_on_removals(struct folder_links *links, GString *notes);

#endif
