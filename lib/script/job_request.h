/* job_request.h - what qsub's options ask for, whether on its command line or in a script.
 * Read the command line first, then the script (lib/script/directives.h): the command line wins. */
#ifndef PBSGRID_SCRIPT_JOB_REQUEST_H
#define PBSGRID_SCRIPT_JOB_REQUEST_H

#include "lib/base/attributes.h"
#include "lib/base/dialect.h"
#include "lib/base/error.h"

#include <stdbool.h>

#define REQUEST_MAX_VALUES 10000

/* The names in a request's settings. */
#define SETTING_RETRY "-b"
#define SETTING_PREFIX "-C"
#define SETTING_START_DIR "-d"
#define SETTING_ROOT_DIR "-D"
#define SETTING_QUEUE "-q"
#define SETTING_EXPORT_ALL "-V"
#define SETTING_QUIET "-z"

/* Zero it to start. Every entry has its script line, or 0 for the command line. */
struct job_request {
    struct attribute_list attributes; /* stagein and stageout have an entry for each file */
    struct attribute_list variables;  /* of -v */
    struct attribute_list settings;   /* options that are no attribute */
    struct attribute_list warnings;   /* the text is the value */
    const char *script;               /* the command line's operand, borrowed; or NULL */
    bool takes_program;               /* set by the caller: the words after "--" are no operands */
    char *const *program;             /* those words, borrowed */
    size_t program_words;
    enum dialect dialect; /* whose options these are; set it before reading */
    size_t values_read;
    /* After a failure: */
    int32_t error_line;
    int exit_status;     /* Torque's, if neither ERR_USAGE nor a pbs_code decides it; else 0 */
    char complaint[256]; /* the dialect's own words for it, if it has any */
};

/* Reads options, and at most one operand, from words. line is 0 for a command line; in a directive
 * an operand only gets a warning. A resource's value is checked here only in a directive, whose
 * line the server could not tell. Returns 0, or -1 with the cause alone. */
int job_request_read(struct job_request *request, char *const *words, size_t count, int32_t line,
                     struct error *err);

void job_request_warn(struct job_request *request, int32_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void job_request_clear(struct job_request *request);

#endif
