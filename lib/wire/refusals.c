#include "lib/wire/refusals.h"

#include "lib/base/descriptors.h"
#include "lib/wire/trust.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ENTRY_SIZE 256

void refusal_note(const char *folder, const char *command, const char *cause)
{
    char path[PATH_MAX];
    char entry[ENTRY_SIZE];

    if (trust_path(folder, REFUSALS_FILE, TRUST_TO_SERVE, NULL) <= 0)
        return;
    snprintf(path, sizeof path, "%s/" REFUSALS_FILE, folder);

    const int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return;
    if (snprintf(entry, sizeof entry, "%s: %s", command, cause) >= ENTRY_SIZE)
        memcpy(entry + sizeof entry - sizeof "...", "...", sizeof "...");
    if (lseek(fd, 0, SEEK_END) < REFUSALS_FULL)
        write_fully(fd, entry, strlen(entry) + 1);
    close(fd);
}
