#include "text/whole_file.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

int whole_file_write(const char *path, const char *text, struct error *err)
{
    g_autoptr(GError) failure = NULL;

    if (g_file_set_contents_full(path, text, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0666, &failure))
        return 0;
    return error_set(err, ERR_SYSTEM, "%s", failure->message);
}

bool whole_file_may_replace(const char *path, const char *opening)
{
    const size_t length = strlen(opening);
    g_autofree char *found = g_malloc(length);
    struct stat status;

    if (lstat(path, &status) < 0)
        return true;

    FILE *file = S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;

    if (!file)
        return false;

    const bool same =
        fread(found, 1, length, file) == length && memcmp(found, opening, length) == 0;

    fclose(file);
    return same;
}
