/* accounting_log.h - writes the records of Torque's accounting log. Times are microseconds since
 * the epoch. */
#ifndef PBSGRID_TEXT_ACCOUNTING_LOG_H
#define PBSGRID_TEXT_ACCOUNTING_LOG_H

#include "lib/base/attributes.h"
#include "lib/base/units.h"

#include <glib.h>
#include <stdbool.h>

/* Slots first to first + count - 1 of a host. A host's ranges follow each other. */
struct host_slots {
    const char *host;
    int32_t first, count;
    int32_t gpus; /* all that the job has on the host, in its first range there */
};

/* What a real process used. Memory is in bytes. */
struct measured_use {
    int64_t session, walltime, cput, mem, vmem;
};

/* A run. A NULL text is left out. */
struct accounted_run {
    const char *id, *user, *group, *account, *name, *queue, *owner;
    int64_t created, queued, eligible, start, end;
    int64_t used; /* the walltime that it used; every slot counts as busy for that long */
    const struct measured_use *measured; /* takes the place of used; may be NULL */
    int32_t run_count, exit_status;
    int32_t priority, rank; /* each is left out if it is 0 */
    const struct host_slots *slots;
    const struct host_slots *gpus; /* their numbers, in the same form */
    int32_t slot_count, gpu_range_count;
    bool in_ranges; /* exec_host is written as n1/0-63, and not with an entry for each slot */
    const struct attribute_list *attributes; /* its Resource_List entries are written */
};

/* In this machine's local time. */
struct unit_text log_file_name(int64_t time); /* YYYYMMDD */
struct unit_text log_date(int64_t time);      /* MM/DD/YYYY HH:MM:SS */

/* The same for a local time of another site (calendar.h). */
struct unit_text log_file_name_at_site(int64_t local);
struct unit_text log_date_at_site(int64_t local);

/* Each appends one line, which begins with the date. A record of type Q, D, A or R has one key, or
 * with NULL none. */
void accounting_write_event(GString *log, const char *date, char type, const char *id,
                            const char *key, const char *value);
void accounting_write_fields(GString *log, const char *date, char type, const char *id,
                             const struct attribute_list *fields);
void accounting_write_start(GString *log, const char *date, const struct accounted_run *run);
void accounting_write_end(GString *log, const char *date, const struct accounted_run *run);

/* What was measured, or else what a simulated run counts as. */
struct measured_use accounted_use(const struct accounted_run *run);

/* "Exit_status=0 resources_used.cput=...", with which an E record ends. */
void accounting_write_usage(GString *log, const struct accounted_run *run);

/* One entry for each slot, as in n1/0+n1/1, is the only form that all clients count correctly. */
void exec_host_write(GString *text, const struct host_slots *slots, int32_t count, bool in_ranges);

/* Likewise for GPUs: n1-gpu/0+n1-gpu/1. */
void exec_gpus_write(GString *text, const struct host_slots *gpus, int32_t count);

/* Appends text as UTF-8 that stays on its line. Each byte of a control character or of another
 * encoding, and each of the ASCII characters in special, is written as %XX. */
void log_append_escaped(GString *log, const char *text, const char *special);

#endif
