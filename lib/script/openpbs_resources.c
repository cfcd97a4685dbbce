#include "lib/script/openpbs_resources.h"

#include "lib/base/pbs_error.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static const char times[] = "walltime cput pcput soft_walltime min_walltime max_walltime";
static const char sizes[] = "mem vmem pmem pvmem file hbmem accelerator_memory";
static const char counts[] = "ncpus mpiprocs ompthreads naccelerators nchunk nodect cpupercent";
static const char of_chunks[] =
    "mem vmem ncpus mpiprocs ompthreads arch host vnode vntype aoe eoe hbmem nchunk naccelerators "
    "accelerator accelerator_group accelerator_memory accelerator_model";
static const char others[] = "select place nodes nice software site preempt_targets";
static const char ours[] = "runtime deadline origin";

bool openpbs_resource_is_of_chunk(const char *name)
{
    return word_listed(of_chunks, name);
}

bool openpbs_resource_is_known(const char *name)
{
    return word_listed(times, name) || word_listed(sizes, name) || word_listed(counts, name) ||
           word_listed(of_chunks, name) || word_listed(others, name) || word_listed(ours, name);
}

/* [[H:]M:]S[.FRACTION] */
static bool is_time(const char *value)
{
    int64_t time;
    size_t colons = 0;

    for (const char *at = value; *at; at++)
        colons += *at == ':';
    return colons <= 2 && !value[strspn(value, DIGITS ":.")] && parse_time(value, &time, NULL) == 0;
}

static bool is_size(const char *value)
{
    const char *unit = value + strspn(value, DIGITS);
    int64_t bytes;

    unit += *unit && strchr("kmgtpKMGTP", *unit);
    unit += *unit && strchr("bwBW", *unit);
    return !*unit && parse_size(value, &bytes, NULL) == 0;
}

static bool is_count(const char *value, int64_t least)
{
    int64_t count;

    return parse_integer(value, least, INT32_MAX, &count, NULL) == 0;
}

static bool is_sound(const char *name, const char *value)
{
    if (word_listed(times, name))
        return is_time(value);
    if (word_listed(sizes, name))
        return is_size(value);
    return !word_listed(counts, name) || is_count(value, 0);
}

static int check_chunk(char *chunk, struct error *err)
{
    const char *const first = chunk;

    for (char *field; (field = strsep(&chunk, ":"));) {
        const char *name = strsep(&field, "=");

        if (field ? !*name : name != first || !is_count(name, 1))
            return error_set_pbs(err, PBSE_BADATVAL, RESOURCE_LIST ".select");
        if (field && !is_sound(name, field))
            return error_set_pbs(err, PBSE_BADATVAL, "select.%s", name);
    }
    return 0;
}

int openpbs_resource_check(const char *name, const char *value, struct error *err)
{
    if (!is_sound(name, value))
        return error_set_pbs(err, PBSE_BADATVAL, RESOURCE_LIST ".%s", name);
    if (strcmp(name, "select") != 0)
        return 0;

    char *const copy = strdup(value);
    char *rest = copy;
    int result = copy ? 0 : error_set(err, ERR_SYSTEM, "out of memory");

    for (char *chunk; result == 0 && (chunk = strsep(&rest, "+"));)
        result = check_chunk(chunk, err);
    free(copy);
    return result;
}
