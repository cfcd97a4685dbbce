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
#include <time.h>
#include <unistd.h>

#define MESSAGE_SIZE 1024

static char log_path[PATH_MAX]; /* empty while no log is open */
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
    char day[32] = "", stamp[32], path[sizeof log_path + sizeof day];
    struct timespec now;
    struct tm local;

    clock_gettime(CLOCK_REALTIME, &now);
    localtime_r(&now.tv_sec, &local);
    if (log_daily)
        strftime(day, sizeof day, "/%Y%m%d", &local);
    strftime(stamp, sizeof stamp, "%m/%d/%Y %H:%M:%S", &local);
    snprintf(path, sizeof path, "%s%s", log_path, day);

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
    log_record(event, object_class, object, text);
}

void log_err(int code, const char *routine, const char *text)
{
    char cause[MESSAGE_SIZE] = "", line[LOG_BUF_SIZE];

    if (code > 0)
        snprintf(cause, sizeof cause, "%s (%d) in ", pbs_strerror(code), code);
    snprintf(line, sizeof line, "LOG_ERROR::%s%s, %s", cause, routine ? routine : "",
             text ? text : "");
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
