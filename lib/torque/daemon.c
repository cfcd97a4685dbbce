/* The calls of log.h, which pbs_python wraps. */
#include "lib/include/log.h"

#include "lib/base/attributes.h"
#include "lib/include/pbs_error.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#define MESSAGE_SIZE 1024

static long event_mask = ~0L;
long *log_event_mask = &event_mask;
char log_buffer[LOG_BUF_SIZE];
pthread_mutex_t log_mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t job_log_mutex = PTHREAD_MUTEX_INITIALIZER;
int chk_file_sec_stderr;

static char log_suffix[NAME_MAX]; /* with its dot */
static char log_path[PATH_MAX];   /* empty while no log is open */
static bool log_daily;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void write_field(const char *text, char end, FILE *file)
{
    for (; text && *text; text++)
        fputc(*text == '\n' || *text == '\r' || *text == end ? ' ' : *text, file);
    fputc(end, file);
}

/* The file is opened for each line, which follows midnight and a rotation alike. */
static bool write_line(int event, int object_class, const char *object, const char *text)
{
    static const char *const classes[] = {
        "n/a", "Svr", "Que", "Job", "Req", "Fil", "Act", "node"
    };
    const bool known = object_class > 0 && object_class <= PBS_EVENTCLASS_NODE;
    char day[32] = "", stamp[32], path[sizeof log_path + sizeof day + sizeof log_suffix];
    struct timespec now;
    struct tm local;

    clock_gettime(CLOCK_REALTIME, &now);
    localtime_r(&now.tv_sec, &local);
    if (log_daily)
        strftime(day, sizeof day, "/%Y%m%d", &local);
    strftime(stamp, sizeof stamp, "%m/%d/%Y %H:%M:%S", &local);
    snprintf(path, sizeof path, "%s%s%s", log_path, day, log_daily ? log_suffix : "");

    FILE *file = log_path[0] ? fopen(path, "ae") : NULL;

    if (!file)
        return false;
    fprintf(file, "%s.%03ld;%04x;%s;%s;", stamp, now.tv_nsec / 1000000,
            (unsigned)(event & ~PBSEVENT_FORCE), program_invocation_short_name,
            classes[known ? object_class : 0]);
    write_field(object, ';', file);
    write_field(text, '\n', file);
    return fclose(file) == 0;
}

int log_init(const char *suffix, const char *host)
{
    const char *text = suffix && strcmp(suffix, "%h") == 0 ? host : suffix;

    pthread_mutex_lock(&lock);
    if (text)
        snprintf(log_suffix, sizeof log_suffix, "%s%s", *text ? "." : "", text);
    pthread_mutex_unlock(&lock);
    return 0;
}

bool log_available(int event)
{
    (void)event;
    pthread_mutex_lock(&lock);

    const bool open = log_path[0] != '\0';
    pthread_mutex_unlock(&lock);
    return open;
}

int log_open(char *file, char *directory)
{
    pthread_mutex_lock(&lock);
    log_daily = !file || !*file;

    const char *path = log_daily ? directory : file;
    const bool opened = path &&
                        (size_t)snprintf(log_path, sizeof log_path, "%s", path) < sizeof log_path &&
                        write_line(PBSEVENT_SYSTEM, PBS_EVENTCLASS_SERVER, "Log", "Log opened");

    if (!opened)
        log_path[0] = '\0';
    pthread_mutex_unlock(&lock);
    return opened ? 0 : -1;
}

void log_close(int announce)
{
    if (announce)
        log_record(PBSEVENT_SYSTEM, PBS_EVENTCLASS_SERVER, "Log", "Log closed");
    pthread_mutex_lock(&lock);
    log_path[0] = '\0';
    pthread_mutex_unlock(&lock);
}

void log_record(int event, int object_class, const char *object, const char *text)
{
    pthread_mutex_lock(&lock);
    write_line(event, object_class, object, text);
    pthread_mutex_unlock(&lock);
}

