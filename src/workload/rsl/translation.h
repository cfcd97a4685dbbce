/* translation.h - between rsl.c, which makes a job's request, and script.c, which makes its script.
 */
#ifndef PBSGRID_RSL_TRANSLATION_H
#define PBSGRID_RSL_TRANSLATION_H

#include "lib/script/job_request.h"
#include "workload/rsl/syntax.h"

#include <string.h>

struct translation {
    struct job_request *request;
    struct error *err;
    GHashTable *given;   /* the present part's relations, by name */
    const char *scratch; /* the present part's, or NULL */
    GPtrArray *labels;   /* one for each site, in the order of rank */
    GString *select, *functions, *calls, *clean_ups;
    bool submitted; /* and not only placed */
    bool scattered; /* every part so far gives its number of hosts */
    int64_t minutes;
    int32_t time_line;
};

/* Adds the present part to the script, to be started so many times at the site of that rank. */
int rsl_script_add_part(const struct translation *job, guint number, guint rank, int64_t count);
void rsl_script_write(const struct translation *job, GString *script);

/* Where a local file of the present part is staged in to, or out from. The caller frees it. */
char *rsl_staged_path(const struct translation *job, const char *given);

static inline const struct rsl_relation *find(const struct translation *job, const char *name)
{
    return g_hash_table_lookup(job->given, name);
}

static inline const char *text_at(const GPtrArray *values, guint index)
{
    return ((const struct rsl_value *)values->pdata[index])->text;
}

static inline const GPtrArray *list_at(const GPtrArray *values, guint index)
{
    return ((const struct rsl_value *)values->pdata[index])->items;
}

static inline const char *word_of(const struct translation *job, const char *name)
{
    return find(job, name) ? text_at(find(job, name)->values, 0) : NULL;
}

static inline bool type_is(const struct translation *job, const char *type)
{
    return g_ascii_strcasecmp(find(job, "jobtype") ? word_of(job, "jobtype") : "multiple", type) ==
           0;
}

static inline int blame(const struct translation *job, const struct rsl_relation *relation)
{
    job->request->error_line = relation->line;
    return error_prefix(job->err, "%s: ", relation->spelling);
}

/* What follows the host, if it is a URL. There "/./" begins a relative path. */
static inline const char *path_of(const char *url)
{
    const char *scheme = strstr(url, "://");
    const char *path = scheme                            ? strchrnul(scheme + strlen("://"), '/')
                       : g_str_has_prefix(url, "file:/") ? url + strlen("file:")
                                                         : url;

    return path != url && g_str_has_prefix(path, "/./") ? path + strlen("/./") : path;
}

#endif
