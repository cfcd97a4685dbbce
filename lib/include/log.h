/* log.h - what libtorque offers a daemon: a log in Torque's format, and checks at its start. */
#ifndef PBS_LOG_H
#define PBS_LOG_H

#include <pthread.h>
#include <stdbool.h>

#define LOG_BUF_SIZE 16384

/* The kinds of event, which are bits. */
#define PBSEVENT_ERROR 0x0001
#define PBSEVENT_SYSTEM 0x0002
#define PBSEVENT_ADMIN 0x0004
#define PBSEVENT_JOB 0x0008
#define PBSEVENT_JOB_USAGE 0x0010
#define PBSEVENT_SECURITY 0x0020
#define PBSEVENT_SCHED 0x0040
#define PBSEVENT_DEBUG 0x0080
#define PBSEVENT_DEBUG2 0x0100
#define PBSEVENT_MASK 0x01ff
#define PBSEVENT_FORCE 0x8000

/* What an event is about. */
#define PBS_EVENTCLASS_SERVER 1
#define PBS_EVENTCLASS_QUEUE 2
#define PBS_EVENTCLASS_JOB 3
#define PBS_EVENTCLASS_REQUEST 4
#define PBS_EVENTCLASS_FILE 5
#define PBS_EVENTCLASS_ACCT 6
#define PBS_EVENTCLASS_NODE 7

#ifdef __cplusplus
extern "C" {
#endif

/* The kinds that log_event writes, besides any with PBSEVENT_FORCE. At first they are all. */
extern long *log_event_mask;
/* These are the caller's to use; the library does not touch them. */
extern char log_buffer[LOG_BUF_SIZE];
extern pthread_mutex_t log_mutex;
extern pthread_mutex_t job_log_mutex;
extern int chk_file_sec_stderr;

/* Makes the name of a day's file YYYYMMDD.SUFFIX, where "%h" stands for host. Returns 0. */
int log_init(const char *suffix, const char *host);

/* Logs to the file or, if that is NULL or "", to a file YYYYMMDD for each day in the directory.
 * Returns 0 or -1. Nothing is written while no log is open. */
int log_open(char *file, char *directory);
/* Says so in the log first, unless announce is 0. */
void log_close(int announce);

/* Whether a log is open. */
bool log_available(int event);

/* Both write one line, but log_event heeds log_event_mask. */
void log_record(int event, int object_class, const char *object, const char *text);
void log_event(int event, int object_class, const char *object, const char *text);
/* code is an error number of either kind, or -1 for none. */
void log_err(int code, const char *routine, const char *text);
/* The same with one of syslog's levels, such as LOG_WARNING. */
void log_ext(int code, const char *routine, const char *text, int severity);

/* Replaces the environment by the file's NAME=VALUE lines; a bare NAME keeps its value. Gives the
 * number of variables, or -1. */
int setup_env(char *file);

/* Gives 0 if path is a directory (or else a regular file), belongs to root or to the caller, and
 * has none of the forbidden mode bits; a sticky directory may be writable if sticky is not 0. With
 * ancestors, the directories above it must be as safe. Otherwise gives an errno, and a reason in
 * the 1024 bytes of message unless that is NULL. */
int chk_file_sec(const char *path, int directory, int sticky, int forbidden, int ancestors,
                 char *message);

#ifdef __cplusplus
}
#endif

#endif
