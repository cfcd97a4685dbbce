#include "lib/wire/qsub_settings.h"

#include "lib/script/site_settings.h"
#include "lib/wire/ownership.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PIECE_BYTES 65536
/* A NUL, and this byte itself, become this byte and then one more than their value. */
#define ESCAPE 1

/* Whoever wrote the file chooses what runs as this user, so it must pass as the program does. */
static int resolve_filter(struct attribute_list *settings, const char *folder, const char *path,
                          struct error *err)
{
    const char *given = attributes_value(settings, QSUB_FILTER, NULL);
    char program[2 * PATH_MAX];

    if (!given)
        return 0;
    snprintf(program, sizeof program, "%s%s%s", *given == '/' ? "" : folder,
             *given == '/' ? "" : "/", given);
    if (ownership_check(path, folder, TRUST_TO_SERVE, err) < 0 ||
        ownership_check_program(program, err) < 0)
        return error_prefix(err, "the submit filter was not run: ");
    return attributes_set(settings, QSUB_FILTER, NULL, program)
               ? 0
               : error_set(err, ERR_SYSTEM, "out of memory");
}

int qsub_settings_read(struct attribute_list *settings, const char *folder, struct error *err)
{
    char path[PATH_MAX + sizeof "/" QSUB_SETTINGS];

    snprintf(path, sizeof path, "%s/" QSUB_SETTINGS, folder);
    if (access(path, F_OK) < 0)
        return 0;
    if (ownership_check(path, folder, TRUST_TO_READ, err) < 0 ||
        site_settings_load(settings, path, err) < 0)
        return -1;
    return resolve_filter(settings, folder, path, err);
}

bool filter_add_bytes(struct attribute_list *list, const char *name, FILE *from)
{
    char piece[PIECE_BYTES + 2];

    for (int byte = 0; byte != EOF;) {
        size_t length = 0;

        while (length < PIECE_BYTES && (byte = getc_unlocked(from)) != EOF) {
            if (byte <= ESCAPE)
                piece[length++] = ESCAPE;
            piece[length++] = (char)(byte + (byte <= ESCAPE));
        }
        piece[length] = '\0';
        if (!attributes_append(list, name, NULL, piece))
            return false;
    }
    return true;
}

FILE *filter_open_bytes(const struct attribute_list *list, const char *name)
{
    FILE *file = fdopen(memfd_create(name, MFD_CLOEXEC), "w+");

    for (size_t i = 0; file && i < list->count; i++) {
        if (strcmp(list->items[i].name, name) != 0)
            continue;
        for (const char *at = list->items[i].value; *at; at++)
            putc_unlocked(*at == ESCAPE && at[1] ? *++at - 1 : *at, file);
    }
    if (!file || fseek(file, 0, SEEK_SET) == 0)
        return file;
    fclose(file);
    return NULL;
}
