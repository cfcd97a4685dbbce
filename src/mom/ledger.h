/* ledger.h - the files that staging has made for a run, and so may remove. It is also written in
 * the run's folder, for the mom to use if the shepherd is killed. */
#ifndef PBSGRID_MOM_LEDGER_H
#define PBSGRID_MOM_LEDGER_H

#include <glib.h>
#include <stdbool.h>

struct ledger;

/* It has what was noted in that folder before. */
struct ledger *ledger_open(const char *run_folder);
void ledger_close(struct ledger *ledger); /* may be NULL */

/* For a file, link or folder that has just been made. ledger may be NULL. */
void ledger_note(struct ledger *ledger, const char *path);

/* For a new name of a file of the user's, which the job may write through. */
void ledger_note_link(struct ledger *ledger, const char *path);

/* That name no longer stands for a file of the user's. */
void ledger_forget_link(struct ledger *ledger, const char *path);

/* Whether path names the very file that link was made for. */
bool ledger_is_linked(const struct ledger *ledger, const char *link, const char *path);

/* Removes the files that have the names of its copies in that folder, whatever they hold now. */
void ledger_drop_copies(const struct ledger *ledger, const char *folder);

/* Removes what is still as it was made, and the folders that this empties. Returns the paths of the
 * files that have been written to since. One that was replaced is no longer staging's, and nor is
 * a link that is the last name of what was written through it. */
GPtrArray *ledger_undo(const struct ledger *ledger);

#endif
