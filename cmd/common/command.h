/* command.h - what the PBS commands share: options, messages, the connection and the exit status.
 */
#ifndef PBSGRID_COMMAND_H
#define PBSGRID_COMMAND_H

#include "lib/base/attributes.h"
#include "lib/base/dialect.h"
#include "lib/base/job_id.h"
#include "lib/include/pbs_ifl.h"

#include <stdbool.h>

#define EXIT_USAGE 2

/* Fill in the first group of members, and zero the rest. */
struct command {
    const char *name;
    const char *options;     /* as for getopt, starting with a colon */
    const char *unsupported; /* the letters of Torque's other options, or NULL */
    const char *usage;       /* Torque's text, shown after a mistake */
    const char *help;        /* what works here */
    int refusal_status;      /* after a server's error; 0 for its number modulo 256 */
    int outage_status;       /* the same, when no server answers */
    bool version_on_stdout;
    bool reaches_partners; /* the local server acts on a partner's name */
    bool quiet;            /* failures are not printed */
    int64_t patience;      /* seconds for which a connection is tried again */

    int status;
    bool tried; /* a connection to server was attempted */
    char server[PATH_MAX];
    int connection; /* 0 if there is none */
};

/* That of the default system, which decides this command's options and words. */
enum dialect command_dialect(void);
bool command_is_openpbs(void);

/* The default system's name, whether or not it is up. */
const char *command_server_name(void);

/* The next option's letter, with optarg set, or -1. Deals with --version, --help and every mistake
 * itself, and then exits. */
int command_next_option(const struct command *command, int argc, char *argv[]);

/* For a command that reads its own options: answers a lone --help or --version, or returns false.
 */
bool command_describe(const struct command *command, int argc, char *argv[]);

/* Prints the message, unless format is NULL, then the usage, and exits with 2. */
_Noreturn void command_usage(const struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints one line on stderr, made safe, unless the command is quiet. */
void command_say(const struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Keeps the exit status for that PBSE_* number (0 if there is none). */
void command_note_failure(struct command *command, int32_t pbs_code);

/* Both of those, with "NAME: " before the message. */
void command_fail(struct command *command, int32_t pbs_code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Why the last call of the library failed. */
const char *command_cause(const struct command *command);

/* Reports that failure, followed by the object's name unless that is NULL. */
void command_refused(struct command *command, const char *object);

/* The connection to server ("" is the local system), kept for the next operand. 0, with the
 * failure reported, if there is none. */
int command_connect(struct command *command, const char *server);

/* The same for the server of a job id as typed. Fills id with the form to send. */
int command_find_job(struct command *command, const char *operand, char id[JOB_ID_SIZE]);

/* The same for [QUEUE][@SERVER]. */
int command_find_queue(struct command *command, const char *operand,
                       struct destination *destination);

/* A call of the library on one job. */
typedef int job_action(int connection, char *id, void *settings);

/* The rest of most commands: acts on each operand from optind on, of which there must be one, and
 * gives what command_finish does. */
int command_for_each_job(struct command *command, int argc, char *argv[], job_action *act,
                         void *settings);

/* Disconnects, checks that the output was written, and gives the exit status. */
int command_finish(struct command *command);

/* Exits if memory ran out; else gives its argument. */
void *need_memory(void *memory);

/* Like asprintf; the caller frees the result. */
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The extension for option -t, for the caller to free. */
char *command_array_range(const struct command *command, const char *range);

/* The list as the library takes it, as attrl or attropl; NULL if it is empty. It borrows the
 * strings, and one free releases it. */
void *linked_attributes(const struct attribute_list *list);

#endif
