/* qsub -c, and -W checkpoint_interval= and checkpoint_size=. */
#include "batch/request/request.h"

#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <string.h>

static int read_minutes(struct request *request)
{
    const struct attribute *given = attributes_find(request->attributes, "Checkpoint", NULL);
    struct job_spec *spec = &request->submission->spec;
    g_autofree char *text = given ? g_strdup(given->value) : NULL;
    char *rest = text;
    int64_t minutes = 0;

    if (!given || !*text || word_listed("u n none", text))
        return 0;
    for (char *item; (item = strsep(&rest, ","));) {
        const char *word = strsep(&item, "=");

        if (item && word_listed("c w interval", word) &&
            parse_integer(item, 0, TIME_MAX / MINUTE, &minutes, request->err) < 0) {
            error_prefix(request->err, "Checkpoint: %s: ", word);
            return request_blame(request, given, PBSE_BADATVAL);
        }
    }
    if (minutes == 0) {
        request_ignore(request, given, "Checkpoint=%s ignored: it gives no interval", given->value);
        return 0;
    }
    spec->checkpoint_interval = minutes * MINUTE;
    return 0;
}

/* Leaves value alone if the job lacks the attribute. */
static int read_exact(struct request *request, const char *name,
                      int (*parse)(const char *, int64_t *, struct error *), int64_t least,
                      int64_t *value)
{
    const struct attribute *given = attributes_find(request->attributes, name, NULL);

    if (!given)
        return 0;
    if (parse(given->value, value, request->err) == 0) {
        if (*value >= least)
            return 0;
        error_set(request->err, ERR_INVALID, "%s is too little", given->value);
    }
    error_prefix(request->err, "%s: ", name);
    return request_blame(request, given, PBSE_BADATVAL);
}

int request_read_checkpoint(struct request *request)
{
    struct job_spec *spec = &request->submission->spec;

    spec->checkpoint_size = shape_use(spec->shape, "mem");
    if (read_minutes(request) < 0 || read_exact(request, "checkpoint_interval", parse_time, SECOND,
                                                &spec->checkpoint_interval) < 0)
        return -1;
    return read_exact(request, "checkpoint_size", parse_size, 0, &spec->checkpoint_size);
}
