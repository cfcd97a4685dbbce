#include "finished/finished.h"

#include <stdio.h>

/* A file that is cut off within its last cell still has whole rows. */
static bool ends_a_line(const char *path)
{
    FILE *file = fopen(path, "rbe");

    if (!file)
        return false;

    const bool whole = fseek(file, -1, SEEK_END) == 0 && fgetc(file) == '\n';

    fclose(file);
    return whole;
}

int finished_table(const struct finished_replay *replay, const char *name,
                   const char *const *columns, void (*take)(struct row *row, void *context),
                   void *context, struct error *err)
{
    g_autofree char *path = g_build_filename(replay->folder, name, NULL);

    if (table_read(path, columns, take, context, err) < 0)
        return -1;
    return ends_a_line(path)
               ? 0
               : error_set(err, ERR_INVALID, "%s is cut off: its last line has no end", path);
}
