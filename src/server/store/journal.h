/* journal.h - the daily accounting and server logs, each line exactly once.
 *
 * A turn's lines are committed with the turn, together with where in which file they belong, and
 * only then written. After a crash, what the files lack of them is added. The rows are dropped once
 * the files have been synced. Paths are relative to the system's folder, where the server works. */
#ifndef PBSGRID_STORE_JOURNAL_H
#define PBSGRID_STORE_JOURNAL_H

#include "server/store/store.h"

#include <glib.h>

enum daily_log { LOG_ACCOUNTING, LOG_SERVER, LOG_KIND_COUNT };

struct journal;

/* Completes the files. NULL on failure. */
struct journal *journal_load(struct store *store, struct error *err);
void journal_destroy(struct journal *journal); /* may be NULL */

/* Where to append whole lines dated time. Valid until the journal is next used. */
GString *journal_lines(struct journal *journal, enum daily_log kind, int64_t time);
/* As such a line begins. Valid until another time is asked for. */
const char *journal_date(struct journal *journal, int64_t time);

/* Call the first before a commit, and the second after it has succeeded. A file that cannot be
 * written is tried again after the next. closing drops every row that can be dropped. */
void journal_save(struct journal *journal, struct store *store, bool closing);
void journal_write(struct journal *journal);

#endif