void log_event(int event, int object_class, const char *object, const char *text)
{
    if (event & (*log_event_mask | PBSEVENT_FORCE))
        log_record(event, object_class, object, text);
}

void log_err(int code, const char *routine, const char *text)
{
    log_ext(code, routine, text, LOG_ERR);
}

void log_ext(int code, const char *routine, const char *text, int severity)
{
    static const char *const levels[] = { "EMERGENCY", "ALERT",  "CRITICAL", "ERROR",
                                          "WARNING",   "NOTICE", "INFO",     "DEBUG" };
    char cause[MESSAGE_SIZE] = "", line[LOG_BUF_SIZE];

    if (code > 0)
        snprintf(cause, sizeof cause, "%s (%d) in ", pbs_strerror(code), code);
    snprintf(line, sizeof line, "LOG_%s::%s%s, %s", levels[LOG_PRI(severity)], cause,
             routine ? routine : "", text ? text : "");
    log_record(PBSEVENT_ERROR, PBS_EVENTCLASS_SERVER, program_invocation_short_name, line);
}

static bool read_variables(FILE *file, struct attribute_list *variables)
{
    char *line = NULL;
    size_t size = 0;
    bool sound = true;

    while (sound && getline(&line, &size, file) >= 0) {
        char *rest = line;

        line[strcspn(line, "\r\n")] = '\0';

        const char *name = strsep(&rest, "=");
        const char *value = rest ? rest : getenv(name);

        if (*name && *name != '#' && *name != ' ' && value)
            sound = attributes_set(variables, name, NULL, value);
    }
    free(line);
    return sound && !ferror(file);
}

int setup_env(char *file)
{
    struct attribute_list variables = { 0 };
    FILE *stream = file ? fopen(file, "re") : NULL;

    if (!stream)
        return -1;

    bool sound = read_variables(stream, &variables) && clearenv() == 0;
    const int count = (int)variables.count;

    for (size_t i = 0; sound && i < variables.count; i++)
        sound = setenv(variables.items[i].name, variables.items[i].value, 1) == 0;
    attributes_clear(&variables);
    fclose(stream);
    return sound ? count : -1;
}

static int check_one(const char *path, bool directory, bool sticky, mode_t forbidden)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return errno;
    if (directory ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode))
        return directory ? ENOTDIR : EISDIR;
    if (status.st_uid != 0 && status.st_uid != geteuid())
        return EPERM;
    if (directory && sticky && (status.st_mode & S_ISVTX))
        forbidden &= ~(mode_t)(S_IWGRP | S_IWOTH);
    return status.st_mode & forbidden ? EACCES : 0;
}

int chk_file_sec(const char *path, int directory, int sticky, int forbidden, int ancestors,
                 char *message)
{
    char resolved[PATH_MAX];
    char *at = realpath(path, resolved);
    int code = at ? check_one(at, directory, sticky, (mode_t)forbidden) : errno;

    while (at && code == 0 && ancestors && strcmp(at, "/") != 0) {
        at = dirname(at);
        code = check_one(at, true, sticky, S_IWGRP | S_IWOTH);
    }
    if (code != 0 && message)
        snprintf(message, MESSAGE_SIZE, "%.900s is not safe: %s", at ? at : path, strerror(code));
    return code;
}

/* Torque is compiled as C++, and pbs_python's own copy of log.h asks for these by their C++ names.
 */
#define ALSO_NAMED(function, mangled) \
    extern __typeof__(function) function##_for_cxx __asm__(mangled) \
        __attribute__((alias(#function)))

ALSO_NAMED(chk_file_sec, "_Z12chk_file_secPKciiiiPc");
ALSO_NAMED(log_available, "_Z13log_availablei");
ALSO_NAMED(log_err, "_Z7log_erriPKcS0_");
ALSO_NAMED(log_event, "_Z9log_eventiiPKcS0_");
ALSO_NAMED(log_ext, "_Z7log_extiPKcS0_i");
ALSO_NAMED(log_init, "_Z8log_initPKcS0_");
ALSO_NAMED(log_record, "_Z10log_recordiiPKcS0_");
