#include "lib/wire/surroundings.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void decode_mark(const char *text, char folder[PATH_MAX])
{
    size_t length = 0;

    for (; *text && *text != ':' && length < PATH_MAX - 1; length++) {
        if (*text == '%' && strspn(text + 1, "0123456789ABCDEF") >= 2) {
            folder[length] = (char)strtol((char[]){ text[1], text[2], '\0' }, NULL, 16);
            text += strlen("%XX");
        } else {
            folder[length] = *text++;
        }
    }
    folder[length] = '\0';
}

static bool find_mark(char folder[PATH_MAX])
{
    for (const char *entry = getenv("PATH"); entry; entry = strchr(entry, ':')) {
        entry += *entry == ':';
        if (strncmp(entry, PATH_MARK "/", strlen(PATH_MARK "/")) == 0) {
            decode_mark(entry + strlen(PATH_MARK), folder);
            return true;
        }
    }
    return false;
}

/* Returns its parent, or 0. The file starts with "PID (NAME) STATE PARENT". */
static long read_process(long pid, bool *is_shepherd)
{
    char path[64];
    char text[128] = "";

    snprintf(path, sizeof path, "/proc/%ld/stat", pid);

    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;

    const char *name_end = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(fd);
    *is_shepherd = strstr(text, " (" SHEPHERD_NAME ") ") != NULL;
    return name_end && strlen(name_end) > strlen(") S ")
               ? strtol(name_end + strlen(") S "), NULL, 10)
               : 0;
}

static bool find_job(char folder[PATH_MAX])
{
    for (long pid = getppid(), parent; pid > 1; pid = parent) {
        bool is_shepherd = false;
        char path[64];

        parent = read_process(pid, &is_shepherd);
        if (!is_shepherd)
            continue;
        snprintf(path, sizeof path, "/proc/%ld/cwd", pid);

        const ssize_t length = readlink(path, folder, PATH_MAX - 1);
        if (length > 0)
            folder[length] = '\0';
        return length > 0;
    }
    return false;
}

bool surrounding_system(char folder[PATH_MAX])
{
    return find_mark(folder) || find_job(folder);
}
