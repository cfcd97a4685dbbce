/* formats.h - the ways in which qstat shows jobs, queues and servers on standard output. */
#ifndef PBSGRID_QSTAT_FORMATS_H
#define PBSGRID_QSTAT_FORMATS_H

#include "cmd/common/status.h"
#include "lib/base/units.h"
#include "lib/include/pbs_ifl.h"

#include <stdbool.h>
#include <stddef.h>

enum size_unit { SIZES_AS_GIVEN, SIZES_IN_GIGABYTES, SIZES_IN_MEGAWORDS };

/* What the options ask of a format, and what it remembers from one object to the next. */
struct view {
    enum mgr_obj kind;
    bool one_line, whole_names, hosts, comments, disks;
    const char *delimiter; /* of format_dsv */
    enum size_unit size_unit;

    struct batch_status *server; /* for a format that is headed by it */
    struct json_t *estimates;    /* that server's, under -T */
    bool header_printed;
    int64_t running, queued;
    struct json_t *objects;
};

/* Only print is required. */
struct format {
    const char *wanted; /* names that spaces separate; NULL for every attribute */
    bool headed_by_server;
    const char *header;                               /* before the first object, if there is one */
    void (*begin)(struct view *view, int connection); /* after each answer, even an empty one */
    void (*print)(struct view *view, const struct batch_status *object);
    void (*end)(struct view *view);
};

extern const struct format format_jobs, format_jobs_wide, format_queues, format_queue_limits,
    format_servers, format_full, format_xml, format_json, format_json_jobs, format_dsv;

/* How a name meets its column, unless the view wants it whole. */
static inline enum fit name_fit(const struct view *view, enum fit usual)
{
    return view->whole_names ? FIT_WHOLE : usual;
}

/* A cell with the name of the job's owner, without its host. */
void print_owner(const struct view *view, const struct batch_status *job, size_t width);

/* Folds a value, which it cuts up, by PBS's rule, oddities and all: commas are not counted, and
 * empty pieces are dropped. */
void print_wrapped(char *value, size_t column, size_t limit);

/* The size in the view's unit, kept in shown, or else as given. size may be NULL. */
const char *size_in_unit(const struct view *view, const char *size, struct unit_text *shown);

#endif
